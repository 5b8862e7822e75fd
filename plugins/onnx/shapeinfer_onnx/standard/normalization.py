"""Operators that keep their input's shape and work along axes: norms and softmax."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Count, Flag, Int, Ints
from shapeinfer.shapes import broadcast_to, normalize_axes, normalize_axis
from shapeinfer_onnx.attribute_types import FirstAxisParams, LastAxisParams
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType
from shapeinfer_onnx.standard.outputs import wanted


class SecondAxisParams(Params):
    axis: Int = 1


@onnx.rule("Softmax", since=13, kind="normalization", example=example([2, 10]))
def softmax(ctx: Context, params: LastAxisParams, x: Tensor) -> Tensor:
    """Exponentials that add up to 1 along an axis."""
    if x.shape is not None:
        normalize_axis(params.axis, len(x.shape))
    return x.without_value()


onnx.variant(
    softmax,
    "Softmax",
    since=1,
    summary="Exponentials that add up to 1 over the axes from `axis` on.",
    params=SecondAxisParams,
)
onnx.variant(
    softmax,
    "LogSoftmax",
    since=1,
    summary="The logarithm of the softmax over the axes from `axis` on.",
    params=SecondAxisParams,
)
onnx.variant(softmax, "LogSoftmax", since=13, summary="The logarithm of the softmax along an axis.")
onnx.variant(
    softmax,
    "Hardmax",
    since=1,
    summary="1 for the first maximum over the axes from `axis` on, and 0 elsewhere.",
    params=SecondAxisParams,
)
onnx.variant(softmax, "Hardmax", since=13, summary="1 for the first maximum along an axis, and 0 elsewhere.")
onnx.variant(softmax, "LpNormalization", since=1, summary="Divide by the Lp norm along an axis.", ignored=["p"])
onnx.variant(
    softmax,
    "LogCumSumExp",
    since=29,
    summary="The logarithm of the running sum of exponentials along an axis.",
    params=FirstAxisParams,
)


class BatchNormParams(Params):
    ignored = ("epsilon", "momentum")

    spatial: Flag = True
    training_mode: Flag = False


@onnx.rule("BatchNormalization", since=7, kind="normalization", example=example([2, 3, 8, 8], [3], [3], [3], [3]))
def batch_normalization(
    ctx: Context, params: BatchNormParams, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
) -> Sequence[Tensor]:
    """Normalize each channel by its statistics. In training, further outputs hold the new statistics."""
    y, features = x.without_value(), mean.shape
    if x.shape is not None:
        dims = ctx.dims(x, min_rank=1)
        features = dims[1:2] or (1,) if params.spatial else dims[1:]
        for tensor, what in ((scale, "scale"), (bias, "bias"), (mean, "mean"), (variance, "variance")):
            features = ctx.require_shape(tensor, features, f"the {what}")
        y = x.with_shape((dims[0], *features, *dims[1 + len(features) :])[: len(dims)])
    statistics = [mean.with_shape(features)] * (4 if ctx.version is not None and ctx.version < 14 else 2)
    return wanted(ctx, [y, *statistics], 3 if params.training_mode else 1)


@onnx.rule(
    "InstanceNormalization", since=6, kind="normalization", example=example([2, 3, 8, 8], [3], [3]), ignored=["epsilon"]
)
def instance_normalization(ctx: Context, params: Params, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize each channel of each sample."""
    if x.shape is None:
        return x.without_value()
    batch, channels, *spatial = ctx.dims(x, min_rank=3)
    features = ctx.require_shape(bias, ctx.require_shape(scale, (channels,), "the scale"), "the bias")
    return x.with_shape((batch, *features, *spatial))


class GroupNormParams(Params):
    ignored = ("epsilon", "stash_type")

    num_groups: Count


def _grouped(ctx: Context, x: Tensor, groups: int, scale: Tensor, bias: Tensor, *, per_group: bool) -> Tensor:
    if x.shape is not None:
        channels = ctx.dims(x, min_rank=2)[1]
        ctx.exact_div(channels, groups, "channels")
        ctx.require_shape(scale, (groups if per_group else channels,), "the scale")
        ctx.require_shape(bias, (groups if per_group else channels,), "the bias")
    return x.without_value()


@onnx.rule("GroupNormalization", since=21, kind="normalization", example=example([2, 6, 8, 8], [6], [6], num_groups=3))
def group_normalization(ctx: Context, params: GroupNormParams, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize groups of channels, with a scale and a bias for each channel."""
    return _grouped(ctx, x, params.num_groups, scale, bias, per_group=False)


@onnx.rule("GroupNormalization", since=18, kind="normalization", example=example([2, 6, 8, 8], [3], [3], num_groups=3))
def group_normalization_18(ctx: Context, params: GroupNormParams, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize groups of channels, with a scale and a bias for each group."""
    return _grouped(ctx, x, params.num_groups, scale, bias, per_group=True)


class LayerNormParams(Params):
    ignored = ("epsilon",)

    axis: Int = -1
    stash_type: ElementType = "float32"


@onnx.rule("LayerNormalization", since=17, kind="normalization", example=example([2, 5, 16], [16], [16]))
def layer_normalization(
    ctx: Context, params: LayerNormParams, x: Tensor, scale: Tensor, bias: Tensor | None = None
) -> Sequence[Tensor]:
    """Normalize over the axes from `axis` on. Further outputs hold the mean and the inverse deviation."""
    reduced = None
    if x.shape is not None:
        axis = normalize_axis(params.axis, len(x.shape))
        reduced = (*x.shape[:axis], *[1] * (len(x.shape) - axis))
        for tensor, what in ((scale, "the scale"), (bias, "the bias")):
            if tensor is not None and tensor.shape is not None:
                broadcast_to(ctx, tensor.shape, x.shape, what)
    statistic = Tensor(reduced, params.stash_type)
    return wanted(ctx, [x.without_value(), statistic, statistic])


@onnx.rule("RMSNormalization", since=23, kind="normalization", example=example([2, 5, 16], [16]))
def rms_normalization(ctx: Context, params: LayerNormParams, x: Tensor, scale: Tensor) -> Tensor:
    """Divide by the root mean square over the axes from `axis` on. The result has the scale's dtype."""
    return Tensor(layer_normalization(ctx, params, x, scale)[0].shape, scale.dtype)


@onnx.rule(
    "LRN",
    since=1,
    kind="normalization",
    example=example([2, 8, 5, 5], size=3),
    ignored=["alpha", "beta", "bias", "size"],
)
def local_response_normalization(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Normalize each element by its neighbours in other channels."""
    return x.with_shape(None if x.shape is None else ctx.dims(x, min_rank=2))


class MeanVarianceParams(Params):
    ignored = ("epsilon",)

    axes: Ints = (0, 2, 3)


@onnx.rule("MeanVarianceNormalization", since=9, kind="normalization", example=example([2, 3, 8, 8]))
def mean_variance_normalization(ctx: Context, params: MeanVarianceParams, x: Tensor) -> Tensor:
    """Normalize to a mean of 0 and a variance of 1 over some axes."""
    if x.shape is not None and "axes" in params.model_fields_set:
        normalize_axes(params.axes, len(x.shape), repeats=True)
    return x.without_value()
