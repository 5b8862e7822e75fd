"""Pooling over regions, against hand arithmetic."""

import pytest

from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol

R = symbol("R")
FEATURES = Tensor((1, 8, 14, 20), "float16")


@pytest.mark.parametrize(
    ("rois", "arguments", "expected"),
    [
        ((R, 4), {}, (R, 8, 6, 7)),
        ((R, 4), {"batch_indices": Tensor((5,))}, (5, 8, 6, 7)),
        ((R, 5), {"columns": 5, "layout": "NHWC"}, (R, 6, 7, 20)),
        ((R, 9), {"columns": None, "channels": 2}, (R, 2, 6, 7)),
        ((R, 1, 1, 5), {"check_shapes": False, "layout": "N...C"}, (R, 6, 7, 20)),
        (None, {"batch_indices": Tensor((5,))}, (5, 8, 6, 7)),
    ],
)
def test_roi_pool(rois, arguments, expected):
    assert ops.roi_pool(Context(), FEATURES, Tensor(rois), (6, 7), **arguments) == Tensor(expected, "float16")


@pytest.mark.parametrize("check", [True, False])
def test_unknown_ranks_keep_the_output_size(check):
    assert ops.roi_pool(Context(), Tensor(None), Tensor(None), (6, 7), check_shapes=check).shape[2:] == (6, 7)


def test_wrong_regions():
    with pytest.raises(ShapeMismatchError):
        ops.roi_pool(Context(), FEATURES, Tensor((3, 5)), (6, 7))
    with pytest.raises(ShapeMismatchError):
        ops.roi_pool(Context(), FEATURES, Tensor((3, 4)), (6, 7), batch_indices=Tensor((2,)))
    with pytest.raises(InvalidInputsError):
        ops.roi_pool(Context(), FEATURES, Tensor((3, 4)), (5, 6, 7))
    with pytest.raises(InvalidInputsError):
        ops.roi_pool(Context(), Tensor((8,)), Tensor((3, 4)), (6, 7), check_shapes=False)
