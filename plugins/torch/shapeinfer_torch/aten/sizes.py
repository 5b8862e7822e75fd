"""The numbers of an exported program: sizes, Python's arithmetic on them, and assertions.

Each is a Tensor of rank 0 with its value. An int or a float has no dtype, so that it promotes as a Python number.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from shapeinfer import (
    Context,
    Element,
    InvalidInputsError,
    Params,
    Tensor,
    as_dim,
    dtypes,
    ops,
    shapes,
)
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Dtype, Int
from shapeinfer_torch.arguments import SymInts
from shapeinfer_torch.aten.promotion import float_number, number, result_dtype
from shapeinfer_torch.dialects import aten


def _is_float(*operands: Tensor) -> bool:
    return any(dtypes.is_float(result_dtype(x)) for x in operands)


def _any_integer(ctx: Context, source: Tensor) -> Dim:
    """A whole number that depends on an unknown value. A name is never negative, so this takes two."""
    return ctx.fresh(ctx.cause(source)) - ctx.fresh(ctx.cause(source))


def _integer(ctx: Context, element: Element, source: Tensor) -> Tensor:
    whole = as_dim(element)
    return number(_any_integer(ctx, source) if whole is None else whole)


def _boolean(ctx: Context, element: Element, source: Tensor) -> Tensor:
    return Tensor((), "bool", (ctx.fresh(ctx.cause(source), 0, 1) if element is None else element,))


class SizeParams(Params):
    dim: Int | None = None


@aten.rule("sym_size", kind="shape", example=example([2, 3], dim=1))
def sym_size(ctx: Context, params: SizeParams, self: Tensor) -> list[Tensor]:
    """The size of an axis, or of each."""
    if params.dim is None:
        return [number(size) for size in ctx.dims(self)]
    if self.shape is None:
        return [number(ctx.fresh("unknown_rank"))]
    return [number(self.shape[shapes.normalize_axis(params.dim, len(self.shape), "dim")])]


@aten.rule("sym_numel", kind="shape", example=example([2, 3]))
def sym_numel(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The number of elements."""
    return number(ops.first_element(ops.size_of(ctx, self)))


@aten.rule("sym_stride", kind="shape", example=example([2, 3], dim=1))
def sym_stride(ctx: Context, params: SizeParams, self: Tensor) -> list[Tensor]:
    """The stride of an axis, or of each. A shape doesn't tell it, so it gets a new name."""
    return [number(ctx.fresh("missing_value")) for _ in sym_size(ctx, params, self)]


@aten.rule("sym_storage_offset", kind="shape", example=example([2, 3]))
def sym_storage_offset(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Where a view starts in its storage. A shape doesn't tell it, so it gets a new name."""
    return number(ctx.fresh("missing_value"))


@aten.rule("sym_is_contiguous", kind="shape", example=example([2, 3]), ignored=["memory_format"])
def sym_is_contiguous(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Whether the elements lie in memory in their order. A shape doesn't tell it."""
    return Tensor((), "bool", (ctx.fresh("missing_value", 0, 1),))


@aten.rule("item", kind="shape", example=example(constant(3)))
def item(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The only element, as a Python number."""
    ctx.one_element(self, "the input")
    return first_number(ctx, params, self)


@aten.rule("_local_scalar_dense", kind="shape", example=example(constant(3)))
def first_number(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The first element, as a Python number."""
    for size in self.shape or ():
        ctx.require(size >= 1, "the input must have an element", found=size)
    element = ops.first_element(self)
    if self.dtype == "bool":
        return _boolean(ctx, element, self)
    if dtypes.is_integer(self.dtype):
        return _integer(ctx, element, self)
    if dtypes.is_float(self.dtype):
        return float_number(element)
    return Tensor(()) if element is None else number(element)


@aten.rule("is_nonzero", kind="shape", example=example(constant(3)))
def is_nonzero(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Whether the only element isn't 0."""
    ctx.one_element(self, "the input")
    return _boolean(ctx, ops.first_element(ops.cast(ctx, self, "bool")), self)


def _computed(ctx: Context, operation: ops.Operation, operands: Sequence[Tensor], dtype: str) -> Element:
    for x in operands:
        ctx.require_rank(x, 0, what="a number")
    return ops.compute(ctx, operation, tuple(map(ops.first_element, operands)), dtype)


def _unknown_among(operands: Sequence[Tensor]) -> Tensor:
    """The operand to blame for an unknown result."""
    return next((x for x in operands if ops.first_element(x) is None), operands[0])


def _declare(
    name: str,
    operation: ops.Operation,
    gives: Literal["promoted", "float", "int", "bool"] = "promoted",
    inputs: Sequence[str] = ("a", "b"),
) -> None:
    """Declare a function of Python numbers. "promoted" gives a float where an operand is one, and else an int."""

    def infer(ctx: Context, params: Params, *operands: Tensor) -> Tensor:
        if operation in ("divide", "floor_divide", "mod"):
            ctx.require(ops.first_element(operands[1]) != 0, "a number can't be divided by 0")
        in_floats = gives == "float" or _is_float(*operands)
        are_bools = all(x.dtype == "bool" for x in operands)
        if are_bools and operation in ("bitwise_and", "bitwise_or", "bitwise_xor"):
            return _boolean(ctx, _computed(ctx, operation, operands, "bool"), _unknown_among(operands))
        element = _computed(ctx, operation, operands, "float64" if in_floats else "int64")
        if gives == "bool":
            return _boolean(ctx, element, _unknown_among(operands))
        if in_floats and gives != "int":
            return float_number(element)
        return _integer(ctx, element, _unknown_among(operands))

    request = example(*[constant(3) for _ in inputs])
    aten.rule(name, kind="shape", summary="Python's arithmetic on sizes.", inputs=inputs, example=request)(infer)


_declare("_operator.add", "add")
_declare("_operator.sub", "subtract")
_declare("_operator.mul", "multiply")
_declare("_operator.floordiv", "floor_divide")
_declare("_operator.mod", "mod")
_declare("_operator.pow", "power")
_declare("_operator.truediv", "divide", "float")
_declare("_operator.lshift", "left_shift")
_declare("_operator.rshift", "right_shift")
_declare("_operator.and_", "bitwise_and")
_declare("_operator.or_", "bitwise_or")
_declare("_operator.xor", "bitwise_xor")
_declare("_operator.eq", "equal", "bool")
_declare("_operator.ne", "not_equal", "bool")
_declare("_operator.lt", "less", "bool")
_declare("_operator.le", "less_equal", "bool")
_declare("_operator.gt", "greater", "bool")
_declare("_operator.ge", "greater_equal", "bool")
_declare("sym_max", "maximum")
_declare("sym_min", "minimum")
_declare("_operator.neg", "negative", inputs=["a"])
_declare("_operator.abs", "abs", inputs=["a"])
_declare("sym_not", "not", "bool", inputs=["a"])
_declare("sym_sqrt", "sqrt", "float", inputs=["a"])
_declare("_sym_sqrt", "sqrt", "float", inputs=["a"])
_declare("math.floor", "floor", "int", inputs=["a"])
_declare("math.ceil", "ceil", "int", inputs=["a"])
_declare("builtins.round", "round", "int", inputs=["a"])


@aten.rule("_operator.pos", kind="shape", example=example(constant(3)))
def positive(ctx: Context, params: Params, a: Tensor) -> Tensor:
    """The number itself."""
    return a


@aten.rule("sym_float", kind="shape", example=example(constant(3)))
def sym_float(ctx: Context, params: Params, a: Tensor) -> Tensor:
    """A number as a float."""
    return float_number(ops.first_element(ops.cast(ctx, a, "float64")))


@aten.rule("sym_int", kind="shape", aliases=["math.trunc"], example=example(constant(3.5)))
def sym_int(ctx: Context, params: Params, a: Tensor) -> Tensor:
    """A number rounded towards 0."""
    return _integer(ctx, ops.first_element(ops.cast(ctx, a, "int64")), a)


@aten.rule("sym_ite", kind="shape", example=example(constant(1, "bool"), constant(2), constant(3)))
def sym_ite(ctx: Context, params: Params, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """`b` if `a` holds, and else `c`."""
    element = ops.first_element(ops.where(ctx, a, b, c))
    if b.dtype == "bool":
        return _boolean(ctx, element, a)
    return float_number(element) if _is_float(b, c) else _integer(ctx, element, a)


_ASSERTED = "the export asserts it"


@aten.rule(
    "_assert_scalar",
    kind="shape",
    outputs=0,
    aliases=["_assert_async"],
    example=example(constant(1, "bool")),
    ignored=["assert_msg"],
)
def assert_scalar(ctx: Context, params: Params, self: Tensor) -> list[Tensor]:
    """Require a value not to be 0."""
    holds = ops.truth_of(ctx, self)
    if holds is not None:
        ctx.require(holds, _ASSERTED)
    elif ctx.cause(self) != "data":
        ctx.incomplete()
    return []


class RangeParams(Params):
    min: Int | None = None
    max: Int | None = None


@aten.rule("sym_constrain_range", kind="shape", outputs=0, example=example(constant(3), min=1, max=8))
def constrain_range(ctx: Context, params: RangeParams, size: Tensor) -> list[Tensor]:
    """Require a number to lie from `min` to `max`."""
    value = ctx.scalar(size, "the size")
    if value is not None and params.min is not None:
        ctx.require(value >= params.min, _ASSERTED, expected=f"at least {params.min}", found=value)
    if value is not None and params.max is not None:
        ctx.require(value <= params.max, _ASSERTED, expected=f"at most {params.max}", found=value)
    return []


@aten.rule("sym_constrain_range_for_size", kind="shape", outputs=0, example=constrain_range.example)
def constrain_size(ctx: Context, params: RangeParams, size: Tensor) -> list[Tensor]:
    """Require a number to lie from `min`, by default 0, to `max`."""
    return constrain_range(ctx, params.model_copy(update={"min": params.min or 0}), size)


class MetadataParams(Params):
    ignored = ("device", "layout")

    size: SymInts | None = None
    stride: SymInts | None = None
    dtype: Dtype | None = None


@aten.rule("_assert_tensor_metadata", kind="shape", outputs=0, example=example([2, 3], dtype="float32"))
def assert_tensor_metadata(ctx: Context, params: MetadataParams, a: Tensor) -> list[Tensor]:
    """Require a tensor to have a size and a dtype."""
    if params.size is not None:
        ctx.require_shape(a, params.size, "the input")
    if params.stride is not None:
        ctx.incomplete()
    if params.dtype is not None and a.dtype not in (None, params.dtype):
        message = f"the input has the wrong dtype: expected {params.dtype}, found {a.dtype}"
        raise InvalidInputsError(message, expected=params.dtype, found=a.dtype)
    return []
