import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from shapeinfer.dims import evaluate


@st.composite
def layouts(draw):
    shape = draw(st.lists(st.integers(1, 5), max_size=5))
    return shape, draw(st.permutations(range(len(shape)))), tuple(draw(st.integers(0, n - 1)) for n in shape)


@given(layouts())
def test_strides_and_offsets_agree_with_numpy(case):
    shape, order, index = case
    major_to_minor = order[::-1]
    stored = np.arange(np.prod(shape, dtype=int), dtype=np.int32).reshape([shape[axis] for axis in major_to_minor])
    array = stored.transpose(np.argsort(major_to_minor).astype(int))
    layout = shapeinfer.layout(shape, "int32", order)
    assert [4 * stride for stride in layout.strides] == list(array.strides)
    assert (layout.elements, layout.bytes, layout.offset(index)) == (array.size, array.nbytes, array[index])
    sizes = {f"d{axis}": size for axis, size in enumerate(shape)}
    named = shapeinfer.layout(list(sizes), minor_to_major=order)
    assert tuple(evaluate(stride, sizes) for stride in named.strides) == layout.strides


def test_symbolic_strides_and_offset():
    answer = shapeinfer.layout("N,C,H,W", minor_to_major=[1, 3, 2, 0]).to_json(index=[0, "c", 0, 1])
    assert (answer["strides"], answer["offset"]) == (["C*H*W", 1, "C*W", "C"], "C + c")
    assert answer["symbols"]["c"]["min"] == 0
    assert len(answer["conditions"]) == 2  # c < C and 1 < W


@pytest.mark.parametrize(("dtype", "expected"), [("int4", 8), ("u1", 2), ("FP16", 30), ("string", None), (None, None)])
def test_sub_byte_elements_are_packed(dtype, expected):
    assert shapeinfer.layout([3, 5], dtype).bytes == expected


def test_execution_window():
    layout = shapeinfer.layout([10, 5, 3, 2], minor_to_major=[0, 1, 2, 3])
    assert layout.window([4, 2]) == ((0, 12, 4), (0, 6, 2), (0, 3, 1), (0, 2, 1))
    assert layout.window([4, 2, 2, 2], border=[1, 2, 0, 9]) == ((1, 9, 4), (0, 0, 2), (0, 3, 2), (0, 2, 1))
    assert str(shapeinfer.layout(["H", "W"]).window([8])) == "((0, H, 1), (0, 8*((W + 7)//8), 8))"


@pytest.mark.parametrize(
    "call",
    [
        lambda: shapeinfer.layout([2, 3], minor_to_major=[0, 0]),
        lambda: shapeinfer.layout([2, 3], minor_to_major="x"),
        lambda: shapeinfer.layout({"shape": None}),
        lambda: shapeinfer.layout([2, 3]).offset((2, 0)),
        lambda: shapeinfer.layout([2, 3]).offset((0,)),
        lambda: shapeinfer.layout([2, 3]).window([0]),
        lambda: shapeinfer.layout([2, 3]).window([1], border=[1, 1]),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(shapeinfer.ShapeInferError):
        call()
