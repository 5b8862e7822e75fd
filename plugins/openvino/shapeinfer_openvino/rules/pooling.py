"""Pooling over windows."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import CountsPerAxis, Flag, Int, Sizes, invalid_param
from shapeinfer.shapes import per_axis
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import IndexType, Word
from shapeinfer_openvino.rules.windows import WINDOW_EXAMPLE, AutoPad, WindowParams, pads_per_axis, too_small, window_of


class PoolParams(WindowParams):
    kernel: CountsPerAxis
    pads_begin: Sizes = ()
    pads_end: Sizes = ()
    auto_pad: AutoPad = "explicit"
    rounding_type: Word[Literal["floor", "ceil", "ceil_torch"]] = "floor"

    ignored = ("exclude-pad", "exclude_pad")  # older converters wrote it on every pool


class AverageParams(PoolParams):
    exclude_pad: Flag = Field(False, alias="exclude-pad")


class DilatedAverageParams(AverageParams):
    dilations: CountsPerAxis = 1


class IndexedMaxParams(PoolParams):
    dilations: CountsPerAxis = 1
    index_element_type: IndexType = "int64"
    axis: Int = 0


class AdaptiveMaxParams(Params):
    index_element_type: IndexType = "int64"


def _pooled(ctx: Context, params: PoolParams, x: Tensor, dilations: int | tuple[int, ...] = 1) -> Tensor:
    ctx.require_rank(x, 3, 4, 5)
    window = window_of(params, dilations, params.auto_pad)
    return ops.pool(
        ctx,
        x,
        params.kernel,
        window,
        rounding="floor" if params.rounding_type == "floor" else "ceil",
        drop_outside=params.rounding_type == "ceil_torch",
        too_small=too_small(window),
    )


def _averaged(ctx: Context, params: AverageParams, x: Tensor, dilations: int | tuple[int, ...] = 1) -> Tensor:
    y = _pooled(ctx, params, x, dilations)
    if params.exclude_pad and params.auto_pad in ("explicit", "notset") and y.rank is not None:
        count = y.rank - 2
        kernel = per_axis(params.kernel, count, "kernel")
        dilations = per_axis(dilations, count, "dilations")
        begins = per_axis(pads_per_axis(params.pads_begin), count, "pads_begin")
        ends = per_axis(pads_per_axis(params.pads_end), count, "pads_end")
        for axis in range(count):
            pads = [begins[axis], ends[axis]]
            span = shapes.dilated(ctx, kernel[axis], dilations[axis])
            ctx.require(span > max(pads), "with exclude-pad, no window may lie wholly in the pads", found=pads)
    return y


def _refuse_ceil_torch(params: PoolParams) -> None:
    if params.rounding_type == "ceil_torch":
        raise invalid_param("rounding_type", "floor or ceil before opset 14", params.rounding_type)


def _example(*, dilated: bool, **params: Any) -> dict[str, Any]:
    window = dict(WINDOW_EXAMPLE)
    if not dilated:
        del window["dilations"]
    return example([1, 6, 20, 24], **window, kernel=[3, 3], rounding_type="floor", **params)


_EXCLUDE_PAD = {"exclude-pad": True}


@openvino.rule("AvgPool", since=16, kind="window", example=_example(dilated=True, **_EXCLUDE_PAD))
def avg_pool(ctx: Context, params: DilatedAverageParams, x: Tensor) -> Tensor:
    """The mean of each window."""
    return _averaged(ctx, params, x, params.dilations)


@openvino.rule(
    "AvgPool", since=14, kind="window", example=_example(dilated=False, **_EXCLUDE_PAD), ignored=["dilations"]
)
def avg_pool_14(ctx: Context, params: AverageParams, x: Tensor) -> Tensor:
    """The mean of each window."""
    return _averaged(ctx, params, x)


@openvino.rule("AvgPool", since=1, kind="window", example=avg_pool_14.example, ignored=["dilations"])
def avg_pool_1(ctx: Context, params: AverageParams, x: Tensor) -> Tensor:
    """The mean of each window."""
    _refuse_ceil_torch(params)
    return _averaged(ctx, params, x)


@openvino.rule("MaxPool", since=14, kind="window", example=_example(dilated=True), outputs=2)
def max_pool(ctx: Context, params: IndexedMaxParams, x: Tensor) -> list[Tensor]:
    """The maximum of each window, and its index."""
    y = _pooled(ctx, params, x, params.dilations)
    if y.rank is not None:
        shapes.normalize_axis(params.axis, y.rank)  # it only says how the indices count
    return [y, y.with_dtype(params.index_element_type)]


@openvino.rule("MaxPool", since=8, kind="window", example=max_pool.example, outputs=2)
def max_pool_8(ctx: Context, params: IndexedMaxParams, x: Tensor) -> list[Tensor]:
    """The maximum of each window, and its index."""
    _refuse_ceil_torch(params)
    return max_pool(ctx, params, x)


@openvino.rule("MaxPool", since=1, kind="window", example=_example(dilated=False), ignored=["dilations"])
def max_pool_1(ctx: Context, params: PoolParams, x: Tensor) -> Tensor:
    """The maximum of each window."""
    _refuse_ceil_torch(params)
    return _pooled(ctx, params, x)


@openvino.rule("AdaptiveAvgPool", since=8, kind="window", example=example([1, 6, 20, 24], constant([7, 7])))
def adaptive_avg_pool(ctx: Context, params: Params, x: Tensor, output_shape: Tensor) -> Tensor:
    """The means of as many windows as are asked for."""
    ctx.require_rank(x, 3, 4, 5)
    return ops.adaptive_pool(ctx, x, output_shape)


@openvino.rule(
    "AdaptiveMaxPool",
    since=8,
    kind="window",
    example=example([1, 6, 20, 24], constant([7, 7]), index_element_type="i64"),
    outputs=2,
)
def adaptive_max_pool(ctx: Context, params: AdaptiveMaxParams, x: Tensor, output_shape: Tensor) -> list[Tensor]:
    """The maxima of as many windows as are asked for, and their indices."""
    pooled = adaptive_avg_pool(ctx, params, x, output_shape)
    return [pooled, pooled.with_dtype(params.index_element_type)]
