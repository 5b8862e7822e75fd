"""Copies of a tensor, and changes of its dtype."""

from __future__ import annotations

from shapeinfer import (
    Context,
    Params,
    Tensor,
    dtypes,
    ops,
)
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype
from shapeinfer_torch.aten.promotion import COMPLEX, COMPLEX_DTYPES, FLOAT, real_part, require_category
from shapeinfer_torch.dialects import aten

_PLACEMENT = ("layout", "device", "pin_memory", "memory_format", "non_blocking")


@aten.rule("alias", kind="identity", example=example([2, 3, 4]))
def alias(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The same elements, in the same shape and dtype."""
    return self


for _name in ("detach", "lift", "lift_fresh", "lift_fresh_copy", "conj", "_conj", "resolve_conj", "resolve_neg"):
    aten.variant(alias, _name)
for _name in ("clone", "contiguous"):
    aten.variant(alias, _name, ignored=["memory_format"])
aten.variant(alias, "requires_grad_", ignored=["requires_grad"])


class CastParams(Params):
    ignored = (*_PLACEMENT, "copy")

    dtype: Dtype | None = None


@aten.rule("to", kind="elementwise", example=example([2, 3, 4], dtype="float16"))
def to(ctx: Context, params: CastParams, self: Tensor, other: Tensor | None = None) -> Tensor:
    """The tensor in the dtype given, or in that of `other`."""
    if other is not None:
        return ops.cast(ctx, self, other.dtype)
    return self if params.dtype is None else ops.cast(ctx, self, params.dtype)


aten.variant(to, "_to_copy", inputs=["self"], summary="A copy, in another dtype if one is given.")


@aten.rule("type_as", kind="elementwise", example=example([2, 3, 4], typed("float16", 5)))
def type_as(ctx: Context, params: Params, self: Tensor, other: Tensor) -> Tensor:
    """The tensor in the dtype of `other`."""
    return ops.cast(ctx, self, other.dtype)


@aten.rule("copy", kind="elementwise", example=example([2, 3, 4], [3, 1]), ignored=["non_blocking"])
def copy(ctx: Context, params: Params, self: Tensor, src: Tensor) -> Tensor:
    """The elements of `src`, in the dtype of `self` and broadcast to its shape."""
    return ops.expand(ctx, ops.cast(ctx, src, self.dtype), self.shape, both_ways=False)


@aten.rule("real", kind="elementwise", example=example(typed("complex64", 2, 3)))
def real(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The real part of each element."""
    return self.with_dtype(real_part(self.dtype))


@aten.rule("imag", kind="elementwise", example=real.example)
def imag(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """The imaginary part of each complex element."""
    require_category(self.dtype, COMPLEX)
    return self.with_dtype(real_part(self.dtype))


@aten.rule("view_as_real", kind="rearrange", example=real.example)
def view_as_real(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Complex numbers as floats, with a last axis for their two parts."""
    require_category(self.dtype, COMPLEX)
    shape = None if self.shape is None else (*self.shape, 2)
    return Tensor(shape, real_part(self.dtype))


@aten.rule("view_as_complex", kind="rearrange", example=example([4, 3, 2]))
def view_as_complex(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """Floats as complex numbers, whose two parts are on the last axis."""
    require_category(self.dtype, FLOAT)
    *shape, parts = ctx.dims(self, min_rank=1)
    ctx.merge(2, parts, "the last axis must hold the real and the imaginary part")
    return Tensor(tuple(shape), COMPLEX_DTYPES.get(self.dtype or ""))


class ViewDtypeParams(Params):
    dtype: Dtype


@aten.rule("view.dtype", kind="rearrange", example=example([2, 3, 4], dtype="int16"))
def view_dtype(ctx: Context, params: ViewDtypeParams, self: Tensor) -> Tensor:
    """The same bytes as another dtype. The last axis makes up for a change of the elements' width."""
    old, new = dtypes.bits(self.dtype), dtypes.bits(params.dtype)
    if old == new or self.shape is None:
        return self.with_dtype(params.dtype)
    if old is None or new is None:
        shape = (*self.shape[:-1], ctx.fresh("missing_value")) if self.shape else ()
        return Tensor(shape, params.dtype)
    *leading, last = ctx.dims(self, min_rank=1)
    return Tensor((*leading, ctx.exact_div(last * old, new, "number of bits in the last axis")), params.dtype)


@aten.rule("promote_types", kind="shape", outputs=0, example=example(), ignored=["type1", "type2"])
def promote_types(ctx: Context, params: Params) -> list[Tensor]:
    """A question about dtypes that was answered during the trace, and so has no output."""
    return []
