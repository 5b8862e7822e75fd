"""What the families of rules share: the decorator, examples, and checks on inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import AfterValidator, BeforeValidator

from shapeinfer import Context, InvalidInputsError, InvalidParamsError, Kind, Params, Rule, Tensor, rule, shapes
from shapeinfer.dims import Dim
from shapeinfer.params import Dtype, Int, lowercase

DOMAIN = "openvino"

_T = TypeVar("_T")
Word: TypeAlias = Annotated[_T, BeforeValidator(lowercase)]
AutoPad: TypeAlias = Word[Literal["explicit", "notset", "valid", "same_upper", "same_lower"]]


def _index_type(dtype: str) -> str:
    if dtype not in ("int32", "int64"):
        raise ValueError("expected i32 or i64")
    return dtype


IndexType: TypeAlias = Annotated[Dtype, AfterValidator(_index_type)]
# Files write "dynamic", and older ones "undefined", for a type that they leave open.
OpenType: TypeAlias = Annotated[
    Dtype | None, BeforeValidator(lambda name: None if lowercase(name) in ("dynamic", "undefined") else name)
]


class Plain(Params):
    """For the operations whose attributes change only their elements."""

    ignored = (
        "adjoint", "align_corners", "alpha", "approximation_mode", "across_channels", "beta", "bias",
        "ctc_merge_repeated", "destination_type", "detect_negative", "detect_positive", "eps", "eps_mode", "epsilon",
        "exclusive", "fill_mode", "mode", "normalize_variance", "padding_mode", "preprocess_collapse_repeated",
        "reduction", "reduction_axes", "reverse", "size", "unique",
    )  # fmt: skip


class Indexed(Params):
    """For the operations that only let the type of their indices be chosen."""

    output_type: IndexType = "int64"

    ignored = ("box_encoding", "clockwise", "right_mode", "sort_result_descending", "with_right_bound")


class Axis(Params):
    axis: Int

    ignored = ("negative_indices_mode",)


def op(
    name: str, since: int, kind: Kind, *example: Any, given: Mapping[str, Any] | None = None, **options: Any
) -> Callable[[Callable[..., Tensor | Sequence[Tensor]]], Rule]:
    """`rule` in our domain. The example's inputs come in line, and its parameters are `given`."""
    case = {"params": dict(given or {}), "inputs": list(example)}
    return rule(name, domain=DOMAIN, since=since, kind=kind, example=case, **options)


def const(value: float | list[int] | list[float], dtype: str | None = None) -> dict[str, Any]:
    """A constant input of an example: a scalar or a vector."""
    elements = value if isinstance(value, list) else [value]
    dtype = dtype or ("float32" if float in map(type, elements) else "int64")
    return {"shape": [len(elements)] if isinstance(value, list) else [], "dtype": dtype, "value": elements}


def typed(dtype: str, *shape: int) -> dict[str, Any]:
    """An input of an example that holds no floats."""
    return {"shape": list(shape), "dtype": dtype}


def match(ctx: Context, **inputs: tuple[Tensor | None, str]) -> dict[str, Dim]:
    """Set inputs against patterns such as `"batch boxes 4"`, and give the size of each name.

    One name is one size throughout, and `_` is any size. An omitted input is passed over.
    """
    sizes: dict[str, Dim] = {}
    given = [(what, tensor, pattern.split()) for what, (tensor, pattern) in inputs.items() if tensor is not None]
    for what, tensor, words in sorted(given, key=lambda entry: entry[1].shape is None):
        dims = ctx.dims(tensor, len(words), what=f"input '{what}'")
        for axis, (word, size) in enumerate(zip(words, dims, strict=True)):
            if tensor.shape is None or word == "_":
                sizes.setdefault(word, size)
            elif word.isdigit():
                ctx.merge(int(word), size, f"axis {axis} of '{what}' must have size {word}")
            else:
                reason = f"axis {axis} of '{what}' must agree with the other inputs on the {word.replace('_', ' ')}"
                sizes[word] = ctx.merge(sizes.get(word, size), size, reason)
    return sizes


def same_dtype(*inputs: Tensor | None) -> str | None:
    """The dtype that these inputs must share, since OpenVINO converts nothing by itself."""
    dtype = None
    for tensor in inputs:
        if tensor is not None and tensor.dtype is not None and tensor.dtype != dtype:
            if dtype is not None:
                message = f"the inputs must have one dtype: expected {dtype}, found {tensor.dtype}"
                raise InvalidInputsError(message, expected=dtype, found=tensor.dtype)
            dtype = tensor.dtype
    return dtype


def check_rank(tensor: Tensor | None, low: int, high: int | None, what: str) -> None:
    """Refuse a rank outside `low` to `high`."""
    rank = None if tensor is None else tensor.rank
    if rank is not None and (rank < low or (high is not None and rank > high)):
        expected = f"rank {low}" + (" or more" if high is None else "" if high == low else f" to {high}")
        raise InvalidInputsError(
            f"{what} has the wrong rank: expected {expected}, found {rank}", expected=expected, found=rank
        )


def check_count(entries: Sequence[object], count: int, what: str) -> None:
    """Refuse a list input of another length."""
    if len(entries) != count:
        message = f"{what} has the wrong length: expected {count} entries, found {len(entries)}"
        raise InvalidInputsError(message, expected=count, found=len(entries))


def sizes_of(ctx: Context, tensor: Tensor, count: int, what: str) -> shapes.Shape:
    """The `count` sizes that an input holds, with new names for those that aren't known."""
    sizes = ctx.sizes(tensor, what)
    if sizes is None:
        return tuple(ctx.fresh(ctx.cause(tensor)) for _ in range(count))
    check_count(sizes, count, what)
    return sizes


def size_of(ctx: Context, tensor: Tensor, what: str) -> Dim:
    """The one size that an input holds."""
    ctx.one_element(tensor, what)
    return sizes_of(ctx, tensor, 1, what)[0]


def axis_of(ctx: Context, tensor: Tensor, rank: int | None) -> int | None:
    """The axis that an input names, counted from the start. None where it, or the rank, isn't known."""
    ctx.one_element(tensor, "the axis")
    axes = ctx.ints(tensor, "the axis")
    return shapes.normalize_axis(axes[0], rank) if axes and rank is not None else None


def any_sizes(ctx: Context, x: Tensor, blamed: Tensor, *, at_most: bool = False) -> Tensor:
    """A tensor of the rank of `x` whose sizes hang on the unknown value of `blamed`. With `at_most`, none grows."""
    if x.shape is None:
        return x.with_shape(None)
    return x.with_shape(ctx.fresh(ctx.cause(blamed), 0, size if at_most else None) for size in x.shape)


def refuse_param(name: str, expected: str, found: object) -> InvalidParamsError:
    """The error for a parameter that is wrong beside the others, or for these inputs."""
    message = f"parameter {name!r}: expected {expected}, found {found}"
    return InvalidParamsError(message, expected=expected, found=found, field=f"params.{name}")
