"""Concat and Split."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator

from shapeinfer import Context, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import all_of, eq, if_else
from shapeinfer.params import Count, Int, Sizes
from shapeinfer.shapes import Shape, is_empty, normalize_axis
from shapeinfer_onnx.attribute_types import FirstAxisParams, vector
from shapeinfer_onnx.dialects import onnx


class ConcatParams(Params):
    axis: Int


@onnx.rule("Concat", since=4, kind="rearrange", example=example([2, 3, 4], [2, 5, 4], axis=1))
def concat(ctx: Context, params: ConcatParams, first: Tensor, *others: Tensor) -> Tensor:
    """Join tensors along an axis. The other sizes must agree, except those of an empty tensor."""
    inputs = (first, *others)
    shapes = [tensor.shape for tensor in inputs if tensor.shape is not None]
    if len({len(shape) for shape in shapes}) != 1:
        return ops.concat(ctx, inputs, params.axis)  # no rank is known, or they differ and it says so
    axis = normalize_axis(params.axis, len(shapes[0]))
    if len(shapes) < len(inputs):
        return _with_unknown_parts(ctx, shapes, axis, ops.first_dtype(*inputs))
    other_sizes = {(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}
    if len(other_sizes) > 1 and any(ctx.decide(is_empty(shape)) is not False for shape in shapes):
        return ops.concat(ctx, _fitted(ctx, inputs, shapes, axis), axis)
    return ops.concat(ctx, inputs, axis)


def _with_unknown_parts(ctx: Context, shapes: Sequence[Shape], axis: int, dtype: str | None) -> Tensor:
    """The result where some ranks aren't known. Only parts that surely hold elements tell the other sizes."""
    filled = [Tensor(shape) for shape in shapes if ctx.decide(is_empty(shape)) is False]
    sizes = list(ctx.dims(ops.concat(ctx, filled or [Tensor(None)], axis), len(shapes[0])))
    sizes[axis] = ctx.sum([*(shape[axis] for shape in shapes), ctx.fresh("unknown_rank")])
    return Tensor(tuple(sizes), dtype)


def _fitted(ctx: Context, inputs: Sequence[Tensor], shapes: Sequence[Shape], axis: int) -> list[Tensor]:
    """The inputs at the sizes of the first that holds elements: onnxruntime doesn't check an empty one's."""
    empties = [ctx.reduce(is_empty(shape)) for shape in shapes]
    if False in empties:
        common = shapes[empties.index(False)]
    else:
        # Going from the last input to the first, each one that holds elements replaces the sizes so far.
        common = shapes[0]
        for shape, empty in zip(shapes[::-1], empties[::-1], strict=True):
            common = tuple(if_else(empty, later, size) for later, size in zip(common, shape, strict=True))
    fitted = []
    for index, (tensor, shape, empty) in enumerate(zip(inputs, shapes, empties, strict=True)):
        sizes = (*common[:axis], shape[axis], *common[axis + 1 :])
        reason = f"unless it is empty, input {index} must agree with the others off axis {axis}"
        ctx.require(empty | all_of(list(map(eq, shape, sizes))), reason, expected=sizes, found=shape)
        fitted.append(tensor if sizes == shape else tensor.with_shape(sizes))
    return fitted


def _unset_as_none(given: object) -> object:
    """onnxruntime reads -1 as a count that isn't given."""
    return None if type(given) is int and given == -1 else given


class SplitParams(FirstAxisParams):
    num_outputs: Annotated[Count | None, BeforeValidator(_unset_as_none)] = None


@onnx.rule("Split", since=13, kind="rearrange", example=example([4, 10], constant([3, 7]), axis=1))
def split(ctx: Context, params: SplitParams, x: Tensor, split: Tensor | None = None) -> list[Tensor]:
    """Cut an axis into parts: of the given sizes, or `num_outputs` of which the last may be shorter, or equal ones."""
    count = params.num_outputs or ctx.num_outputs
    if split is not None and split.shape != (0,):
        parts = ops.split(ctx, x, params.axis, split, count=count)
    elif count:
        parts = ops.split_evenly(ctx, x, params.axis, count, uneven="shorter_last" if params.num_outputs else "error")
    else:
        message = "expected the sizes of the parts or num_outputs, found neither"
        raise InvalidParamsError(message, expected="num_outputs", field="num_outputs")
    for stated in (params.num_outputs, ctx.num_outputs):
        ctx.require(stated in (None, len(parts)), "each part needs an output", expected=len(parts), found=stated)
    return parts


class SplitByAttributeParams(FirstAxisParams):
    split: Sizes = ()


@onnx.rule("Split", since=2, kind="rearrange", example=example([4, 10], axis=1, split=[3, 7]))
def split_2(ctx: Context, params: SplitByAttributeParams, x: Tensor) -> list[Tensor]:
    """Cut an axis into parts: of the given sizes, or equal ones."""
    return split(ctx, SplitParams(axis=params.axis), x, vector(params.split))
