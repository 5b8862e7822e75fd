"""Losses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from shapeinfer import Context, Params, Tensor, dtypes, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, ne
from shapeinfer.params import Flag, Int, Size, Sizes
from shapeinfer_torch.aten.indices import require_dtype
from shapeinfer_torch.aten.products import distances
from shapeinfer_torch.aten.promotion import FLOAT, INTEGER, floating, real_part, require_category, result_dtype
from shapeinfer_torch.dialects import aten

NONE, MEAN, SUM = 0, 1, 2  # PyTorch's numbers for the reductions

# Arguments of the various losses that decide no shape.
_SETTINGS = [
    "beta",
    "delta",
    "eps",
    "full",
    "ignore_index",
    "label_smoothing",
    "log_input",
    "log_target",
    "margin",
    "p",
    "zero_infinity",
]

PAIR = example([4, 8], [4, 8])
CLASSES = example([4, 10], typed("int64", 4))


class LossParams(Params):
    ignored = _SETTINGS

    reduction: Annotated[Int, Field(ge=NONE, le=SUM)] = MEAN


def reduced(params: LossParams, losses: Tensor) -> Tensor:
    return losses.without_value() if params.reduction == NONE else losses.with_shape(())


def _require_broadcast_to(ctx: Context, x: Tensor | None, target: Tensor, what: str) -> None:
    if x is not None and x.shape is not None and target.shape is not None:
        shapes.broadcast_to(ctx, x.shape, target.shape, what)


def require_one_rank(ctx: Context, first: Tensor, **others: Tensor) -> None:
    if first.rank is not None:
        for name, other in others.items():
            ctx.require_rank(other, first.rank, what=name)


@aten.rule("mse_loss", kind="reduction", example=PAIR)
def elementwise_loss(ctx: Context, params: LossParams, self: Tensor, target: Tensor) -> Tensor:
    """A loss for each pair of broadcast elements."""
    losses = ops.elementwise(ctx, None, self, target, dtype=result_dtype)
    require_category(losses.dtype, FLOAT)
    return reduced(params, losses)


for _name in ("smooth_l1_loss", "huber_loss", "kl_div", "hinge_embedding_loss"):
    aten.variant(elementwise_loss, _name)


@aten.rule("l1_loss", kind="reduction", example=PAIR)
def l1_loss(ctx: Context, params: LossParams, self: Tensor, target: Tensor) -> Tensor:
    """The distance between each pair of broadcast elements, which may be complex."""
    return elementwise_loss(ctx, params, *[x.with_dtype(real_part(x.dtype)) for x in (self, target)])


@aten.rule("poisson_nll_loss", kind="reduction", example=PAIR)
def poisson_nll_loss(ctx: Context, params: LossParams, input: Tensor, target: Tensor) -> Tensor:
    """The negative log-likelihood of counts, for each pair of broadcast elements."""
    return elementwise_loss(ctx, params, input.with_dtype(floating(input.dtype)), target)


@aten.rule("soft_margin_loss", kind="reduction", example=PAIR)
def soft_margin_loss(ctx: Context, params: LossParams, self: Tensor, target: Tensor) -> Tensor:
    """The logistic loss of each element. Only the target broadcasts."""
    require_category(self.dtype, FLOAT)
    _require_broadcast_to(ctx, target, self, "the target")
    return reduced(params, self)


@aten.rule("binary_cross_entropy", kind="reduction", example=PAIR)
def binary_cross_entropy(
    ctx: Context, params: LossParams, self: Tensor, target: Tensor, weight: Tensor | None = None
) -> Tensor:
    """The cross entropy of probabilities against a target of the same shape."""
    require_category(ops.same_dtype(self, target), FLOAT)
    losses = self.with_shape(ops.same_shape(ctx, self, target, what="the input and the target"))
    _require_broadcast_to(ctx, weight, losses, "the weight")
    return reduced(params, losses)


@aten.rule("binary_cross_entropy_with_logits", kind="reduction", example=PAIR)
def binary_cross_entropy_with_logits(
    ctx: Context,
    params: LossParams,
    self: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
) -> Tensor:
    """The cross entropy of logits against a target, whose shape and dtype the losses have."""
    require_category(self.dtype, FLOAT)
    require_category(target.dtype, FLOAT, "the target")
    _require_broadcast_to(ctx, self, target, "the input")
    _require_broadcast_to(ctx, weight, target, "the weight")
    _require_broadcast_to(ctx, pos_weight, self, "pos_weight")
    return reduced(params, target)


@aten.rule("nll_loss_nd", kind="reduction", example=CLASSES)
def nll_loss_nd(ctx: Context, params: LossParams, self: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    """The negative log-likelihood of the target's classes, which lie along axis 1 of a batch."""
    require_category(ops.same_dtype(self, weight), FLOAT)
    require_dtype(target, ("int64", "uint8"), "the target")
    layout = "NC..."
    if self.rank == 1:
        layout = "C..."
        if target.rank == 1:
            ctx.one_element(target, "the target of one sample")
            target = target.with_shape(())
    ctx.require_rank(self, min_rank=1)
    if self.rank is None:
        return reduced(params, self)
    return reduced(params, ops.nll_loss(ctx, self, target, weight, reduction="none", layout=layout))


def _declare_nll_loss(name: str, ranks: Sequence[int], scores: list[int], labels: list[int]) -> None:
    request = example(scores, typed("int64", *labels))

    @aten.rule(name, kind="reduction", example=request)
    def loss(ctx: Context, params: LossParams, self: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        """The negative log-likelihood of the target's classes."""
        ctx.require_rank(self, *ranks)
        return nll_loss_nd(ctx, params, self, target, weight)

    @aten.rule(f"{name}_forward", kind="reduction", outputs=2, example=request)
    def forward(
        ctx: Context, params: LossParams, self: Tensor, target: Tensor, weight: Tensor | None = None
    ) -> list[Tensor]:
        """The negative log-likelihood of the target's classes, followed by their total weight."""
        return [loss(ctx, params, self, target, weight), self.with_shape(())]


_declare_nll_loss("nll_loss", (1, 2), [4, 10], [4])
_declare_nll_loss("nll_loss2d", (4,), [4, 10, 8, 8], [4, 8, 8])


@aten.rule("cross_entropy_loss", kind="reduction", example=CLASSES)
def cross_entropy_loss(
    ctx: Context, params: LossParams, self: Tensor, target: Tensor, weight: Tensor | None = None
) -> Tensor:
    """The cross entropy of logits against classes, or against probabilities of the same shape."""
    if self.shape is None or target.shape is None:
        return reduced(params, self.with_shape(None))
    if self.rank == 1 and target.rank == 1 and dtypes.is_integer(target.dtype):
        ctx.require(ne(self.shape[0], 1), "a target of the input's shape must hold probabilities")
    elif self.rank == target.rank:
        require_category(self.dtype, FLOAT)
        require_category(target.dtype, FLOAT, "a target of the input's rank")
        sizes = ctx.require_shape(target, ctx.dims(self, min_rank=1), "a target of probabilities")
        axis = 1 if len(sizes) > 1 else 0
        ctx.require_shape(weight, (sizes[axis],), "the weight")
        losses = Tensor(sizes, result_dtype(self, target, weight))
        return reduced(params, ops.reduce(ctx, losses, [axis], keep_dims=False))
    return nll_loss_nd(ctx, params, self, target, weight)


@aten.rule("margin_ranking_loss", kind="reduction", example=example([4], [4], [4]))
def margin_ranking_loss(ctx: Context, params: LossParams, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
    """A loss for each pair of elements that is in the wrong order."""
    losses = ops.elementwise(ctx, None, input1, input2, target, dtype=result_dtype)
    return reduced(params, losses.with_dtype(floating(losses.dtype)))


@aten.rule("cosine_embedding_loss", kind="reduction", example=example([4, 8], [4, 8], [4]))
def cosine_embedding_loss(ctx: Context, params: LossParams, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
    """A loss for the angle between each pair of vectors."""
    ctx.require_rank(target, 0, 1, what="the target")
    ctx.require_rank(input1, len(ctx.dims(target)) + 1, what="input1")
    require_one_rank(ctx, input1, input2=input2)
    return reduced(params, ops.elementwise(ctx, None, distances(ctx, input1, input2), target))


class TripletParams(LossParams):
    swap: Flag = False


@aten.rule("triplet_margin_loss", kind="reduction", example=example([4, 8], [4, 8], [4, 8]))
def triplet_margin_loss(
    ctx: Context, params: TripletParams, anchor: Tensor, positive: Tensor, negative: Tensor
) -> Tensor:
    """A loss for each anchor that is not closer to its positive than to its negative."""
    return triplet_loss(ctx, params, anchor, positive, negative, partial(distances, ctx))


def triplet_loss(
    ctx: Context,
    params: TripletParams,
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    distance: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    require_one_rank(ctx, anchor, positive=positive, negative=negative)
    measured = [distance(anchor, positive), distance(anchor, negative)]
    if params.swap:
        measured.append(distance(positive, negative))
    return reduced(params, ops.elementwise(ctx, None, *measured, dtype=result_dtype))


def _samples(ctx: Context, scores: Tensor, target: Tensor) -> shapes.Shape:
    """The batch of a margin loss's scores, which is empty for one sample."""
    require_category(scores.dtype, FLOAT)
    require_dtype(target, ("int64",), "the target")
    ctx.require_rank(scores, 0, 1, 2)
    sizes = ctx.dims(scores)
    if sizes:
        ctx.require(sizes[-1] >= 1, "there must be a class")
    return sizes[:-1]


@aten.rule("multi_margin_loss", kind="reduction", example=CLASSES)
def multi_margin_loss(
    ctx: Context, params: LossParams, self: Tensor, target: Tensor, weight: Tensor | None = None
) -> Tensor:
    """The hinge loss of scores against one class for each sample."""
    samples = ctx.product(_samples(ctx, self, target))
    ctx.require_rank(target, 0, 1, what="the target")
    ctx.merge(samples, ctx.product(ctx.dims(target)), "the target must have a class for each sample")
    ctx.require_shape(weight, (ctx.product(ctx.dims(self)[-1:]),), "the weight")
    return reduced(params, self.with_shape(target.shape))


@aten.rule("multilabel_margin_loss", kind="reduction", example=example([4, 10], typed("int64", 4, 10)))
def multilabel_margin_loss(ctx: Context, params: LossParams, self: Tensor, target: Tensor) -> Tensor:
    """The hinge loss of scores against several classes for each sample."""
    samples = _samples(ctx, self, target)
    if samples:
        ctx.require_shape(target, ctx.dims(self), "the target")
    else:
        ctx.require_rank(target, 0, 1, what="the target")
        ctx.merge(ctx.product(ctx.dims(self)), ctx.product(ctx.dims(target)), "the target must be as long as the input")
    return reduced(params, self.with_shape(samples))


class CtcParams(LossParams):
    blank: Size = 0


def _known_lengths(lengths: Tensor) -> list[Dim]:
    """All of the lengths, or none where data decides one."""
    elements = ops.listed(lengths) or ()
    known = [element for element in elements if isinstance(element, Dim)]
    return known if len(known) == len(elements) else []


def _check_target_lengths(ctx: Context, targets: Tensor, lengths: Sequence[Dim]) -> None:
    if targets.shape is None or not lengths:
        return
    if targets.rank == 1:
        ctx.merge(ctx.sum(lengths), targets.shape[0], "target_lengths must add up to the targets")
        return
    for length in lengths:
        ctx.require(length <= targets.shape[1], "target_lengths must fit the targets", found=length)


SEQUENCES = example([20, 4, 10], typed("int64", 4, 6), typed("int64", 4), typed("int64", 4))


@aten.rule("ctc_loss", kind="reduction", example=SEQUENCES)
def ctc_loss(
    ctx: Context, params: CtcParams, log_probs: Tensor, targets: Tensor, input_lengths: Tensor, target_lengths: Tensor
) -> Tensor:
    """The connectionist temporal classification loss. The targets are padded rows, or joined into one vector."""
    require_category(log_probs.dtype, FLOAT)
    ctx.require_rank(log_probs, 2, 3)
    ctx.require_rank(targets, 1, 2, what="the targets")
    steps, *samples, classes = ctx.dims(log_probs)
    batch = ctx.product(samples)
    ctx.require(steps * batch >= 1, "log_probs can't be empty")
    ctx.require(params.blank < classes, "blank must be one of the classes", found=params.blank)
    for name, lengths in (("input_lengths", input_lengths), ("target_lengths", target_lengths)):
        require_category(lengths.dtype, INTEGER, name)
        if lengths.shape is not None:
            batch = ctx.merge(batch, ctx.product(lengths.shape), f"{name} must have an entry for each sequence")
    for length in _known_lengths(input_lengths):
        ctx.require(length <= steps, "input_lengths must fit the steps", found=length)
    _check_target_lengths(ctx, targets, _known_lengths(target_lengths))
    padded = targets if targets.rank == 2 else None
    losses = ops.ctc_loss(ctx, log_probs.with_shape((steps, batch, classes)), None, padded, None)
    return reduced(params, losses if samples else losses.with_shape(()))


class CtcListParams(CtcParams):
    input_lengths: Sizes
    target_lengths: Sizes


@aten.rule(
    "ctc_loss.IntList",
    kind="reduction",
    example=example([20, 2, 10], typed("int64", 2, 6), input_lengths=[20, 18], target_lengths=[6, 4]),
)
def ctc_loss_of_lists(ctx: Context, params: CtcListParams, log_probs: Tensor, targets: Tensor) -> Tensor:
    """`ctc_loss` with the lengths as parameters."""
    return ctc_loss(ctx, params, log_probs, targets, *_as_tensors(params))


def _as_tensors(params: CtcListParams) -> list[Tensor]:
    return [Tensor((len(lengths),), "int64", lengths) for lengths in (params.input_lengths, params.target_lengths)]


@aten.rule("_ctc_loss.Tensor", kind="reduction", outputs=2, example=SEQUENCES)
def ctc_kernel(
    ctx: Context, params: CtcParams, log_probs: Tensor, targets: Tensor, input_lengths: Tensor, target_lengths: Tensor
) -> list[Tensor]:
    """The CTC loss of each sequence, and the forward variables: for each step, one for each label and blank."""
    steps, _, _ = ctx.dims(log_probs, 3)
    each = params.model_copy(update={"reduction": NONE})
    losses = ctc_loss(ctx, each, log_probs, targets, input_lengths, target_lengths)
    lengths = _known_lengths(target_lengths)
    longest = ctx.maximum(*lengths) if lengths else ctx.fresh(ctx.cause(target_lengths), 0, ctx.dims(targets)[-1])
    return [losses, losses.with_shape((*ctx.dims(losses), steps, 2 * longest + 1))]


@aten.rule("_ctc_loss", kind="reduction", outputs=2, example=ctc_loss_of_lists.example)
def ctc_kernel_of_lists(ctx: Context, params: CtcListParams, log_probs: Tensor, targets: Tensor) -> list[Tensor]:
    """`_ctc_loss.Tensor` with the lengths as parameters."""
    return ctc_kernel(ctx, params, log_probs, targets, *_as_tensors(params))
