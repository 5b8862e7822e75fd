import pytest

import shapeinfer


def steps(trace):
    return [(step.layer, str(step.size)) for step in trace.steps]


def test_only_the_layers_that_changed_a_size_are_shown(unet):
    batch, channels, height, _ = unet.explain("up2", (1, 3, 32, 32)).dims
    assert steps(batch) == [("x", "1")]
    assert steps(channels) == [("up2", "3")]
    assert steps(height) == [("x", "32"), ("down1", "16"), ("down2", "8"), ("up2", "16")]
    assert [step.note for step in height.steps[1:]] == ["x -> x//2", "x -> x//2", "x -> 2*x"]


def test_a_size_is_followed_through_values(network):
    model = network(
        {"x": ["N", "S", 8], "like": ["S", "N", 8]},
        ("shape", "Shape", {}, "like"),
        ("y", "Reshape", {}, "x", "shape"),
    )
    (origin,) = model.explain("y").dims[0].steps
    assert (origin.layer, origin.axis) == ("like", 0)


def test_a_mismatch_shows_both_sides_from_where_they_parted(unet):
    explanation = unet.explain("skip1", (1, 3, 10, 8))
    mismatch = explanation.mismatch
    assert (explanation.shape, mismatch.layer, mismatch.parted_at.tensor) == (None, "skip2", "act:0")
    assert [steps(side) for side in mismatch.sides] == [[], [("down2", "2"), ("up2", "4")]]
    assert str(explanation).endswith("height 10 doesn't fit; 8 and 12 do")


@pytest.mark.parametrize("inputs", [None, {"x": (4, 8, 2, 2), "w": (32, 5)}])
@pytest.mark.parametrize("target", [[1, 32], [1, -1]])
def test_a_hard_coded_batch_is_named_with_the_target_that_frees_it(network, target, inputs):
    model = network(
        {"x": ["N", 8, 2, 2], "w": [32, 5]},
        ("flat", "Reshape", {"dim": target}, "x"),
        ("y", "Gemm", {}, "flat", "w"),
    )
    (pin,) = model.explain("y", inputs).pins
    assert (pin.layer, pin.condition, pin.freeing_target) == ("flat", "N == 1", (-1, 32))


def test_names_stay_on_their_line(network):
    model = network({"x": [4]}, ("a\nb\x1b", "Tile", {"axis": 0, "tiles": 2}, "x"))
    assert "a\\nb\\x1b" in str(model.explain("a\nb\x1b"))


def test_a_misspelt_tensor_gets_a_suggestion(unet):
    with pytest.raises(shapeinfer.InvalidRequestError, match="did you mean 'skip1'"):
        unet.explain("skipp1")
