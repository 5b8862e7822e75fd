import pytest

from shapeinfer import InvalidParamsError
from shapeinfer.shapes.axis_layout import axis_layout


@pytest.mark.parametrize(
    ("layout", "shape", "by_role"),
    [
        ("NCHW", (2, 3, 5, 7), (2, 3, (5, 7))),
        ("NHWC", (2, 5, 7, 3), (2, 3, (5, 7))),
        ("CWHN", (3, 7, 5, 2), (2, 3, (5, 7))),
        ("HWIO", (5, 7, 3, 2), (2, 3, (5, 7))),
        ("NC...", (2, 3), (2, 3, ())),
        ("N...C", (2, 4, 5, 7, 3), (2, 3, (4, 5, 7))),
        ("...IO", (5, 3, 2), (2, 3, (5,))),
        ("C...", (3, 5, 7), (1, 3, (5, 7))),
    ],
)
def test_a_shape_splits_by_role_and_joins_again(layout, shape, by_role):
    assert axis_layout(layout).split(shape) == by_role
    assert axis_layout(layout).join(*by_role) == shape


@pytest.mark.parametrize("layout", ["", "NHW", "NCHH", "NC...W", "N...C...", "N C"])
def test_a_wrong_layout_is_refused(layout):
    with pytest.raises(InvalidParamsError, match="a layout such as"):
        axis_layout(layout)
