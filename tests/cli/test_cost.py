"""`shapeinfer cost`, and `shapeinfer layer --cost`."""

import pytest

from harness import ROOT, SHARED, cli, needs_shared

ROWS = {"x": {"shape": ["N", 10], "dtype": "float32"}}


@pytest.fixture
def stack(graph_file):
    """Forty equal blocks, and a head."""
    names = ["x", *[f"blocks.{index}/fc/product" for index in range(40)]]
    blocks = [(name, "FullyConnected", [names[index]], {"out-size": 10}) for index, name in enumerate(names[1:])]
    return graph_file(ROWS, *blocks, ("head", "FullyConnected", [names[-1]], {"out-size": 100}))


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_equal_modules_share_a_row(stack):
    status, out, _ = cli("cost", stack, "--size", "N=1")
    assert status == 0
    assert words(out)[:8] == [
        "module output shape parameters MACs share",
        "blocks [1, 10] 4,400 4,000 80.0%",
        "0 to 39 [1, 10] 4,400 4,000 80.0%",
        "fc [1, 10] 4,400 4,000 80.0%",
        "head [1, 100] 1,100 1,000 20.0%",
        "",
        "multiply-accumulates 5,000",
        "parameters 5,500",
    ]
    assert "A runtime's footprint differs" in out


def test_formulas_stand_beside_an_example(stack):
    lines = words(cli("cost", stack, "--depth", "1").out)
    assert lines[1:3] == ["blocks [N, 10] 4,400 8,000 80.0%", "head [N, 100] 1,100 2,000 20.0%"]
    assert "multiply-accumulates 10,000 5000*N" in lines
    assert "Numbers are for an example, --size N=2." in lines


def test_a_module_that_is_the_whole_model_has_no_row(graph_file):
    layers = [(f"net/{name}/product", "FullyConnected", ["x"], {"out-size": 1}) for name in ("left", "right")]
    file = graph_file(ROWS, *layers)
    assert [line.split()[0] for line in cli("cost", file).out.splitlines()[1:3]] == ["left", "right"]
    assert cli("cost", file, "--depth", "1").out.splitlines()[1].startswith("net ")


def test_of_many_modules_the_dearest_are_shown(graph_file):
    file = graph_file(ROWS, *[(f"fc{size}", "FullyConnected", ["x"], {"out-size": size}) for size in range(1, 31)])
    out = cli("cost", file).out
    assert "fc13 " in out
    assert "fc12 " not in out
    assert "12 smaller modules aren't shown: --depth 1 lists all." in out
    assert "fc12 " in cli("cost", file, "--depth", "1").out


def test_the_largest_size_comes_last(stack):
    status, out, _ = cli("cost", stack, "--largest", "N", "--max-macs", "1M")
    assert (status, out.splitlines()[-1]) == (0, "The largest N within the budget is 200.")
    assert "multiply-accumulates 1,000,000 5000*N" in words(out)
    assert cli("cost", stack, "--largest", "N", "--max-macs", "1k").status == 1
    assert cli("cost", stack, "--largest", "N", "--max-macs", "lots").status == 2


def test_an_incomplete_figure_says_so(graph_file):
    file = graph_file(ROWS, ("fc\x1b[2J", "FullyConnected", ["x"], {"out-size": 3}), ("odd", "Mystery", ["x"]))
    status, out, _ = cli("cost", file, "--size", "N=1")
    assert status == 0
    assert "multiply-accumulates at least 30" in words(out)
    assert "\x1b" not in out
    assert cli("cost", file, "--strict").status == 1


def test_a_model_that_fails_shows_no_figure(graph_file):
    status, out, _ = cli("cost", graph_file({"a": [1, 3], "b": [2, 4]}, ("join", "Concat", ["a", "b"])))
    assert status == 1
    assert out.startswith("problems\n  error: join")


def test_a_file_without_weights_says_why_it_has_no_parameters():
    assert "stores no weights" in cli("cost", ROOT / "examples" / "unet.onnx").out
    assert "stores no weights" not in cli("cost", ROOT / "examples" / "unet.json").out


def test_one_layer():
    assert words(cli("layer", "nn.Linear(4, 3)", "N,4", "--cost").out) == ["[N, 3]", "", "macs 12*N", "parameters 15"]


@needs_shared("onnx")
@pytest.mark.parametrize("name", ["llama_kv", "resnet50", "vit"])
def test_real_models_fit_a_screen(name):
    lines = cli("cost", SHARED / "cases" / "onnx" / f"{name}.onnx").out.splitlines()
    assert 15 <= len(lines) <= 33
    assert max(map(len, lines)) <= 110
