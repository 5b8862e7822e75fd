"""Loss layers. A weight is a tensor in PyTorch, and a list of numbers here."""

from __future__ import annotations

from itertools import pairwise
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import all_of, any_of, eq
from shapeinfer.params import Count, Counts, Dtype, Flag, Float, Floats, Int, Size, Sizes, invalid_param
from shapeinfer.shapes import Shape
from shapeinfer_torch.aten import losses
from shapeinfer_torch.aten.losses import CLASSES, MEAN, NONE, PAIR, SUM, LossParams
from shapeinfer_torch.aten.promotion import FLOAT, require_category, result_dtype
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights, in_dtype, require_features
from shapeinfer_torch.nn.nested import NestedLayer, applied
from shapeinfer_torch.nn.products import project

_REDUCTIONS = {"none": NONE, "mean": MEAN, "elementwise_mean": MEAN, "sum": SUM}
_Reduction = Annotated[str, Field(examples=["none", "mean", "sum"])]
_Positive = Annotated[Float, Field(gt=0)]
_Smoothing = Annotated[Float, Field(le=1)]


def _reduction(params: Params) -> int:
    """The operators' number for a layer's reduction. The older `size_average` and `reduce` win where one is given."""
    given = vars(params)
    if given.get("reduce") is not None or given.get("size_average") is not None:
        return NONE if given["reduce"] is False else MEAN
    if isinstance(params, KlDivParams) and params.reduction == "batchmean":
        return SUM
    if given["reduction"] not in _REDUCTIONS:
        raise invalid_param("reduction", '"none", "mean" or "sum"', given["reduction"])
    return _REDUCTIONS[given["reduction"]]


def _mode(params: Params) -> LossParams:
    return LossParams(reduction=_reduction(params))


def _vector(numbers: tuple[float, ...] | None, like: Tensor) -> Tensor | None:
    return None if numbers is None else like.with_shape((len(numbers),))


class PlainLossParams(Params):
    size_average: Flag | None = None
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


class SmoothL1Params(PlainLossParams):
    beta: Annotated[Float, Field(ge=0)] = 1.0


class KlDivParams(PlainLossParams):
    reduction: str = Field("mean", examples=["none", "batchmean", "mean", "sum"])
    log_target: Flag = False


class HuberParams(Params):
    reduction: _Reduction = "mean"
    delta: _Positive = 1.0


class PoissonParams(Params):
    log_input: Flag = True
    full: Flag = False
    size_average: Flag | None = None
    eps: Float = 1e-8
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


class MarginParams(Params):
    margin: Float = 0.0
    size_average: Flag | None = None
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


class HingeParams(MarginParams):
    margin: Float = 1.0


@nn.rule("MSELoss", kind="reduction", example=PAIR, params=PlainLossParams)
def elementwise_loss(ctx: Context, params: Params, input: Tensor, target: Tensor) -> Tensor:
    """A loss for each pair of broadcast elements."""
    return losses.elementwise_loss(ctx, _mode(params), input, target)


nn.variant(elementwise_loss, "SmoothL1Loss", params=SmoothL1Params)
nn.variant(elementwise_loss, "HuberLoss", params=HuberParams)
nn.variant(elementwise_loss, "KLDivLoss", params=KlDivParams)
nn.variant(elementwise_loss, "HingeEmbeddingLoss", params=HingeParams)


@nn.rule("L1Loss", kind="reduction", example=PAIR)
def l1_loss(ctx: Context, params: PlainLossParams, input: Tensor, target: Tensor) -> Tensor:
    """A loss for each pair of broadcast elements."""
    return losses.l1_loss(ctx, _mode(params), input, target)


@nn.rule("PoissonNLLLoss", kind="reduction", example=PAIR)
def poisson_nll_loss(ctx: Context, params: PoissonParams, log_input: Tensor, target: Tensor) -> Tensor:
    """A loss for each pair of broadcast elements."""
    return losses.poisson_nll_loss(ctx, _mode(params), log_input, target)


@nn.rule("SoftMarginLoss", kind="reduction", example=PAIR)
def soft_margin_loss(ctx: Context, params: PlainLossParams, input: Tensor, target: Tensor) -> Tensor:
    """The logistic loss of each element. Only the target broadcasts."""
    return losses.soft_margin_loss(ctx, _mode(params), input, target)


class WeightedLossParams(Params):
    weight: Floats | None = None
    size_average: Flag | None = None
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


@nn.rule("BCELoss", kind="reduction", example=PAIR)
def bce_loss(ctx: Context, params: WeightedLossParams, input: Tensor, target: Tensor) -> Tensor:
    """The cross entropy of probabilities against a target of the same shape."""
    return losses.binary_cross_entropy(ctx, _mode(params), input, target, _vector(params.weight, input))


class LogitsLossParams(WeightedLossParams):
    pos_weight: Floats | None = None


@nn.rule("BCEWithLogitsLoss", kind="reduction", example=PAIR)
def bce_with_logits_loss(ctx: Context, params: LogitsLossParams, input: Tensor, target: Tensor) -> Tensor:
    """The cross entropy of logits against a target of the same shape."""
    target = target.with_shape(ops.same_shape(ctx, input, target, what="the input and the target"))
    weights = _vector(params.weight, input), _vector(params.pos_weight, input)
    return losses.binary_cross_entropy_with_logits(ctx, _mode(params), input, target, *weights)


@nn.rule("MultiLabelSoftMarginLoss", kind="reduction", example=PAIR)
def multilabel_soft_margin_loss(ctx: Context, params: WeightedLossParams, input: Tensor, target: Tensor) -> Tensor:
    """The logistic loss, averaged over the input's last axis."""
    require_category(input.dtype, FLOAT)
    class_axis = len(ctx.dims(input, min_rank=1)) - 1
    terms = ops.elementwise(ctx, None, input, target, dtype=result_dtype)
    weight = _vector(params.weight, input)
    if weight is not None:
        terms = ops.elementwise(ctx, None, terms, weight)
    return losses.reduced(_mode(params), ops.reduce(ctx, terms, [class_axis], keep_dims=False))


class NllParams(Params):
    weight: Floats | None = None
    size_average: Flag | None = None
    ignore_index: Int = -100
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


@nn.rule("NLLLoss", kind="reduction", example=CLASSES)
def nll_loss(ctx: Context, params: NllParams, input: Tensor, target: Tensor) -> Tensor:
    """The negative log-likelihood of the target's classes, which lie along axis 1 of a batch."""
    return losses.nll_loss_nd(ctx, _mode(params), input, target, _vector(params.weight, input))


nn.variant(nll_loss, "NLLLoss2d")


class CrossEntropyParams(NllParams):
    label_smoothing: _Smoothing = 0.0


def _check_ignore_index(input: Tensor, target: Tensor, ignore_index: int | None, allowed: bool) -> None:
    if not allowed and dtypes.is_float(target.dtype) and input.rank == target.rank:
        raise invalid_param("ignore_index", "none beside a target of probabilities", ignore_index)


@nn.rule("CrossEntropyLoss", kind="reduction", example=CLASSES)
def cross_entropy_loss(ctx: Context, params: CrossEntropyParams, input: Tensor, target: Tensor) -> Tensor:
    """The cross entropy of logits against classes, or against probabilities of the same shape."""
    _check_ignore_index(input, target, params.ignore_index, allowed=params.ignore_index < 0)
    return losses.cross_entropy_loss(ctx, _mode(params), input, target, _vector(params.weight, input))


class LinearCrossEntropyParams(Params):
    in_features: Size
    num_classes: Size
    out_features: Sizes = ()
    bias: Flag = False
    device: Any = None
    dtype: Dtype | None = None
    reduction: _Reduction = "mean"
    weight: Floats | None = None
    ignore_index: Int | None = None
    label_smoothing: Annotated[Float, Field(ge=0, le=1)] = 0.0
    options: Any = None


@nn.rule(
    "LinearCrossEntropyLoss",
    kind="reduction",
    example=example([4, 16], typed("int64", 4), in_features=16, num_classes=10),
)
def linear_cross_entropy_loss(ctx: Context, params: LinearCrossEntropyParams, input: Tensor, target: Tensor) -> Tensor:
    """A linear layer, and the cross entropy of its logits."""
    ranks = (2,) if params.out_features else (1, 2)
    ctx.require_rank(input, *ranks)
    input = require_features(ctx, input, "in_features", params.in_features)
    flat = project(ctx, input, prod(params.out_features, start=params.num_classes), params.dtype, bias=params.bias)
    logits = flat.with_shape((*ctx.dims(flat)[:-1], params.num_classes, *params.out_features))
    _check_ignore_index(logits, target, params.ignore_index, allowed=params.ignore_index is None)
    return losses.cross_entropy_loss(ctx, _mode(params), logits, target, _vector(params.weight, input))


class AdaptiveSoftmaxParams(Params):
    in_features: Size
    n_classes: Count
    cutoffs: Counts
    div_value: Float = 4.0
    head_bias: Flag = False
    device: Any = None
    dtype: Dtype | None = None

    @model_validator(mode="after")
    def _check_cutoffs(self) -> Self:
        cutoffs = list(self.cutoffs)
        if not cutoffs or cutoffs != sorted(set(cutoffs)) or cutoffs[-1] >= self.n_classes:
            raise invalid_param("cutoffs", f"rising numbers below n_classes, {self.n_classes}", cutoffs)
        return self


def _count_clusters(ctx: Context, params: AdaptiveSoftmaxParams, dtype: str | None) -> None:
    """The head scores the common classes and the clusters. Each cluster has a narrower projection than the last."""
    head = params.cutoffs[0] + len(params.cutoffs)
    count_weights(ctx, dtype, (head, params.in_features), (head,) if params.head_bias else None)
    for number, (start, end) in enumerate(pairwise([*params.cutoffs, params.n_classes]), 1):
        try:
            width = max(int(params.in_features // params.div_value**number), 0)
        except ArithmeticError:
            ctx.count_parameters(None)
            return
        count_weights(ctx, dtype, (width, params.in_features + end - start))


@nn.rule(
    "AdaptiveLogSoftmaxWithLoss",
    kind="reduction",
    outputs=2,
    example=example([4, 16], typed("int64", 4), in_features=16, n_classes=10, cutoffs=[4]),
)
def adaptive_softmax(ctx: Context, params: AdaptiveSoftmaxParams, input: Tensor, target: Tensor) -> list[Tensor]:
    """The log-probability of each sample's class, from clusters of classes, and then the mean loss."""
    ctx.require_rank(input, 1, 2)
    input = in_dtype(require_features(ctx, input, "in_features", params.in_features), params.dtype)
    ctx.require_shape(target, ctx.dims(input)[:-1], "the target")
    scores = input.with_size(-1, params.n_classes)
    ctx.count_macs(None)  # the classes decide which clusters are computed
    _count_clusters(ctx, params, input.dtype)
    return [losses.nll_loss_nd(ctx, LossParams(reduction=NONE), scores, target), input.with_shape(())]


class GaussianParams(Params):
    full: Flag = False
    eps: Float = 1e-6
    reduction: Literal["none", "mean", "sum"] = "mean"


@nn.rule("GaussianNLLLoss", kind="reduction", example=example([4, 8], [4, 8], [4, 8]))
def gaussian_nll_loss(ctx: Context, params: GaussianParams, input: Tensor, target: Tensor, var: Tensor) -> Tensor:
    """The negative log-likelihood of a target under normal distributions of these means and variances."""
    sizes, given = ctx.dims(input), ctx.dims(var)
    if len(given) == len(sizes) - 1:
        ctx.require_shape(var, sizes[:-1], "var")
    else:
        ctx.require_rank(var, len(sizes), what="var")
        _require_one_shared_axis(ctx, sizes, given)
    terms = ops.elementwise(ctx, None, input, target)
    return losses.reduced(_mode(params), terms.with_dtype(result_dtype(input, target, var)))


def _require_one_shared_axis(ctx: Context, sizes: Shape, given: Shape) -> None:
    same = [eq(size, other) for size, other in zip(sizes, given, strict=True)]
    options = [all_of(same)]
    for axis, size in enumerate(given):
        options.append(all_of([*same[:axis], eq(size, 1), *same[axis + 1 :]]))
    ctx.require(any_of(options), "var must have the input's shape, but for one size of 1", expected=sizes, found=given)


@nn.rule("MarginRankingLoss", kind="reduction", example=losses.margin_ranking_loss.example)
def margin_ranking_loss(ctx: Context, params: MarginParams, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
    """A loss for each pair of elements that is in the wrong order."""
    losses.require_one_rank(ctx, input1, input2=input2, target=target)
    return losses.margin_ranking_loss(ctx, _mode(params), input1, input2, target)


@nn.rule("CosineEmbeddingLoss", kind="reduction", example=losses.cosine_embedding_loss.example)
def cosine_embedding_loss(ctx: Context, params: MarginParams, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
    """A loss for the angle between each pair of vectors."""
    return losses.cosine_embedding_loss(ctx, _mode(params), input1, input2, target)


class TripletParams(Params):
    margin: _Positive = 1.0
    p: float = 2.0
    eps: Float = 1e-6
    swap: Flag = False
    size_average: Flag | None = None
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


class TripletDistanceParams(Params):
    distance_function: NestedLayer | None = None
    margin: _Positive = 1.0
    swap: Flag = False
    reduction: Literal["none", "mean", "sum"] = "mean"


@nn.rule("TripletMarginLoss", kind="reduction", example=losses.triplet_margin_loss.example)
def triplet_margin_loss(
    ctx: Context, params: TripletParams, anchor: Tensor, positive: Tensor, negative: Tensor
) -> Tensor:
    """A loss for each anchor that is not closer to its positive than to its negative."""
    mode = losses.TripletParams(reduction=_reduction(params), swap=params.swap)
    return losses.triplet_margin_loss(ctx, mode, anchor, positive, negative)


@nn.rule("TripletMarginWithDistanceLoss", kind="reduction", quick=False, example=triplet_margin_loss.example)
def triplet_distance_loss(
    ctx: Context, params: TripletDistanceParams, anchor: Tensor, positive: Tensor, negative: Tensor
) -> Tensor:
    """`TripletMarginLoss` with a layer that measures the distances, such as "CosineSimilarity()"."""
    mode = losses.TripletParams(reduction=_reduction(params), swap=params.swap)
    layer = params.distance_function
    if layer is None:
        return losses.triplet_margin_loss(ctx, mode, anchor, positive, negative)
    return losses.triplet_loss(ctx, mode, anchor, positive, negative, lambda *pair: applied(ctx, layer, *pair))


class MultiMarginParams(Params):
    p: Annotated[Int, Field(ge=1, le=2)] = 1
    margin: Float = 1.0
    weight: Floats | None = None
    size_average: Flag | None = None
    reduce: Flag | None = None
    reduction: _Reduction = "mean"


@nn.rule("MultiMarginLoss", kind="reduction", example=CLASSES)
def multi_margin_loss(ctx: Context, params: MultiMarginParams, input: Tensor, target: Tensor) -> Tensor:
    """The hinge loss of scores against one class for each sample."""
    return losses.multi_margin_loss(ctx, _mode(params), input, target, _vector(params.weight, input))


@nn.rule("MultiLabelMarginLoss", kind="reduction", example=losses.multilabel_margin_loss.example)
def multilabel_margin_loss(ctx: Context, params: PlainLossParams, input: Tensor, target: Tensor) -> Tensor:
    """The hinge loss of scores against several classes for each sample."""
    return losses.multilabel_margin_loss(ctx, _mode(params), input, target)


class CtcParams(Params):
    blank: Size = 0
    reduction: _Reduction = "mean"
    zero_infinity: Flag = False


@nn.rule("CTCLoss", kind="reduction", example=losses.SEQUENCES)
def ctc_loss(
    ctx: Context, params: CtcParams, log_probs: Tensor, targets: Tensor, input_lengths: Tensor, target_lengths: Tensor
) -> Tensor:
    """The connectionist temporal classification loss. The targets are padded rows, or joined into one vector."""
    mode = losses.CtcParams(reduction=_reduction(params), blank=params.blank)
    return losses.ctc_loss(ctx, mode, log_probs, targets, input_lengths, target_lengths)
