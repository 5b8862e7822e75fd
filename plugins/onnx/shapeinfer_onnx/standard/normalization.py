"""Operators that keep their input's shape and work along axes: norms and softmax."""

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Flag, Int, Ints
from shapeinfer.shapes import normalize_axis
from shapeinfer_onnx.attribute_types import FirstAxisParams, LastAxisParams
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import StashType
from shapeinfer_onnx.flags import TrueIfOne
from shapeinfer_onnx.standard.outputs import wanted


class SecondAxisParams(Params):
    axis: Int = 1


@onnx.rule("Softmax", since=13, kind="normalization", example=example([2, 10]))
def softmax(ctx: Context, params: LastAxisParams, x: Tensor) -> Tensor:
    """Exponentials that add up to 1 along an axis."""
    return ops.normalize(ctx, x, [params.axis])


@onnx.rule("Softmax", since=1, kind="normalization", example=example([2, 10]))
def softmax_1(ctx: Context, params: SecondAxisParams, x: Tensor) -> Tensor:
    """Exponentials that add up to 1 over the axes from `axis` on."""
    axes = () if x.rank is None else range(normalize_axis(params.axis, x.rank), x.rank)
    return ops.normalize(ctx, x, axes)


onnx.variant(softmax_1, "LogSoftmax", since=1, summary="The logarithm of the softmax over the axes from `axis` on.")
onnx.variant(softmax, "LogSoftmax", since=13, summary="The logarithm of the softmax along an axis.")
onnx.variant(
    softmax_1, "Hardmax", since=1, summary="1 for the first maximum over the axes from `axis` on, and 0 elsewhere."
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

    spatial: TrueIfOne = True
    training_mode: Flag = False


@onnx.rule("BatchNormalization", since=7, kind="normalization", example=example([2, 3, 8, 8], [3], [3], [3], [3]))
def batch_normalization(
    ctx: Context, params: BatchNormParams, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
) -> Sequence[Tensor]:
    """Normalize each channel by its statistics. In training, further outputs hold the new statistics."""
    if not params.spatial:
        # Before opset 9, each place in a sample could have its own statistics.
        features = mean.shape
        if x.shape is not None:
            features = ctx.dims(x, min_rank=1)[1:]
            for tensor, what in (
                (scale, "the scale"),
                (bias, "the bias"),
                (mean, "the mean"),
                (variance, "the variance"),
            ):
                features = ctx.require_shape(tensor, features, what)
        y = x.without_value()
    elif x.rank == 1:
        # A vector is a batch with one channel.
        ops.batch_norm(ctx, ops.unsqueeze(ctx, x, [1]), scale, bias, mean, variance)
        y, features = x.without_value(), (1,)
    else:
        y = ops.batch_norm(ctx, x, scale, bias, mean, variance)
        features = mean.shape if y.shape is None else (y.shape[1],)
    count = 4 if ctx.version is not None and ctx.version < 14 else 2
    statistics = [mean.with_shape(features)] * count
    return wanted(ctx, [y, *statistics], 3 if params.training_mode else 1)


@onnx.rule(
    "InstanceNormalization", since=6, kind="normalization", example=example([2, 3, 8, 8], [3], [3]), ignored=["epsilon"]
)
def instance_normalization(ctx: Context, params: Params, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize each channel of each sample."""
    return ops.instance_norm(ctx, x, scale, bias)


class GroupNormParams(Params):
    ignored = ("epsilon", "stash_type")

    num_groups: Count


@onnx.rule("GroupNormalization", since=21, kind="normalization", example=example([2, 6, 8, 8], [6], [6], num_groups=3))
def group_normalization(ctx: Context, params: GroupNormParams, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize groups of channels, with a scale and a bias for each channel."""
    return ops.group_norm(ctx, x, scale, bias, params.num_groups)


@onnx.rule("GroupNormalization", since=18, kind="normalization", example=example([2, 6, 8, 8], [3], [3], num_groups=3))
def group_normalization_18(ctx: Context, params: GroupNormParams, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize groups of channels, with a scale and a bias for each group."""
    y = ops.group_norm(ctx, x, None, None, params.num_groups)
    ctx.require_shape(scale, (params.num_groups,), "the scale")
    ctx.require_shape(bias, (params.num_groups,), "the bias")
    return y


class LayerNormParams(Params):
    ignored = ("epsilon",)

    axis: Int = -1
    stash_type: StashType = "float32"


@onnx.rule("LayerNormalization", since=17, kind="normalization", example=example([2, 5, 16], [16], [16]))
def layer_normalization(
    ctx: Context, params: LayerNormParams, x: Tensor, scale: Tensor, bias: Tensor | None = None
) -> Sequence[Tensor]:
    """Normalize over the axes from `axis` on. Further outputs hold the mean and the inverse deviation."""
    y, statistic = ops.layer_norm(ctx, x, scale, bias, params.axis, broadcast=True)
    statistic = statistic.with_dtype(params.stash_type)
    return wanted(ctx, [y, statistic, statistic])


@onnx.rule("RMSNormalization", since=23, kind="normalization", example=example([2, 5, 16], [16]))
def rms_normalization(ctx: Context, params: LayerNormParams, x: Tensor, scale: Tensor) -> Tensor:
    """Divide by the root mean square over the axes from `axis` on. The result has the scale's dtype."""
    y, _ = ops.layer_norm(ctx, x, scale, None, params.axis, broadcast=True)
    return y.with_dtype(scale.dtype)


@onnx.rule(
    "LRN",
    since=1,
    kind="normalization",
    example=example([2, 8, 5, 5], size=3),
    ignored=["alpha", "beta", "bias", "size"],
)
def local_response_normalization(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Normalize each element by its neighbours in other channels."""
    ctx.require_rank(x, min_rank=2)
    return ops.normalize(ctx, x, [1])


class MeanVarianceParams(Params):
    ignored = ("epsilon",)

    axes: Ints = (0, 2, 3)


@onnx.rule("MeanVarianceNormalization", since=9, kind="normalization", example=example([2, 3, 8, 8]))
def mean_variance_normalization(ctx: Context, params: MeanVarianceParams, x: Tensor) -> Tensor:
    """Normalize to a mean of 0 and a variance of 1 over some axes."""
    if "axes" not in params.model_fields_set:
        return x.without_value()  # the default axes are not checked, so that they serve any rank
    return ops.normalize(ctx, x, params.axes)
