"""Operations that keep the shape, and rescale or accumulate elements along axes."""

from __future__ import annotations

from typing import cast

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.params import Count, Int
from shapeinfer_openvino.rules.declaring import Plain, axis_of, check_rank, const, match, op, refuse_param, same_dtype

_X = [2, 6, 8, 8]


class SoftmaxParams(Params):
    axis: Int = 1


class Groups(Params):
    num_groups: Count

    ignored = ("epsilon",)


@op("Softmax", 8, "normalization", _X, given={"axis": -1}, aliases=["SoftMax"])
def softmax(ctx: Context, params: SoftmaxParams, x: Tensor) -> Tensor:
    """Turn scores into probabilities along an axis."""
    if x.shape is not None:
        shapes.normalize_axis(params.axis, len(x.shape))
    return x.without_value()


@op("Softmax", 1, "normalization", _X, given={"axis": 1}, aliases=["SoftMax"])
def softmax_1(ctx: Context, params: SoftmaxParams, x: Tensor) -> Tensor:
    """Turn scores into probabilities along an axis, counted from the start."""
    if params.axis < 0:
        raise refuse_param("axis", "0 or more before opset 8", params.axis)
    return cast(Tensor, softmax(ctx, params, x))


log_softmax = op(
    "LogSoftmax", 5, "normalization", _X, given={"axis": 1}, summary="The logarithm of the softmax along an axis."
)(softmax.function)


def _along_axes(ctx: Context, params: Plain, x: Tensor, axes: Tensor) -> Tensor:
    check_rank(axes, 0, 1, "the list of axes")
    # The shape doesn't hang on the axes, so their absence is worth no warning.
    if x.shape is not None and axes.value is not None:
        shapes.normalize_axes(ctx.ints(axes, "the axes") or (), len(x.shape), repeats=True)
    return x.without_value()


ALONG_AXES = [
    op(name, since, "normalization", _X, const(axes), given=given, summary=summary)(_along_axes)
    for name, since, axes, given, summary in (
        ("LRN", 1, [1], {"size": 5}, "Divide each element by a sum over its neighbours."),
        ("MVN", 6, [2, 3], {"eps": 1e-5}, "Bring the mean to 0, and the variance to 1, along axes."),
        ("NormalizeL2", 1, [1], {"eps": 1e-5}, "Divide by the Euclidean norm along axes."),
    )
]


@op("MVN", 2, "normalization", _X, given={"eps": 1e-5, "across_channels": False})
def mvn_2(ctx: Context, params: Plain, x: Tensor) -> Tensor:
    """Bring the mean to 0, and the variance to 1, in each channel or across them."""
    return x.without_value()


@op("GRN", 1, "normalization", _X, given={"bias": 1.0})
def grn(ctx: Context, params: Plain, x: Tensor) -> Tensor:
    """Divide by the Euclidean norm across channels."""
    check_rank(x, 2, 4, "the input")
    return x.without_value()


@op(
    "BatchNormInference", 1, "normalization", _X, [6], [6], [6], [6], given={"epsilon": 1e-5},
    inputs=["x", "gamma", "beta", "mean", "variance"],
)  # fmt: skip
def batch_norm(ctx: Context, params: Plain, x: Tensor, *statistics: Tensor) -> Tensor:
    """Normalize each channel with fixed statistics."""
    if (ctx.version or 5) < 5 and x.rank == 1:  # the first version's files have the data after gamma and beta
        x, statistics = statistics[1], (x, statistics[0], *statistics[2:])
    dtype = same_dtype(x, *statistics)
    names = ("gamma", "beta", "mean", "variance")
    channels = match(ctx, **{name: (given, "channels") for name, given in zip(names, statistics, strict=True)})
    if x.shape is None:
        return Tensor(None, dtype)
    batch, own, *rest = ctx.dims(x, min_rank=2)
    return Tensor((batch, ctx.merge(own, channels["channels"], "each channel needs its statistics"), *rest), dtype)


@op("GroupNormalization", 12, "normalization", _X, [6], [6], given={"num_groups": 3, "epsilon": 1e-5})
def group_normalization(ctx: Context, params: Groups, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    """Normalize groups of channels."""
    sizes = match(ctx, scale=(scale, "channels"), bias=(bias, "channels"))
    if x.shape is not None:
        channels = ctx.merge(ctx.dims(x, min_rank=2)[1], sizes["channels"], "each channel needs a scale and a bias")
        ctx.exact_div(channels, params.num_groups, "channels")
    return x.without_value()


@op("CumSum", 3, "normalization", _X, const(1))
def cum_sum(ctx: Context, params: Plain, x: Tensor, axis: Tensor | None = None) -> Tensor:
    """Running sums along an axis."""
    if axis is not None and axis.value is not None and x.shape:
        axis_of(ctx, axis, x.rank)
    return x.without_value()
