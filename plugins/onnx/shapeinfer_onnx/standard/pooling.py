"""Pools over windows and over whole images, and MaxUnpool."""

from collections.abc import Sequence

from pydantic import Field

from shapeinfer import Context, Params, ShapeMismatchError, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import ceil_div, eq
from shapeinfer.params import CountsPerAxis
from shapeinfer.shapes import Shape, per_axis, spatial_names
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.flags import TrueIfOne
from shapeinfer_onnx.standard.outputs import wanted
from shapeinfer_onnx.standard.windows import AutoPadParams, Pads, PerAxis, padded_window


class PoolParams(AutoPadParams):
    kernel_shape: CountsPerAxis
    ceil_mode: TrueIfOne = False


def check_pool_input(ctx: Context, x: Tensor, kernel_shape: PerAxis | None = None) -> None:
    """Require an image that has the kernel's axes, and of which only the batch may be 0."""
    ctx.require_rank(x, min_rank=3)
    if isinstance(kernel_shape, tuple):
        ctx.require_rank(x, len(kernel_shape) + 2)
    if x.shape is None:
        return
    batch, *sizes = x.shape
    for size in sizes:
        if (filled := size >= 1) is not True:
            ctx.require(filled | eq(batch, 0), "only the batch of a pool's input may be empty", found=x.shape)


def pooled(ctx: Context, params: PoolParams, x: Tensor, layout: str = "NC...", *, disputed: bool = False) -> Tensor:
    """What a pool gives, for every operator that has one inside. `disputed` is as in `_without_overhang`."""
    check_pool_input(ctx, x, params.kernel_shape)
    first_axis = layout.index("...")
    try:
        y = ops.pool(
            ctx,
            x,
            params.kernel_shape,
            params.window,
            rounding="ceil" if params.ceil_mode else "floor",
            drop_outside=params.ceil_mode,
            too_small="by_formula",
            layout=layout,
        )
        if params.same and params.dilations:
            y = _without_overhang(ctx, params, y, first_axis=first_axis, disputed=disputed)
    except ShapeMismatchError as error:
        if x.shape is not None and _runs_in_onnxruntime(ctx, params, x.shape[first_axis:][: len(x.shape) - 2]):
            error.message += "; onnxruntime would run it, and give a partial window or an empty tensor"
        raise
    return y


def _runs_in_onnxruntime(ctx: Context, params: PoolParams, sizes: Shape) -> bool:
    """Whether onnxruntime is sure to run a pool. It lets a window overhang by less than two strides."""
    count = len(sizes)
    kernel = per_axis(params.kernel_shape, count, "kernel_shape")
    strides = per_axis(params.strides or None, count, "strides")
    dilations = per_axis(params.dilations or None, count, "dilations")
    pads = per_axis(params.pads or 0, 2 * count, "pads")
    for axis, size in enumerate(sizes):
        stride = strides[axis]
        both_pads = pads[axis], pads[count + axis]
        if min(both_pads) < 0 or max(both_pads) >= kernel[axis] or (params.same and kernel[axis] < stride):
            return False
        if params.same:
            padded = (ceil_div(size, stride) - 1) * stride + kernel[axis]
        elif params.auto_pad == "VALID":
            padded = size
        else:
            padded = size + sum(both_pads)
        span = (kernel[axis] - 1) * dilations[axis] + 1
        if not ctx.decide((size >= 1) & (span - padded < 2 * stride)):
            return False
    return True


def _without_overhang(ctx: Context, params: PoolParams, y: Tensor, *, first_axis: int, disputed: bool) -> Tensor:
    """Drop the windows that onnxruntime lacks, since its SAME pads are for a kernel without dilation.

    Where that is `disputed`, as ONNX's own cases for AveragePool keep them, a size is a name between the two answers.
    """
    if y.shape is None:
        return y
    count = len(y.shape) - 2
    kernel = per_axis(params.kernel_shape, count, "kernel_shape")
    strides = per_axis(params.strides or None, count, "strides")
    dilations = per_axis(params.dilations, count, "dilations")
    sizes = list(y.shape)
    for index, what in enumerate(spatial_names(count)):
        overhang = (kernel[index] - 1) * (dilations[index] - 1)
        if not overhang:
            continue
        axis, stride = first_axis + index, strides[index]
        if disputed:
            ctx.warn(
                "ambiguous", f"with SAME pads and a dilation, onnxruntime gives a smaller {what} than the standard"
            )
            sizes[axis] = ctx.fresh("rounding", sizes[axis] - ceil_div(overhang, stride), sizes[axis])
        else:
            sizes[axis] -= overhang // stride if params.ceil_mode else ceil_div(overhang, stride)
            reason = f"the dilated kernel must leave a window along the {what}"
            ctx.require(sizes[axis] >= 1, reason, expected="at least 1", found=sizes[axis])
    return y.with_shape(sizes)


_POOL = example([1, 8, 56, 56], kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])


@onnx.rule("MaxPool", since=1, kind="window", example=_POOL, ignored=["storage_order"])
def max_pool(ctx: Context, params: PoolParams, x: Tensor) -> Sequence[Tensor]:
    """The maximum of each window. A second output holds the positions."""
    y = pooled(ctx, params, x)
    return wanted(ctx, [y, y.with_dtype("int64")])


@onnx.rule("LpPool", since=2, kind="window", example=_POOL, ignored=["p"])
def lp_pool(ctx: Context, params: PoolParams, x: Tensor) -> Tensor:
    """The Lp norm of each window."""
    return pooled(ctx, params, x)


@onnx.rule("AveragePool", since=1, kind="window", example=_POOL, ignored=["count_include_pad"])
def average_pool(ctx: Context, params: PoolParams, x: Tensor) -> Tensor:
    """The mean of each window."""
    return pooled(ctx, params, x, disputed=True)


@onnx.rule("GlobalAveragePool", since=1, kind="reduction", example=example([1, 8, 7, 7]))
def global_pool(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The mean over all spatial axes, which keep a size of 1."""
    check_pool_input(ctx, x)
    return ops.global_pool(ctx, x)


onnx.variant(
    global_pool, "GlobalMaxPool", since=1, summary="The maximum over all spatial axes, which keep a size of 1."
)
onnx.variant(
    global_pool,
    "GlobalLpPool",
    since=2,
    summary="The Lp norm over all spatial axes, which keep a size of 1.",
    ignored=["p"],
)


class UnpoolParams(Params):
    kernel_shape: CountsPerAxis
    strides: CountsPerAxis | None = Field(None, description="by default 1")
    pads: Pads | None = Field(None, description="by default 0")


@onnx.rule(
    "MaxUnpool",
    since=9,
    kind="window",
    example=example([1, 8, 7, 7], typed("int64", 1, 8, 7, 7), kernel_shape=[2, 2], strides=[2, 2]),
)
def max_unpool(
    ctx: Context, params: UnpoolParams, x: Tensor, indices: Tensor, output_shape: Tensor | None = None
) -> Tensor:
    """Put each maximum back at its position, among zeros."""
    check_pool_input(ctx, x, params.kernel_shape)
    ctx.require_rank(output_shape, 1, what="the output shape")
    window = padded_window(params.strides, params.pads)
    output = ops.unpool(ctx, x, indices, params.kernel_shape, window, output_shape=output_shape)
    if output.shape is not None:
        ops.require_between(ctx, indices, 0, ctx.product(output.shape) - 1, "the indices must lie within the output")
    return output
