"""Conversions between colour formats."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Flag
from shapeinfer_openvino.dialect import openvino


class Planes(Params):
    single_plane: Flag = True


def _from_planes(ctx: Context, luma: Tensor, chroma: list[Tensor | None], channels: int) -> Tensor:
    """The image of a luma plane, and of colour planes with `channels` each. Without those, the first holds all."""
    batch, height, width, depth = ctx.dims(luma, 4, what="the first plane")
    ctx.merge(1, depth, "the first plane must have one channel")
    planes = [plane for plane in chroma if plane is not None]
    if not planes:
        height = 2 * ctx.exact_div(height, 3, "height of all planes")
    elif len(planes) != len(chroma):
        raise InvalidInputsError(f"expected one input, or {len(chroma) + 1} planes; found {len(planes) + 1}")
    half = (batch, ctx.exact_div(height, 2, "height"), ctx.exact_div(width, 2, "width"), channels)
    for plane in planes:
        if plane.shape is not None:
            ctx.merge_shapes(half, plane.shape, "a colour plane must be half as high and as wide")
    return Tensor((batch, height, width, 3), ops.same_dtype(luma, *planes))


@openvino.rule("NV12toRGB", since=8, kind="rearrange", example=example([1, 30, 16, 1]))
def nv12_to_rgb(ctx: Context, params: Params, y: Tensor, uv: Tensor | None = None) -> Tensor:
    """Turn NV12 planes, together or apart, into an image of RGB pixels."""
    return _from_planes(ctx, y, [uv], channels=2)


@openvino.rule("I420toRGB", since=8, kind="rearrange", example=example([1, 30, 16, 1]))
def i420_to_rgb(ctx: Context, params: Params, y: Tensor, u: Tensor | None = None, v: Tensor | None = None) -> Tensor:
    """Turn I420 planes, together or apart, into an image of RGB pixels."""
    return _from_planes(ctx, y, [u, v], channels=1)


@openvino.rule("RGBtoNV12", since=17, kind="rearrange", example=example([1, 20, 16, 3], single_plane=True))
def rgb_to_nv12(ctx: Context, params: Planes, image: Tensor) -> list[Tensor]:
    """Turn an image of RGB pixels into NV12 planes, together or apart."""
    size = ctx.match(image=(image, "batch height width 3"))
    batch, height, width = size["batch"], size["height"], size["width"]
    rows, columns = ctx.exact_div(height, 2, "height"), ctx.exact_div(width, 2, "width")
    if params.single_plane:
        return [image.with_shape((batch, 3 * rows, width, 1))]
    return [image.with_shape((batch, height, width, 1)), image.with_shape((batch, rows, columns, 2))]


openvino.variant(
    rgb_to_nv12, "BGRtoNV12", since=17, summary="Turn an image of BGR pixels into NV12 planes, together or apart."
)
openvino.variant(
    nv12_to_rgb, "NV12toBGR", since=8, summary="Turn NV12 planes, together or apart, into an image of BGR pixels."
)
openvino.variant(
    i420_to_rgb, "I420toBGR", since=8, summary="Turn I420 planes, together or apart, into an image of BGR pixels."
)
