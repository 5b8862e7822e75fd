"""Operations that keep the shape, and rescale elements along axes."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Count, Int, invalid_param
from shapeinfer_openvino.dialect import openvino


class SoftmaxParams(Params):
    axis: Int = 1


class Groups(Params):
    num_groups: Count

    ignored = ("epsilon",)


@openvino.rule("Softmax", since=8, kind="normalization", example=example([2, 6, 8, 8], axis=-1), aliases=["SoftMax"])
def softmax(ctx: Context, params: SoftmaxParams, x: Tensor) -> Tensor:
    """Turn scores into probabilities along an axis."""
    return ops.normalize(ctx, x, [params.axis])


@openvino.rule("Softmax", since=1, kind="normalization", example=example([2, 6, 8, 8], axis=1), aliases=["SoftMax"])
def softmax_1(ctx: Context, params: SoftmaxParams, x: Tensor) -> Tensor:
    """Turn scores into probabilities along an axis, counted from the start."""
    if params.axis < 0:
        raise invalid_param("axis", "0 or more before opset 8", params.axis)
    return softmax(ctx, params, x)


openvino.variant(softmax, "LogSoftmax", since=5, summary="The logarithm of the softmax along an axis.")


@openvino.rule(
    "NormalizeL2",
    since=1,
    kind="normalization",
    example=example([2, 6, 8, 8], constant([1]), eps=1e-5),
    ignored=["eps", "eps_mode"],
)
def normalize_l2(ctx: Context, params: Params, x: Tensor, axes: Tensor) -> Tensor:
    """Divide by the Euclidean norm along axes."""
    ctx.require_rank(axes, 0, 1, what="the list of axes")
    return ops.normalize(ctx, x, axes)


openvino.variant(
    normalize_l2,
    "LRN",
    since=1,
    summary="Divide each element by a sum over its neighbours.",
    example=example([2, 6, 8, 8], constant([1]), size=5),
    params=Params,
    ignored=["alpha", "beta", "bias", "size"],
)
openvino.variant(
    normalize_l2,
    "MVN",
    since=6,
    summary="Bring the mean to 0, and the variance to 1, along axes.",
    example=example([2, 6, 8, 8], constant([2, 3]), eps=1e-5),
    ignored=["across_channels", "eps", "eps_mode", "normalize_variance", "reduction_axes"],
)


openvino.unary(
    "MVN",
    since=2,
    kind="normalization",
    summary="Bring the mean to 0, and the variance to 1, in each channel or across them.",
    example=example([2, 6, 8, 8], eps=1e-5, across_channels=False),
    ignored=["across_channels", "eps", "eps_mode", "normalize_variance", "reduction_axes"],
)


@openvino.rule("GRN", since=1, kind="normalization", example=example([2, 6, 8, 8], bias=1.0), ignored=["bias"])
def grn(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """Divide by the Euclidean norm across channels."""
    ctx.require_rank(x, 2, 3, 4)
    return x.without_value()


@openvino.rule(
    "BatchNormInference",
    since=1,
    kind="normalization",
    example=example([2, 6, 8, 8], [6], [6], [6], [6], epsilon=1e-5),
    ignored=["epsilon"],
)
def batch_norm(
    ctx: Context, params: Params, x: Tensor, gamma: Tensor, beta: Tensor, mean: Tensor, variance: Tensor
) -> Tensor:
    """Normalize each channel with fixed statistics."""
    if ctx.version is not None and ctx.version < 5 and x.rank == 1:
        gamma, beta, x = x, gamma, beta  # the first version's files have the data after gamma and beta
    dtype = ops.same_dtype(x, gamma, beta, mean, variance)
    ctx.match(gamma=(gamma, "_"), beta=(beta, "_"), mean=(mean, "_"), variance=(variance, "_"))
    return ops.batch_norm(ctx, x, gamma, beta, mean, variance).with_dtype(dtype)


@openvino.rule(
    "GroupNormalization",
    since=12,
    kind="normalization",
    example=example([2, 6, 8, 8], [6], [6], num_groups=3, epsilon=1e-5),
)
def group_normalization(ctx: Context, params: Groups, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize groups of channels."""
    ctx.match(scale=(scale, "_"), bias=(bias, "_"))
    return ops.group_norm(ctx, x, scale, bias, params.num_groups)
