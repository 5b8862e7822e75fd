"""Pools over windows and over whole images, and MaxUnpool."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, ceil_div, eq
from shapeinfer.params import CountsPerAxis, Flag
from shapeinfer.shapes import Shape, dilated, per_axis, transposed_window_size, window_count
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.outputs import wanted
from shapeinfer_onnx.standard.windows import AutoPadParams, Axis, Pads


class PoolParams(AutoPadParams):
    kernel_shape: CountsPerAxis
    ceil_mode: Flag = False


def _image(ctx: Context, x: Tensor, rank: int | None = None) -> Shape:
    """The dims of a pool's input, of which only the batch may be 0."""
    dims = ctx.dims(x, rank, min_rank=3)
    for size in dims[1:]:
        if (filled := size >= 1) is not True:
            ctx.require(filled | eq(dims[0], 0), "only the batch of a pool's input may be empty", found=dims)
    return dims


def _axes(ctx: Context, params: PoolParams, x: Tensor) -> tuple[Shape, list[Axis]] | None:
    """The batch and the channels, and the window along each other axis. None where nothing tells the rank."""
    rank = len(params.kernel_shape) + 2 if isinstance(params.kernel_shape, tuple) else x.rank
    if rank is None:
        return None
    dims = _image(ctx, x, rank)
    return dims[:2], params.axes(dims[2:], per_axis(params.kernel_shape, len(dims) - 2, "kernel_shape"))


def _windows(ctx: Context, params: PoolParams, axis: Axis) -> Dim:
    if params.same:
        # onnxruntime pads for the kernel as if it had no dilation.
        axis = axis._replace(size=(ceil_div(axis.size, axis.stride) - 1) * axis.stride + axis.kernel)
    return window_count(
        ctx,
        *axis[:6],
        rounding="ceil" if params.ceil_mode else "floor",
        drop_outside=params.ceil_mode and not params.same,
        too_small="by_formula",
        what=axis.name,
    )


def _disputed_windows(ctx: Context, params: PoolParams, axis: Axis) -> Dim:
    """`_windows`, or a name where ONNX's own cases for AveragePool ask for more than onnxruntime gives."""
    if not params.same or axis.dilation == 1 or axis.kernel == 1:
        return _windows(ctx, params, axis)
    ctx.warn("ambiguous", f"with SAME pads and a dilation, onnxruntime gives a smaller {axis.name} than the standard")
    standard = ceil_div(axis.size, axis.stride)
    fewest = standard - ceil_div(dilated(ctx, axis.kernel, axis.dilation) - axis.kernel, axis.stride)
    return ctx.fresh("rounding", fewest, standard)


def pooled(ctx: Context, params: PoolParams, x: Tensor) -> Tensor:
    """What a pool gives, for every operator that has one inside."""
    if (found := _axes(ctx, params, x)) is None:
        return x.with_shape(None)
    return x.with_shape((*found[0], *[_windows(ctx, params, axis) for axis in found[1]]))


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
    if (found := _axes(ctx, params, x)) is None:
        return x.with_shape(None)
    return x.with_shape((*found[0], *[_disputed_windows(ctx, params, axis) for axis in found[1]]))


@onnx.rule("GlobalAveragePool", since=1, kind="reduction", example=example([1, 8, 7, 7]))
def global_pool(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """The mean over all spatial axes, which keep a size of 1."""
    if x.shape is None:
        return x.with_shape(None)
    batch, channels, *spatial = _image(ctx, x)
    return x.with_shape((batch, channels, *[1] * len(spatial)))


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
    strides: CountsPerAxis | None = None
    pads: Pads | None = None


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
    if (found := _axes(ctx, PoolParams.model_construct(**vars(params)), x)) is None:
        return x.with_shape(None)
    leading, axes = found
    ctx.require_shape(indices, (*leading, *[axis.size for axis in axes]), "the indices")
    if output_shape is None:
        return x.with_shape((*leading, *[transposed_window_size(ctx, *axis[:6], what=axis.name) for axis in axes]))
    ctx.require_shape(output_shape, (len(axes) + 2,), "the output shape")
    return x.with_shape(ctx.sizes(output_shape, "the output shape"))
