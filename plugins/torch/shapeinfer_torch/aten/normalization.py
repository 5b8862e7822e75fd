"""Normalizations and softmaxes. Spare outputs have the shapes and dtypes that the CPU kernels give."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Dtype, Flag, Int, invalid_param
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.axes import wrap_dim
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, require_category
from shapeinfer_torch.dialects import aten

_HALVES = ("float16", "bfloat16")
_IMAGES = [2, 4, 8, 8]


def statistics_dtype(x: Tensor, *weights: Tensor | None) -> str | None:
    """The dtype of the weights, which is the input's, or float32 beside an input of 16 bits."""
    require_category(x.dtype, FLOAT)
    dtype = ops.same_dtype(*weights)
    if dtype == "float32" and x.dtype in _HALVES:
        return dtype
    return ops.same_dtype(x, *weights)


def accumulation_dtype(dtype: str | None) -> str | None:
    """The dtype in which a kernel sums."""
    return "float32" if dtype in _HALVES else dtype


class BatchNormParams(Params):
    ignored = ("momentum", "eps", "cudnn_enabled")

    training: Flag = False


@aten.rule("native_batch_norm", kind="normalization", outputs=3, example=example(_IMAGES, [4], [4], [4], [4]))
def native_batch_norm(
    ctx: Context,
    params: BatchNormParams,
    input: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
) -> list[Tensor]:
    """Normalize each channel over the batch. The batch's mean and deviation follow, and are empty in inference."""
    if not params.training and (running_mean is None or running_var is None):
        raise InvalidInputsError("running_mean and running_var are required in inference")
    dtype = statistics_dtype(input, weight, bias, running_mean, running_var)
    output = ops.batch_norm(ctx, input, weight, bias, running_mean, running_var)
    statistic = Tensor((ctx.dims(output)[1] if params.training else 0,), dtype)
    return [output, statistic, statistic]


aten.variant(native_batch_norm, "_native_batch_norm_legit")
aten.variant(native_batch_norm, "_native_batch_norm_legit_no_training")


@aten.rule("_native_batch_norm_legit_functional", kind="normalization", outputs=5, example=native_batch_norm.example)
def functional_batch_norm(
    ctx: Context,
    params: BatchNormParams,
    input: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
) -> list[Tensor]:
    """`native_batch_norm`, followed by the new running statistics."""
    if running_mean is None or running_var is None:
        raise InvalidInputsError("running_mean and running_var are required")
    outputs = native_batch_norm(ctx, params, input, weight, bias, running_mean, running_var)
    return [*outputs, running_mean.without_value(), running_var.without_value()]


@aten.rule("batch_norm", kind="normalization", example=native_batch_norm.example)
def batch_norm(
    ctx: Context,
    params: BatchNormParams,
    input: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
) -> Tensor:
    """Normalize each channel over the batch."""
    return native_batch_norm(ctx, params, input, weight, bias, running_mean, running_var)[0]


class InstanceNormParams(Params):
    ignored = ("momentum", "eps", "cudnn_enabled")

    use_input_stats: Flag = True


@aten.rule("instance_norm", kind="normalization", example=example(_IMAGES, [4], [4]))
def instance_norm(
    ctx: Context,
    params: InstanceNormParams,
    input: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
) -> Tensor:
    """Normalize each channel of each sample."""
    mode = BatchNormParams(training=params.use_input_stats)
    return batch_norm(ctx, mode, input, weight, bias, running_mean, running_var)


class GroupNormParams(Params):
    ignored = ("eps", "cudnn_enabled")

    num_groups: Count


@aten.rule("group_norm", kind="normalization", example=example(_IMAGES, [4], [4], num_groups=2))
def group_norm(
    ctx: Context, params: GroupNormParams, input: Tensor, weight: Tensor | None = None, bias: Tensor | None = None
) -> Tensor:
    """Normalize equal groups of channels in each sample."""
    statistics_dtype(input, weight, bias)
    return ops.group_norm(ctx, input, weight, bias, params.num_groups)


class NativeGroupNormParams(Params):
    ignored = ("eps",)

    N: SymInt
    C: SymInt
    HxW: SymInt
    group: Count


@aten.rule("native_group_norm", kind="normalization", outputs=3, example=example(_IMAGES, N=2, C=4, HxW=64, group=2))
def native_group_norm(
    ctx: Context, params: NativeGroupNormParams, input: Tensor, weight: Tensor | None = None, bias: Tensor | None = None
) -> list[Tensor]:
    """Normalize equal groups of channels in each sample. Each group's mean and inverse deviation follow."""
    output = ops.group_norm(ctx, input, weight, bias, params.group)
    batch, channels, *spatial = ctx.dims(output)
    batch = ctx.merge(batch, params.N, "N must be the batch size")
    ctx.merge(channels, params.C, "C must be the number of channels")
    ctx.merge(ctx.product(spatial), params.HxW, "HxW must be the number of elements in a channel")
    statistic = Tensor((batch, params.group), statistics_dtype(input, weight, bias))
    return [output, statistic, statistic]


def normalize_last_axes(
    ctx: Context, x: Tensor, normalized_shape: Sequence[Dim], weight: Tensor | None = None, bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The result of a layer or RMS normalization, and a statistic of it."""
    count = len(normalized_shape)
    if not count:
        raise invalid_param("normalized_shape", "at least one size", [])
    if x.shape is not None:
        sizes = ctx.dims(x, min_rank=count)
        reason = f"normalized_shape is {list(normalized_shape)}, but the input ends in {list(sizes[-count:])}"
        x = x.with_shape(sizes[:-count] + ctx.merge_shapes(normalized_shape, sizes[-count:], reason))
    return ops.layer_norm(ctx, x, weight, bias, -count)


class LayerNormParams(Params):
    ignored = ("eps", "cudnn_enable")

    normalized_shape: SymInts


_TOKENS = example([2, 5, 16], [16], normalized_shape=[16])


@aten.rule("native_layer_norm", kind="normalization", outputs=3, example=_TOKENS)
def native_layer_norm(
    ctx: Context, params: LayerNormParams, input: Tensor, weight: Tensor | None = None, bias: Tensor | None = None
) -> list[Tensor]:
    """Normalize over the last axes. Their mean and inverse deviation follow."""
    output, statistic = normalize_last_axes(ctx, input, params.normalized_shape, weight, bias)
    statistic = statistic.with_dtype(statistics_dtype(input, weight, bias))
    return [output, statistic, statistic]


@aten.rule("layer_norm", kind="normalization", example=_TOKENS)
def layer_norm(
    ctx: Context, params: LayerNormParams, input: Tensor, weight: Tensor | None = None, bias: Tensor | None = None
) -> Tensor:
    """Normalize over the last axes."""
    return native_layer_norm(ctx, params, input, weight, bias)[0]


@aten.rule("_fused_rms_norm", kind="normalization", outputs=2, example=_TOKENS)
def fused_rms_norm(ctx: Context, params: LayerNormParams, input: Tensor, weight: Tensor | None = None) -> list[Tensor]:
    """Divide by the root mean square of the last axes, whose inverse follows."""
    require_category(input.dtype, FLOAT + COMPLEX)
    output, statistic = normalize_last_axes(ctx, input, params.normalized_shape, None)
    if weight is not None:
        # Only `rms_norm` checks the weight's shape. Here it is just multiplied.
        output = ops.elementwise(ctx, None, output, weight).with_dtype(input.dtype)
    return [output, statistic.with_dtype(accumulation_dtype(input.dtype))]


@aten.rule("rms_norm", kind="normalization", example=_TOKENS)
def rms_norm(ctx: Context, params: LayerNormParams, input: Tensor, weight: Tensor | None = None) -> Tensor:
    """Divide by the root mean square of the last axes."""
    require_category(input.dtype, FLOAT + COMPLEX)
    return normalize_last_axes(ctx, input, params.normalized_shape, weight)[0]


class WeightNormParams(Params):
    dim: Int = 0


@aten.rule("_weight_norm", kind="normalization", example=example([8, 4, 3], [8, 1, 1]))
def weight_norm(ctx: Context, params: WeightNormParams, v: Tensor, g: Tensor) -> Tensor:
    """Weights from their directions `v` and their lengths `g`."""
    ops.normalize(ctx, v, [params.dim])
    return ops.elementwise(ctx, None, v, g, dtype=ops.same_dtype)


@aten.rule("_weight_norm_interface", kind="normalization", outputs=2, example=weight_norm.example)
def weight_norm_interface(ctx: Context, params: WeightNormParams, v: Tensor, g: Tensor) -> list[Tensor]:
    """`_weight_norm`, followed by the norms of `v`."""
    return [weight_norm(ctx, params, v, g), g.with_dtype(accumulation_dtype(g.dtype))]


class SoftmaxParams(Params):
    dim: Int
    dtype: Dtype | None = None
    half_to_float: Flag = False


def softmax_along(x: Tensor, dim: int) -> Tensor:
    require_category(x.dtype, FLOAT)
    if x.rank is not None:
        wrap_dim(dim, x.rank)
    return x.without_value()


@aten.rule("softmax", kind="normalization", example=example([2, 10], dim=1))
def softmax(ctx: Context, params: SoftmaxParams, self: Tensor) -> Tensor:
    """Probabilities along an axis, or their logarithms."""
    dtype = "float32" if params.half_to_float else params.dtype
    return softmax_along(self.with_dtype(dtype or self.dtype), params.dim)


for _name in ("_softmax", "_safe_softmax", "log_softmax", "_log_softmax", "special_softmax", "special_log_softmax"):
    aten.variant(softmax, _name)


class RenormParams(Params):
    ignored = ("p", "maxnorm")

    dim: Int


@aten.rule("renorm", kind="normalization", example=example([4, 8], dim=0))
def renorm(ctx: Context, params: RenormParams, self: Tensor) -> Tensor:
    """Limit the norm of each slice along an axis."""
    require_category(self.dtype, FLOAT + COMPLEX)
    ctx.require_rank(self, min_rank=2)
    return ops.normalize(ctx, self, [params.dim])
