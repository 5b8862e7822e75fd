"""Pooling over windows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import CountsPerAxis, Flag, Int, Sizes, invalid_param
from shapeinfer.shapes import Shape, per_axis
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import IndexType, Word
from shapeinfer_openvino.rules.windows import WINDOW_EXAMPLE, Window, explicit_pads, is_same, window_counts


class Pooling(Window):
    kernel: CountsPerAxis
    pads_begin: Sizes = ()
    pads_end: Sizes = ()
    rounding_type: Word[Literal["floor", "ceil", "ceil_torch"]] = "floor"
    index_element_type: IndexType = "int64"
    axis: Int = 0
    exclude_pad: Flag = Field(False, alias="exclude-pad")


class Adaptive(Params):
    index_element_type: IndexType = "int64"


def _pooled(ctx: Context, params: Pooling, sizes: Shape, kernel: Sequence[int], *, averages: bool) -> Shape:
    count, rounding = len(sizes), params.rounding_type
    strides, dilations = per_axis(params.strides, count, "strides"), per_axis(params.dilations, count, "dilations")
    spans = [shapes.dilated(ctx, size, dilation) for size, dilation in zip(kernel, dilations, strict=True)]
    if averages and params.exclude_pad:
        for span, *pads in zip(spans, *explicit_pads(params, count), strict=True):
            ctx.require(span > max(pads), "with exclude-pad, no window may lie wholly in the pads", found=pads)
    places = window_counts(
        ctx,
        params,
        sizes,
        kernel,
        rounding="floor" if rounding == "floor" else "ceil",
        drop_outside=rounding == "ceil_torch",
    )
    if not (is_same(params.auto_pad) and rounding == "ceil"):
        return places
    # Where windows leave gaps, rounding up gives what lies past the last one a window of its own.
    return tuple(
        place
        if span >= stride
        else shapes.window_count(ctx, size, span, stride, shapes.same_padding(ctx, size, span, stride), rounding="ceil")
        for place, size, span, stride in zip(places, sizes, spans, strides, strict=True)
    )


def _pool(name: str, since: int, summary: str, *, dilated: bool = False, indices: bool = False) -> None:
    def pool(ctx: Context, params: Pooling, x: Tensor) -> list[Tensor]:
        if params.rounding_type == "ceil_torch" and since < 14:
            raise invalid_param("rounding_type", "floor or ceil before opset 14", params.rounding_type)
        if not dilated and params.dilations != 1:
            params = params.model_copy(update={"dilations": 1})  # as OpenVINO, which doesn't read it in this version
        pooled = x.with_shape(None)
        if x.shape is not None or not isinstance(params.kernel, int):
            ctx.require_rank(x, 3, 4, 5)
            kernel = per_axis(params.kernel, len(x.shape) - 2, "kernel") if x.shape else params.kernel
            assert not isinstance(kernel, int)
            dims = ctx.dims(x, len(kernel) + 2)
            if indices:
                shapes.normalize_axis(params.axis, len(dims))
            pooled = x.with_shape((*dims[:2], *_pooled(ctx, params, dims[2:], kernel, averages=name == "AvgPool")))
        return [pooled, pooled.with_dtype(params.index_element_type)] if indices else [pooled]

    given: dict[str, Any] = {**WINDOW_EXAMPLE, "kernel": [3, 3], "rounding_type": "floor"}
    if name == "AvgPool":
        given["exclude-pad"] = True
    if not dilated:
        del given["dilations"]
    openvino.rule(
        name, since=since, kind="window", example=example([1, 6, 20, 24], **given), summary=summary, outputs=1 + indices
    )(pool)


_pool("AvgPool", 1, "The mean of each window.")
_pool("AvgPool", 14, "The mean of each window.")
_pool("AvgPool", 16, "The mean of each window.", dilated=True)
_pool("MaxPool", 1, "The maximum of each window.")
_pool("MaxPool", 8, "The maximum of each window, and its index.", dilated=True, indices=True)
_pool("MaxPool", 14, "The maximum of each window, and its index.", dilated=True, indices=True)


@openvino.rule("AdaptiveAvgPool", since=8, kind="window", example=example([1, 6, 20, 24], constant([7, 7])))
def adaptive_avg_pool(ctx: Context, params: Params, x: Tensor, output_shape: Tensor) -> Tensor:
    """The means of as many windows as are asked for."""
    ctx.require_rank(x, 3, 4, 5)
    if x.shape is None:
        return x.with_shape(None)
    return x.with_shape((*x.shape[:2], *ctx.sizes(output_shape, "the output shape", count=len(x.shape) - 2)))


@openvino.rule(
    "AdaptiveMaxPool",
    since=8,
    kind="window",
    example=example([1, 6, 20, 24], constant([7, 7]), index_element_type="i64"),
    outputs=2,
)
def adaptive_max_pool(ctx: Context, params: Adaptive, x: Tensor, output_shape: Tensor) -> list[Tensor]:
    """The maxima of as many windows as are asked for, and their indices."""
    pooled = adaptive_avg_pool(ctx, params, x, output_shape)
    return [pooled, pooled.with_dtype(params.index_element_type)]
