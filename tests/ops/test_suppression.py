"""How many boxes non-maximum suppression can keep, by hand arithmetic."""

import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

N = symbol("N")
BOXES, SCORES = Tensor((2, 50, 4)), Tensor((2, 3, 50))


@pytest.mark.parametrize(
    ("arguments", "least", "most"),
    [
        ({}, 0, 300),
        ({"max_per_class": 10}, 0, 60),
        ({"max_per_class": 99, "keeps_best": True}, 6, 300),
        ({"max_per_class": 0, "keeps_best": True}, 0, 0),
        ({"max_per_class": 10, "max_per_image": 25}, 0, 50),
        ({"max_per_image": 2, "keeps_best": True}, 4, 4),
        ({"max_per_class": 10, "padded": True}, 60, 60),
    ],
)
def test_the_bounds_of_the_count(arguments, least, most):
    ctx = Context()
    kept = ops.non_max_suppression(ctx, BOXES, SCORES, **arguments)
    assert (ctx.bounds(kept.shape[0]), kept.shape[1], kept.dtype) == ((least, most), 3, "int64")


def test_a_count_that_the_data_cannot_change_is_a_formula():
    boxes, scores = Tensor((N, 50, 5)), Tensor((N, 3, 50))
    kept = ops.non_max_suppression(Context(), boxes, scores, max_per_class=1, keeps_best=True, coordinates=5)
    assert kept.shape == (3 * N, 3)


def test_one_list_of_boxes():
    ctx = Context()
    (count,) = ops.non_max_suppression(ctx, Tensor((50, 4)), Tensor((50,)), keeps_best=True, batched=False).shape
    assert ctx.bounds(count) == (1, 50)


def test_the_scores_make_up_for_boxes_of_unknown_rank():
    assert ops.non_max_suppression(Context(), Tensor(None), SCORES, padded=True).shape == (300, 3)


def test_each_box_needs_a_score():
    with pytest.raises(ShapeMismatchError):
        ops.non_max_suppression(Context(), BOXES, Tensor((2, 3, 49)))
