import pytest

from shapeinfer import Context, InvalidParamsError, shapes


def test_windows_are_counted_along_each_axis():
    assert shapes.window_counts(Context(), [10, 12], [3, 3], [1, 2], 1, dilations=[2, 1]) == (7, 6)
    assert shapes.window_counts(Context(), [0, 6], [1, 1], 3, same=True, rounding="ceil") == (0, 2)
    with pytest.raises(InvalidParamsError, match="pads_end needs an entry for each axis"):
        shapes.window_counts(Context(), [10, 12], [3, 3], pads_end=[1])
