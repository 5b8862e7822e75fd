"""`shapeinfer.diff` on small graphs, with OLD as a model and as a saved answer."""

import json

import pytest

import shapeinfer


def graph(inputs, *rows, outputs=None):
    """A row is a name, a type, parameters and inputs. Without rows, each input goes through a ReLU."""
    rows = rows or [(f"y{index}", "ReLU", {}, name) for index, name in enumerate(inputs)]
    layers = [{"name": name, "type": type, "params": params, "inputs": reads} for name, type, params, *reads in rows]
    tensors = {name: x if isinstance(x, dict) else {"shape": x, "dtype": "float32"} for name, x in inputs.items()}
    return {"inputs": tensors, "layers": layers} | ({"outputs": outputs} if outputs else {})


def pool(name, source, size, rounding="floor"):
    return name, "Pooling", {"kernel": size, "strides": size, "rounding_type": rounding}, source


def skip(size, height="H"):
    """It needs a height that is a multiple of `size`."""
    up = ("up", "Deconvolution", {"kernel": size, "strides": size, "output": 3}, "down")
    return graph({"x": [1, 3, height, 8]}, pool("down", "x", size), up, ("y", "Concat", {}, "x", "up"))


@pytest.fixture(params=["model", "saved"])
def diff(request):
    def run(old, new, **options):
        if request.param == "saved":
            old = json.dumps(shapeinfer.load(old).infer().to_json()).encode()
        return shapeinfer.diff(old, new, **options)

    return run


def verdicts(answer):
    return [(difference.kind, difference.breaks) for difference in answer.differences]


IMAGE = {"x": [1, 3, "H:4..", 8]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (skip(4), skip(4, "rows")),
        (graph({"x": ["a", "b"]}), graph({"x": ["b", "a"]})),
        (graph(IMAGE, pool("y", "x", 4)), graph(IMAGE, pool("half", "x", 2), pool("y", "half", 2))),
        (skip(4), skip(4, "4*quarter")),
        (skip(4, "4*quarter"), skip(4)),
        (graph({"x": ["h*w"]}), graph({"x": ["h*w"]})),
    ],
)
def test_names_and_spellings_are_no_difference(diff, old, new):
    answer = diff(old, new)
    assert (answer.compatible, answer.differences) == (True, [])


def test_a_stricter_condition_breaks_and_a_looser_one_does_not(diff):
    answer = diff(skip(2), skip(4))
    assert verdicts(answer)[0] == ("refused", True)
    assert answer.differences[0].example.sizes["H"] % 4 == 2
    looser = diff(skip(4), skip(2))
    assert (looser.compatible, set(verdicts(looser))) == (True, {("accepted", False)})


@pytest.mark.parametrize(
    ("old", "new", "shows"),
    [
        ({"x": ["N"]}, {"x": [2]}, lambda x: x != (2,)),
        ({"x": [224]}, {"x": [256]}, lambda x: x == (224,)),
        ({"x": ["N"]}, {"x": ["N:1..100000"]}, lambda x: x[0] > 100000),
        ({"x": ["N"]}, {"x": ["N:2.."]}, lambda x: x == (1,)),
        ({"x": ["N"]}, {"x": ["2*half"]}, lambda x: x[0] % 2),
        ({"x": ["N"], "z": ["M"]}, {"x": ["N"], "z": ["N"]}, lambda x, z: x != z),
    ],
)
def test_a_narrower_declaration_breaks(diff, old, new, shows):
    first = diff(graph(old), graph(new)).differences[0]
    assert (first.kind, first.breaks, first.side) == ("refused", True, "input")
    assert shows(**first.example.inputs)


def test_sizes_that_a_layer_now_ties(diff):
    inputs = {"x": ["N", 2], "z": ["M", 2]}
    old = graph(inputs, ("y", "ReLU", {}, "x"), outputs=["y"])
    new = graph(inputs, ("y", "ReLU", {}, "x"), ("both", "Concat", {}, "x", "z"), outputs=["y"])
    (difference,) = diff(old, new).differences
    assert difference.breaks
    assert difference.example.sizes["N"] != difference.example.sizes["M"]


def test_an_output_that_differs_only_at_some_sizes(diff):
    old, new = graph(IMAGE, pool("y", "x", 4)), graph(IMAGE, pool("y", "x", 4, "ceil"))
    (difference,) = diff(old, new).differences
    assert (difference.kind, difference.breaks, difference.name) == ("size", True, "y:0")
    assert difference.example.sizes["H"] % 4
    assert diff(old, new, sizes={"H": 8}).compatible


X, Z = {"x": ["N"]}, {"x": ["N"], "z": ["N"]}
Y, W = ("y", "ReLU", {}, "x"), ("w", "ReLU", {}, "x")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (graph(X, Y), graph(Z, Y, outputs=["y:0"]), [("added", True)]),
        (graph(Z, Y, outputs=["y:0"]), graph(X, Y), [("removed", True)]),
        (graph(X, Y), graph(X, Y, W), [("added", False)]),
        (graph(X, Y, W), graph(X, Y), [("removed", True)]),
        (graph(X, Y), graph(X, W), [("renamed", True)]),
        (graph(X, Y, W), graph(X, W, Y), [("moved", False)]),
        (graph(X), graph({"image": ["N"]}), [("renamed", True)]),
        (graph(X), graph({"x": ["N", 1]}), [("rank", True)] * 2),
        (graph(X), graph({"x": {"shape": ["N"], "dtype": "float16"}}), [("dtype", True)] * 2),
    ],
)
def test_changed_inputs_and_outputs(diff, old, new, expected):
    answer = diff(old, new)
    assert verdicts(answer) == expected
    assert all(difference.example for difference in answer.differences if difference.breaks)


def test_sizes_go_by_either_name(diff):
    old, new = graph({"x": ["N"]}), graph({"x": ["batch:1..8"]})
    for name in ("N", "batch"):
        assert diff(old, new, sizes={name: 8}).differences == []
        assert diff(old, new, sizes={name: 9}).compatible is False
    with pytest.raises(shapeinfer.InvalidInputsError, match="its sizes are batch, N"):
        diff(old, new, sizes={"M": 1})


def test_a_layer_that_fails_at_every_size(diff):
    broken = graph({"x": [1, 3, 2, 2]}, pool("y", "x", 4))
    working = graph({"x": [1, 3, 2, 2]}, pool("y", "x", 2))
    assert ("refused", True) in verdicts(diff(working, broken))
    assert verdicts(diff(broken, working)) == verdicts(diff(broken, broken)) == [("error", None)]


def test_an_unknown_layer_is_undecided(diff):
    custom = graph(X, Y, ("check", "MyCheck", {"most": 4}, "x"), outputs=["y"])
    assert diff(graph(X, Y, outputs=["y"]), custom).compatible is None
    # The unknown layer may have refused whatever NEW does.
    assert verdicts(diff(custom, graph({"x": ["N:1..4"]}, Y, outputs=["y"]))) == [("refused", None)]


def test_only_its_own_file_vouches_for_a_model_with_an_unknown_layer():
    custom = graph(X, ("y", "MyPool", {"stride": 2}, "x"))
    assert shapeinfer.diff(custom, custom).compatible is True
    assert shapeinfer.diff(shapeinfer.load(custom).infer(), custom).compatible is None


def test_two_models_with_an_unknown_layer_may_differ_in_it(diff):
    old, new = (graph(X, ("y", "MyPool", {"stride": stride}, "x")) for stride in (2, 4))
    assert diff(old, new).compatible is None


def test_many_tensors_that_changed_alike_share_a_line():
    old, new = ({f"x{i}": {"shape": ["N"], "dtype": dtype} for i in range(40)} for dtype in ("float32", "float16"))
    assert str(shapeinfer.diff(graph(old), graph(new))).splitlines() == [
        "Breaks callers:",
        "  inputs x0, x1 and 38 more: the dtype was float32, and is float16",
        "  outputs y0:0, y1:0 and 38 more: the dtype was float32, and is float16",
        "NEW can't take the place of OLD.",
    ]
