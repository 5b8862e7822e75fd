"""Patches, beside NumPy and hand arithmetic."""

import numpy as np
import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import symbol
from shapeinfer.ops import Window

N, H = symbol("N"), symbol("H")
UNKNOWN = Tensor(None, "float32")


def tensor(*shape):
    return Tensor(shape, "float32")


def test_patches_are_stacked_along_the_channels():
    assert ops.extract_patches(Context(), tensor(N, 3, H, 9), [2, 3], Window([2, 3])) == tensor(N, 18, H // 2, 3)
    assert ops.extract_patches(Context(), tensor(1, 8, 9, 3), 2, Window(2, "same"), layout="NHWC") == tensor(
        1, 4, 5, 12
    )
    assert ops.extract_patches(Context(), tensor(1, 3, 2), 4, Window(), too_small="empty") == tensor(1, 12, 0)
    assert ops.extract_patches(Context(), UNKNOWN, 2, Window()) == UNKNOWN


@pytest.mark.parametrize(
    ("columns", "layout", "image"),
    [
        ((N, 12, 20), "NC...", (N, 3, 5, 6)),
        ((N, 12, 20), "NHWC", (N, 5, 6, 3)),
        ((12, 20), "NCHW", (3, 5, 6)),
        ((12, 20), "N...C", (5, 6, 3)),
    ],
)
def test_columns_go_back_into_an_image(columns, layout, image):
    assert ops.col2im(Context(), tensor(*columns), [5, 6], [2, 2], Window(), layout=layout) == tensor(*image)


@pytest.mark.parametrize(("columns", "message"), [((1, 12, 21), "one column"), ((1, 13, 20), "a multiple of 4")])
def test_columns_must_fit_the_windows(columns, message):
    with pytest.raises(ShapeMismatchError, match=message):
        ops.col2im(Context(), tensor(*columns), [5, 6], [2, 2], Window())


def test_an_image_of_unknown_sizes_keeps_its_rank_and_channels():
    image = ops.col2im(Context(), tensor(1, 12, 20), Tensor((2,), "int64"), [2, 2], Window())
    assert (image.rank, image.shape[:2]) == (4, (1, 3))
    assert ops.col2im(Context(), UNKNOWN, [5, 6], [2, 2], Window()) == UNKNOWN


@pytest.mark.parametrize(("axis", "size", "step"), [(1, 4, 2), (-2, 10, 3), (1, 1, 4)])
def test_unfolding_is_numpys_sliding_window(axis, size, step):
    windows = np.lib.stride_tricks.sliding_window_view(np.zeros((2, 10, 3)), size, axis)[:, ::step]
    assert ops.unfold(Context(), tensor(2, 10, 3), axis, size, step).shape == windows.shape
    assert ops.unfold(Context(), UNKNOWN, axis, size, step) == UNKNOWN
