"""Sequential as a layer, and as the text that PyTorch prints. The sizes are worked out by hand."""

import pytest

import shapeinfer
from shapeinfer import InvalidInputsError, ShapeInferError, TooLargeError, UnknownTypeError, UnreadableModelError

PRINTED = """Sequential(
  (0): Conv2d(3, 8, kernel_size=(3, 3), stride=(1, 1), padding=same, padding_mode=reflect)
  (1): MaxPool2d(kernel_size=2, stride=2, padding=0, dilation=1, ceil_mode=False)
  (head): Sequential(
    (0): Flatten(start_dim=1, end_dim=-1)
    (1): LazyLinear(in_features=0, out_features=10, bias=True)
  )
)
"""


def test_nested_layers_give_formulas():
    result = shapeinfer.infer("nn.Sequential(Conv2d(3, 16, 3), nn.Sequential(MaxPool2d(2)))", [("N", 3, "H", 10)])
    assert list(map(str, result.shapes[0])) == ["N", "16", "H//2 - 1", "4"]


def test_layers_as_objects():
    layers = [{"type": "Linear", "params": {"in_features": 4, "out_features": 6}}, "GLU()"]
    assert shapeinfer.infer("torch/Sequential", [(2, 4)], {"layers": layers}).shapes == ((2, 3),)
    assert shapeinfer.infer("nn.Sequential()", [(2, 4)]).shapes == ((2, 4),)


def test_an_error_names_the_layer_and_the_number_that_would_work():
    with pytest.raises(ShapeInferError, match="layer 3: Linear: in_features is 400, but the input has 10368"):
        shapeinfer.infer("nn.Sequential(Conv2d(3, 32, 3), MaxPool2d(2), Flatten(), Linear(400, 10))", [(1, 3, 38, 38)])
    with pytest.raises(UnknownTypeError, match="layer 1: unknown type 'Linaer'"):
        shapeinfer.layer("nn.Sequential(ReLU(), Linaer(4, 2))")


def test_only_the_last_layer_may_give_a_tuple():
    assert shapeinfer.infer("nn.Sequential(ReLU(), GRU(4, 6))", [(5, 2, 4)]).shapes == ((5, 2, 6), (1, 2, 6))
    with pytest.raises(InvalidInputsError, match="tuple"):
        shapeinfer.infer("nn.Sequential(GRU(4, 6), ReLU())", [(5, 2, 4)])
    with pytest.raises(UnreadableModelError, match="tuple"):
        shapeinfer.load(b"Sequential(\n  (0): GRU(4, 6)\n  (1): ReLU()\n)")


def test_nesting_is_limited():
    layer = {"type": "Identity"}
    for _ in range(40):
        layer = {"type": "Sequential", "params": {"layers": [layer]}}
    with pytest.raises(TooLargeError):
        shapeinfer.layer("torch/Sequential", layer["params"])


def test_the_default_domain_points_to_pytorch():
    with pytest.raises(UnknownTypeError, match=r"write torch/Conv2d$"):
        shapeinfer.layer("Conv2d(3, 8, 3)")


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n")])
def test_printed_text_is_a_model(encoding, ending):
    result = shapeinfer.load(PRINTED.replace("\n", ending).encode(encoding)).infer((2, 3, 9, 12))
    assert not result.problems
    assert {name: tensor.shape for name, tensor in result.tensors.items()} == {
        "input": (2, 3, 9, 12),
        "0:0": (2, 8, 9, 12),
        "1:0": (2, 8, 4, 6),
        "head.0:0": (2, 192),
        "head.1:0": (2, 10),
    }


def test_a_size_may_be_printed_as_a_torch_size():
    text = b"Sequential(\n  (0): Unflatten(dim=1, unflattened_size=torch.Size([2, 3]))\n)"
    assert shapeinfer.load(text).infer((4, 6))["0"].shape == (4, 2, 3)


def test_an_average_pool_may_hide_its_rounding():
    text = "Sequential(\n  (0): AvgPool1d(kernel_size=(2,), stride=(2,), padding=(0,){})\n)"
    assert [problem.code for problem in shapeinfer.load(text.format("").encode()).infer((1, 5)).problems] == [
        "ambiguous"
    ]
    result = shapeinfer.load(text.format(", ceil_mode=True").encode()).infer((1, 5))
    assert (result["0"].shape, result.problems) == ((1, 3), [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Net(\n  (fc): Linear(in_features=2, out_features=2, bias=True)\n)", "'Net'.*no forward pass.*torch.export"),
        ("Sequential(\n  (0): Block(\n    (act): ReLU()\n  )\n)", "layer '0' is a 'Block'"),
        ("Sequential(\n  (0): ReLU()\n", "ends before"),
        ("Sequential(\n  (0): ReLU()\n  ...\n)", "line 3"),
        ("Sequential(\n  (0): ReLU()\n)\nSequential()", "line 4"),
    ],
)
def test_other_text_is_refused_with_the_cause(text, words):
    with pytest.raises(UnreadableModelError, match=words):
        shapeinfer.load(text.encode())
