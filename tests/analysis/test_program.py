import numpy as np
import pytest

import shapeinfer


def test_any_tensor_at_any_size(unet):
    result = unet.compile()({"N": 2, "height": 32, "width": 48})
    assert result["skip1"].shape == (2, 6, 32, 48)
    assert result["down2:0"] == shapeinfer.Tensor((2, 3, 8, 12), "float32")
    assert result.to_json() == unet.infer((2, 3, 32, 48)).to_json()
    assert result.summary() == unet.infer((2, 3, 32, 48)).summary()


def test_it_does_not_walk_the_graph(unet, monkeypatch):
    program = unet.compile()
    monkeypatch.setattr("shapeinfer.graph.walk.Walk.run", None)
    assert program({"N": np.int64(1), "height": 8, "width": 4}).outputs["skip1:0"].shape == (1, 6, 8, 4)


def test_a_size_that_does_not_fit_raises_with_the_layer_and_the_nearest_sizes(unet):
    with pytest.raises(shapeinfer.ShapeMismatchError) as caught:
        unet.compile()({"N": 1, "height": 10, "width": 8})
    assert caught.value.layer == "skip2"
    assert "height 4, but input 0 has 5" in caught.value.message
    assert "height 10 doesn't fit; 8 and 12 do" in caught.value.message


def test_a_size_of_0_is_beyond_the_formulas_and_still_right(network):
    model = network({"a": ["P"], "b": ["Q"]}, ("sum", "Add", {}, "a", "b"))
    assert model.compile()({"P": 0, "Q": 1})["sum"].shape == (0,)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({"N": 1, "height": 8}, "expected a size for width too"),
        ({"N": 1, "height": 8, "widht": 8}, "did you mean 'width'"),
        ({"N": 1.5, "height": 8, "width": 8}, "expected a whole number"),
        ({"N": -1, "height": 8, "width": 8}, "expected a whole number"),
        ((1, 8, 8), "expected a size for each name"),
    ],
)
def test_wrong_sizes_are_refused(unet, sizes, message):
    with pytest.raises(shapeinfer.InvalidInputsError, match=message):
        unet.compile()(sizes)
