"""Padding. PyTorch lists the pads in pairs, from the last axis backwards."""

from __future__ import annotations

from typing import Literal, TypeAlias

from shapeinfer import Context, Element, Params, Tensor, dtypes, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, any_of
from shapeinfer.params import invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.arguments import Scalar, SymInts
from shapeinfer_torch.aten.windows import SPATIAL_RANKS, example_image, image_layout, require_entries, require_filled
from shapeinfer_torch.dialects import aten

PadMode: TypeAlias = Literal["constant", "reflect", "replicate", "circular"]


def padded(ctx: Context, x: Tensor, pads: Shape, mode: PadMode, value: Element = None, name: str = "pad") -> Tensor:
    """`torch.nn.functional.pad`. `name` is the parameter that holds the pads."""
    if len(pads) % 2:
        raise invalid_param(name, "two numbers for each padded axis", pads)
    count = len(pads) // 2
    if mode != "constant" and count not in SPATIAL_RANKS:
        raise invalid_param(name, f"2, 4 or 6 numbers in {mode} mode", pads)
    if x.shape is None:
        return x.with_shape(None)
    rank = len(ctx.dims(x, min_rank=count))
    axes = [rank - 1 - index for index in range(count)]
    begin, end = pads[0::2], pads[1::2]

    if mode == "constant":
        for axis, before, after in zip(axes, begin, end, strict=True):
            # Cropping comes first, so a pad at the other end can't make up for it.
            cropped = -ctx.minimum(before, 0) - ctx.minimum(after, 0)
            _require_size(ctx, x.shape, axis, cropped, "the pads can't crop more than the")
        is_followed = dtypes.is_integer(x.dtype) and isinstance(value, Dim)
        return ops.pad(ctx, x, begin, end, value if is_followed else None, axes=axes)

    image_layout(ctx, x, count)
    if mode == "circular":
        for axis, before, after in zip(axes, begin, end, strict=True):
            _require_size(ctx, x.shape, axis, ctx.maximum(before, after), "a circular pad can't be more than the")
        return ops.pad(ctx, x, begin, end, axes=axes, mode="wrap")

    require_filled(ctx, x, count + 1)
    output = ops.pad(ctx, x, begin, end, axes=axes, mode="reflect" if mode == "reflect" else "edge")
    sizes = ctx.dims(output)[-count:]
    ctx.require(any_of([size >= 1 for size in sizes]), "the pads must leave something of one padded axis")
    return output


def _require_size(ctx: Context, shape: Shape, axis: int, least: Dim, reason: str) -> None:
    if (fits := shape[axis] >= least) is not True:
        what = ctx.describe_axis(axis, len(shape))
        ctx.require(fits, f"{reason} {what}", expected=f"at least {least}", found=shape[axis])


class ConstantPadParams(Params):
    pad: SymInts
    value: Scalar = 0


class PadParams(Params):
    pad: SymInts
    mode: PadMode = "constant"
    value: Scalar | None = None


class EdgePadParams(Params):
    padding: SymInts


@aten.rule("constant_pad_nd", kind="rearrange", example=example([2, 4, 16, 16], pad=[1, 2, 0, 3]))
def constant_pad_nd(ctx: Context, params: ConstantPadParams, self: Tensor) -> Tensor:
    """Pad the last axes with a constant. Negative pads crop."""
    return padded(ctx, self, params.pad, "constant", params.value)


@aten.rule("pad", kind="rearrange", example=example([2, 4, 16, 16], pad=[1, 2, 0, 3], mode="reflect"))
def pad(ctx: Context, params: PadParams, self: Tensor) -> Tensor:
    """Pad the last axes. Negative pads crop."""
    value = 0 if params.value is None else params.value
    if params.mode != "constant" and value != 0:
        raise invalid_param("value", f"none in {params.mode} mode", value)
    return padded(ctx, self, params.pad, params.mode, value)


def _declare(name: str, mode: PadMode, count: int) -> None:
    @aten.rule(f"{name}{count}d", kind="rearrange", example=example(example_image(count), padding=[1, 2] * count))
    def edge_pad(ctx: Context, params: EdgePadParams, self: Tensor) -> Tensor:
        """Pad the spatial axes with their own elements."""
        require_entries(params.padding, 2 * count, "padding")
        return padded(ctx, self, params.padding, mode, name="padding")


for _count in SPATIAL_RANKS:
    _declare("reflection_pad", "reflect", _count)
    _declare("replication_pad", "replicate", _count)
