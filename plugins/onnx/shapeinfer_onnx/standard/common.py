"""What several families of operators share."""

from collections.abc import Mapping, Sequence
from typing import Any

from shapeinfer import Context, InvalidParamsError, Params, Rule, Tensor
from shapeinfer.dims import Dim, Truth, any_of, eq
from shapeinfer.params import Int
from shapeinfer.shapes import Shape
from shapeinfer_onnx.declare import operator


class FirstAxisParams(Params):
    axis: Int = 0


class LastAxisParams(Params):
    axis: Int = -1


def variant(base: Rule, since: int, case: Mapping[str, Any] | None = None, **changes: Any) -> Rule:
    """A rule's function under another opset, with the `name`, `inputs`, `params` or `summary` that it has there."""
    inputs = [f"*{slot.name}" if slot.variadic else slot.name + "?" * slot.optional for slot in base.inputs]
    kept: dict[str, Any] = {"name": base.name, "summary": base.summary, "params": base.params, "outputs": base.outputs}
    options: dict[str, Any] = kept | {"inputs": inputs} | changes
    return operator(since=since, kind=base.kind, case=case or base.example or {}, **options)(base.function)


def wanted(ctx: Context, outputs: Sequence[Tensor], default: int = 1) -> Sequence[Tensor]:
    """The outputs that a layer asks for; where it doesn't say, the first `default` of them."""
    return outputs[: ctx.num_outputs or default]


def first_dtype(*tensors: Tensor | None) -> str | None:
    """The dtype of tensors that must share one."""
    return next((tensor.dtype for tensor in tensors if tensor is not None and tensor.dtype), None)


def expect_shape(ctx: Context, tensor: Tensor | None, shape: Sequence[Dim], what: str) -> Shape:
    """Require an input, if it is given, to have this shape. Gives the plainer size of each pair."""
    if tensor is None or tensor.shape is None:
        return tuple(shape)
    return ctx.merge_shapes(shape, tensor.shape, f"{what} must have the shape {list(shape)}")


def expect_vector(ctx: Context, tensor: Tensor, what: str) -> None:
    """Require an input that lists sizes or axes to have rank 1."""
    if tensor.shape is not None:
        ctx.dims(tensor, 1, what=what)


def is_empty(shape: Sequence[Dim]) -> Truth:
    return any_of([eq(size, 0) for size in shape])


def expect_count(items: Sequence[object], count: int, name: str, per: str = "axis") -> None:
    """Refuse a list that doesn't have `count` entries."""
    if len(items) != count:
        message = f"{name} needs an entry for each {per}: expected {count}, found {len(items)}"
        raise InvalidParamsError(message, expected=count, found=len(items))


def unknown_sizes(ctx: Context, x: Tensor, source: Tensor) -> Tensor:
    """A tensor of the rank and dtype of `x`, whose sizes hang on the unknown value of `source`."""
    return x.with_shape(None if x.shape is None else [ctx.fresh(ctx.cause(source)) for _ in x.shape])


def scalar_size(ctx: Context, tensor: Tensor, what: str, least: int = 0) -> Dim:
    """The size that an input of one element holds, or a new name for it."""
    size = ctx.scalar(tensor, what)
    if size is None:
        return ctx.fresh(ctx.cause(tensor), least)
    ctx.require(size >= least, f"{what} must be at least {least}", found=size)
    return size


def vector(entries: tuple[int, ...]) -> Tensor:
    """An attribute as the input that later opsets take in its place."""
    return Tensor((len(entries),), "int64", entries)
