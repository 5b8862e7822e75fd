import pytest

from shapeinfer import InvalidInputsError

NAME = "tower/images:1"


@pytest.fixture(scope="module")
def model(network):
    return network({NAME: {"shape": ["N", 3, 8, 8], "dtype": "float16"}}, ("y", "ReLU", [NAME]))


class Size(tuple):
    """Like torch.Size."""


@pytest.mark.parametrize(
    "written",
    ["1x3x224x224", "1,3,224,224", "[1, 3, 224, 224]", "(1,3,224,224)", " 1 3 224 224 ", "torch.Size([1, 3, 224, 224])",
     ["1", 3, "224", 224.0], Size((1, 3, 224, 224)), {"shape": [1, 3, 224, 224]}],
    ids=str,
)  # fmt: skip
def test_spellings_of_a_shape(model, written):
    for inputs in ({NAME: written}, written):
        assert model.infer(inputs)["y"][:2] == ((1, 3, 224, 224), "float16")


@pytest.mark.parametrize("written", ["(1,3,?,?)", "1x3x?x?", [1, 3, None, -1]], ids=str)
def test_unknown_sizes_get_names_of_their_own(model, written):
    result = model.infer(written)
    *known, height, width = result["y"].to_json()["shape"]
    assert known == [1, 3] and height != width and set(result.symbols) == {height, width}


def test_numpy_integers(model):
    numpy = pytest.importorskip("numpy")
    for written in (numpy.array([1, 3, 4, 5]), [numpy.int64(1), numpy.uint8(3), 4, 5], numpy.zeros((1, 3, 4, 5))):
        shape = model.infer({NAME: written})["y"].shape
        assert shape == (1, 3, 4, 5) and set(map(type, shape)) == {int}


def test_a_wrong_name_lists_the_right_ones(network):
    model = network({"image": [1], "mask": [1]})
    with pytest.raises(InvalidInputsError, match="its inputs are 'image', 'mask'; did you mean 'image'"):
        model.infer({"imgae": [2]})
    with pytest.raises(InvalidInputsError, match="say which input is meant"):
        model.infer([2])


def test_an_override_leaves_the_model_as_it_was(model):
    model.infer((5, 5))
    assert model.infer()["y"].to_json()["shape"] == ["N", 3, 8, 8]
