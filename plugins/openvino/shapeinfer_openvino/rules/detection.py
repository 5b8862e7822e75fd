"""Proposals, and the decoding of detections."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Flag, Int, Ints, Size, invalid_param
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import IndexType


class Detections(Params):
    keep_top_k: Ints
    top_k: Int = -1
    num_classes: Int = -1
    share_location: Flag = True
    normalized: Flag = False
    variance_encoded_in_target: Flag = False

    ignored = (
        "background_label_id", "clip_after_nms", "clip_before_nms", "code_type", "confidence_threshold",
        "decrease_label_id", "eta", "input_height", "input_width", "nms_threshold", "objectness_score",
    )  # fmt: skip


class Proposing(Params):
    post_nms_topn: Size

    ignored = (
        "base_size", "box_coordinate_scale", "box_size_scale", "clip_after_nms", "clip_before_nms", "feat_stride",
        "framework", "min_size", "nms_thresh", "normalize", "pre_nms_topn", "ratio", "scale",
    )  # fmt: skip


class Generating(Params):
    post_nms_count: Size
    roi_num_type: IndexType = "int64"


class Refining(Params):
    num_classes: Size
    max_detections_per_image: Size

    ignored = (
        "class_agnostic_box_regression", "deltas_weights", "max_delta_log_wh", "nms_threshold", "post_nms_count",
        "score_threshold",
    )  # fmt: skip


class Regions(Params):
    coords: Size
    classes: Size
    do_softmax: Flag = True
    mask: Ints = ()
    axis: Int = 1
    end_axis: Int = 3

    ignored = ("anchors", "num")


@openvino.rule(
    "DetectionOutput",
    since=1,
    kind="detection",
    example=example(
        [2, 40], [2, 30], [1, 2, 40], keep_top_k=[200], top_k=400, num_classes=3, normalized=True, share_location=True
    ),
)
def detection_output(
    ctx: Context,
    params: Detections,
    boxes: Tensor,
    scores: Tensor,
    priors: Tensor,
    refining_scores: Tensor | None = None,
    refining_boxes: Tensor | None = None,
) -> Tensor:
    """Decode boxes against their priors, and keep the best; there is a row for the most that can be kept."""
    if (refining_scores is None) != (refining_boxes is None):
        raise InvalidInputsError("wrong number of inputs: expected 3 or 5, found 4", expected="3 or 5", found=4)
    if not params.keep_top_k:
        raise invalid_param("keep_top_k", "a number", [])
    size = ctx.match(
        boxes=(boxes, "batch coordinates"),
        scores=(scores, "batch scores"),
        priors=(priors, f"copies {1 if params.variance_encoded_in_target else 2} length"),
        refining_scores=(refining_scores, "batch objectness"),
        refining_boxes=(refining_boxes, "batch coordinates"),
    )
    shapes.broadcast_to(ctx, (size["copies"],), (size["batch"],), "the priors' batch")
    count = ctx.exact_div(size["length"], 4 if params.normalized else 5, "length of the priors")
    classes: Dim = params.num_classes
    if params.num_classes < 1 or (ctx.version or 0) >= 8:
        classes = ctx.exact_div(size["scores"], count, "number of scores")
    ctx.merge(count * classes, size["scores"], "each prior needs a score for each class")
    boxes_per_prior = 1 if params.share_location else classes
    ctx.merge(4 * count * boxes_per_prior, size["coordinates"], "each prior needs its box")
    if refining_scores is not None:
        ctx.merge(2 * count, size["objectness"], "each prior needs two refining scores")
    shape = shapes.detections(size["batch"], _most_detections(params, classes, count))
    return Tensor(shape, ops.same_dtype(boxes, scores, refining_scores, refining_boxes))


def _most_detections(params: Detections, classes: Dim, priors: Dim) -> Dim:
    """How many detections one image can have."""
    keep = params.keep_top_k[0]
    if keep > 0:
        return keep
    if keep == -1 and params.top_k > 0:
        return classes * params.top_k
    return classes * priors


def _check_image_info(ctx: Context, entries: Dim, what: str) -> None:
    fits = eq(entries, 3) | eq(entries, 4)
    ctx.require(fits, f"{what} must hold a height, a width and 1 or 2 scales", found=entries)


_PROPOSAL = [2, 18, 14, 20], [2, 36, 14, 20], [3]


@openvino.rule("Proposal", since=4, kind="detection", example=example(*_PROPOSAL, post_nms_topn=100), outputs=2)
def proposal(ctx: Context, params: Proposing, scores: Tensor, deltas: Tensor, image_shape: Tensor) -> list[Tensor]:
    """The best regions of each image, and their scores."""
    size = ctx.match(
        scores=(scores, "batch scores height width"),
        deltas=(deltas, "batch deltas height width"),
        image_shape=(image_shape, "entries"),
    )
    ctx.merge(2 * size["scores"], size["deltas"], "each anchor needs 2 scores and 4 deltas")
    _check_image_info(ctx, size["entries"], "the image shape")
    return [scores.with_shape(shape) for shape in shapes.proposals(size["batch"], params.post_nms_topn)]


@openvino.rule("Proposal", since=1, kind="detection", example=example(*_PROPOSAL, post_nms_topn=100))
def proposal_1(ctx: Context, params: Proposing, scores: Tensor, deltas: Tensor, image_shape: Tensor) -> list[Tensor]:
    """The best regions of each image."""
    return proposal(ctx, params, scores, deltas, image_shape)[:1]


@openvino.rule(
    "GenerateProposals",
    since=9,
    kind="detection",
    example=example(
        [2, 3],
        [14, 20, 5, 4],
        [2, 20, 14, 20],
        [2, 5, 14, 20],
        pre_nms_count=1000,
        post_nms_count=100,
        roi_num_type="i32",
    ),
    outputs=3,
    ignored=["min_size", "nms_eta", "nms_threshold", "normalized", "pre_nms_count"],
)
def generate_proposals(
    ctx: Context, params: Generating, image_info: Tensor, anchors: Tensor, deltas: Tensor, scores: Tensor
) -> list[Tensor]:
    """The best regions of all images, their scores, and how many each image has."""
    size = ctx.match(
        image_info=(image_info, "batch entries"),
        anchors=(anchors, "height width anchors 4"),
        deltas=(deltas, "batch coordinates height width"),
        scores=(scores, "batch anchors height width"),
    )
    _check_image_info(ctx, size["entries"], "the image info")
    ctx.merge(4 * size["anchors"], size["coordinates"], "each anchor needs 4 deltas")
    count = ctx.fresh("data", 0, size["batch"] * params.post_nms_count)
    return [
        image_info.with_shape((count, 4)),
        image_info.with_shape((count,)),
        Tensor((size["batch"],), params.roi_num_type),
    ]


@openvino.rule(
    "ExperimentalDetectronGenerateProposalsSingleImage",
    since=6,
    kind="detection",
    example=example([3], [840, 4], [12, 14, 20], [3, 14, 20], pre_nms_count=1000, post_nms_count=100),
    outputs=2,
    ignored=["min_size", "nms_threshold", "pre_nms_count"],
)
def generate_proposals_single_image(
    ctx: Context, params: Generating, image_info: Tensor, anchors: Tensor, deltas: Tensor, scores: Tensor
) -> list[Tensor]:
    """The best regions of one image, and their scores."""
    ctx.match(
        image_info=(image_info, "3"),
        anchors=(anchors, "_ 4"),
        deltas=(deltas, "_ height width"),
        scores=(scores, "_ height width"),
    )
    return [image_info.with_shape((params.post_nms_count, 4)), image_info.with_shape((params.post_nms_count,))]


@openvino.rule(
    "ExperimentalDetectronDetectionOutput",
    since=6,
    kind="detection",
    example=example([50, 4], [50, 20], [50, 5], [1, 3], num_classes=5, max_detections_per_image=100),
    outputs=3,
)
def detectron_detection_output(
    ctx: Context, params: Refining, rois: Tensor, deltas: Tensor, scores: Tensor, image_info: Tensor
) -> list[Tensor]:
    """The boxes, classes and scores of the best refined regions."""
    ctx.match(
        rois=(rois, "regions 4"),
        deltas=(deltas, f"regions {4 * params.num_classes}"),
        scores=(scores, f"regions {params.num_classes}"),
        image_info=(image_info, "1 3"),
    )
    count = params.max_detections_per_image
    return [rois.with_shape((count, 4)), Tensor((count,), "int32"), rois.with_shape((count,))]


@openvino.rule(
    "RegionYolo",
    since=1,
    kind="detection",
    example=example([1, 75, 13, 13], coords=4, classes=20, num=9, mask=[0, 1, 2], do_softmax=False, axis=1, end_axis=3),
)
def region_yolo(ctx: Context, params: Regions, x: Tensor) -> Tensor:
    """YOLO's activations for each anchor; with do_softmax, axes are merged."""
    dims = ctx.dims(x, 4)
    if params.do_softmax:
        return ops.flatten(ctx, x.with_shape(dims), params.axis, params.end_axis)
    return x.with_shape(
        shapes.yolo_regions(dims, anchors=len(params.mask), classes=params.classes, coords=params.coords)
    )
