import json
import math
from pathlib import Path

import pytest

import shapeinfer
from shapeinfer import InvalidRequestError, TooLargeError, UnknownFormatError, UnreadableModelError, builtin_registry
from shapeinfer.formats.json_graph import read_body

VERSION_1 = Path(__file__).parent / "fixtures/graph-v1.json"
RELU = {"name": "a", "type": "ReLU", "inputs": ["x"]}


def graph(*layers, **more):
    return {"inputs": {"x": [1, 3, 8, 8]}, "layers": list(layers), **more}


def test_a_version_1_graph_opens(load):
    answer = load(VERSION_1).infer().to_json()
    assert answer["format"] == "json"
    assert list(answer["inputs"]) == ["image", "bias"]
    assert answer["outputs"] == {
        "pairs": {"shape": ["N", 2, 34], "dtype": "float32"},
        "column:0": {"shape": ["N", 700, 1], "dtype": "float32"},
    }
    assert answer["problems"] == answer["conditions"] == []


def test_the_example_u_net_needs_multiples_of_16(load):
    model = load(Path(__file__).parents[2] / "examples/unet.json")
    assert [condition.expr for condition in model.infer().conditions] == ["H % 16 == 0", "W % 16 == 0"]
    assert model.infer((2, 3, 32, 48))["mask"].shape == (2, 2, 32, 48)
    assert not model.infer((2, 3, 40, 48)).ok


def test_a_later_version_is_refused_before_its_keys_are_judged(load):
    with pytest.raises(UnreadableModelError, match="version 2, but this shapeinfer reads only version 1"):
        load({"version": 2, "inputs": {}, "nodes": []})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["no mark", "mark"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_saved_forms_give_the_same_result(load, encoding, mark, newline):
    name = "слой // /* 层"
    text = json.dumps(graph(RELU | {"name": name}), indent=1, ensure_ascii=False)
    text = f"/* {'long ' * 2000} */\n// note\n{text} // end".replace("\n", newline)
    assert load((mark + text).encode(encoding)).infer()[name].shape == (1, 3, 8, 8)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"inputs": {}, "layer": []}, "unknown key 'layer'; did you mean 'layers'"),
        ({"name": "net", "layers": []}, "unknown key 'name'; expected version, inputs"),
        ({"inputs": {}}, "has no 'layers'"),
        (graph(version=1.5), "'version': expected a whole number"),
        (graph(RELU | {"parms": {}}), "layer 'a': unknown key 'parms'; did you mean 'params'"),
        (graph({"type": "ReLU"}), r"layers\[0\], 'name': expected a name, found none"),
        (graph({"name": "a"}), "'type': expected a name"),
        (graph(RELU | {"name": "\ud800"}), "surrogate pair in string is invalid"),
        (b'{"inputs": {"x": [,]}, "layers": []}', "no valid JSON"),
        (graph(RELU | {"inputs": [3]}), "'inputs': expected a name, found 3"),
        (graph(RELU | {"inputs": [""]}), "'inputs': expected a name"),
        (graph(RELU | {"params": []}), "'params': expected an object"),
        (graph(RELU | {"num_outputs": True}), "expected a whole number"),
        (graph(RELU, RELU), "two layers or inputs are named 'a'"),
        (graph(RELU | {"name": "x"}), "two layers or inputs are named 'x'"),
        (graph(RELU, outputs=["b"]), "an output is 'b', which nothing produces"),
        (graph({"name": "c", "type": "Const"}), "expected one tensor"),
        (graph({"name": "c", "type": "Const", "inputs": [["N"]]}), "a constant holds only numbers"),
        (graph(RELU | {"inputs": [{"shape": [3], "value": [1]}]}), "layer 'a'"),
        ({"inputs": {"x": [1.5]}, "layers": []}, "input 'x': expected a size"),
        (b'{"inputs": {"x": [1], "x": [2]}, "layers": []}', "the key 'x' stands twice"),
        (b'/* a\nb */ {"layers": [}', "no valid JSON in line 2: .*Invalid value"),
        (b'// a\r{"inputs": {}\r"layers": []\r}\r', "in line 3: .*Missing a comma"),
        (b'{ // a\n"inputs": {"x": [1}', "in line 2"),
        (b'/* a */ {"input": {}}', "did you mean 'inputs'"),
        (b'{"layers": []}\n/* a', r"in line 2, after a /\* that is never closed"),
        (graph(RELU | {"inputs": [{"shap": [3]}]}), "layer 'a': unknown key 'shap'; did you mean 'shape'"),
        (b'{"layers": ["\xe9"]}', "no valid utf-8 text"),
        (b'{"layers": ' + b"[" * 200_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_graph_says_what_is_wrong(load, document, message):
    with pytest.raises(UnreadableModelError, match=message):
        load(document)


def test_a_slip_in_a_parameter_is_an_error_of_its_layer_alone(load):
    pool = {"name": "p", "type": "Pooling", "params": {"kernel": 2, "stides": 2}, "inputs": ["x"]}
    result = load(graph(pool, RELU)).infer()
    assert [(p.severity, p.code, p.layer) for p in result.problems] == [("error", "invalid_params", "p")]
    assert "'strides'" in result.problems[0].message
    assert result["a"].shape == result["x:0"].shape == (1, 3, 8, 8)


def test_other_json_is_left_to_other_formats(load):
    with pytest.raises(UnknownFormatError, match="no JSON graph"):
        load({"architectures": ["BertModel"], "hidden_size": 768})
    with pytest.raises(UnknownFormatError, match="a Keras model as JSON"):
        load({"class_name": "Sequential", "config": {"layers": []}})


def test_limits(load, limits):
    with pytest.raises(TooLargeError, match="MAX_DIGITS"):
        load(b'{"inputs": {"x": [' + b"9" * 5000 + b']}, "layers": []}')
    with pytest.raises(TooLargeError, match="MAX_TENSORS_PER_LAYER"):
        load(graph(RELU | {"num_outputs": 10**12}))
    limits(max_layers=1)
    assert load(graph(RELU)).infer().ok
    with pytest.raises(TooLargeError, match="MAX_LAYERS"):
        load(graph(RELU, RELU | {"name": "b"}))


def test_a_graph_has_no_place_for_shapes(load):
    model = load(graph(RELU))
    with pytest.raises(InvalidRequestError, match="no place"):
        model.annotate(model.infer())


def test_a_body_lists_its_outputs_and_reads_only_its_own_tensors():
    registry = builtin_registry()
    body = read_body({"inputs": ["x"], "layers": [RELU], "outputs": ["a"]}, registry)
    assert (body.input_names, body.output_names) == (("x",), ("a",))
    with pytest.raises(UnreadableModelError, match="reads 'x', which nothing produces"):
        read_body({"inputs": ["y"], "layers": [RELU], "outputs": ["a"]}, registry)
    with pytest.raises(UnreadableModelError, match="no 'outputs'"):
        read_body({"layers": []}, registry)


def test_hand_typed_forms_are_taken(load):
    text = r"""{"version": "1", "inputs": {"\ud83d\ude00 \\ud800 ,]": [2, 3,],}, "layers": [
        {"name": "a", "type": " ReLU ", "num_outputs": 1.0, "inputs": ["😀 \\ud800 ,]"]}, // the last
    ]}"""
    result = load(text.encode()).infer()
    assert (list(result.inputs), result["a"].shape, result.problems) == (["😀 \\ud800 ,]"], (2, 3), [])


def test_nan_and_infinity_are_numbers(load):
    constant = {"name": "c", "type": "Const", "inputs": [{"value": [math.nan, -math.inf], "dtype": "float32"}]}
    first, second = load(graph(constant)).infer()["c"].value
    assert math.isnan(first)
    assert second == -math.inf


def test_infinity_as_strict_json_spells_it():
    graph = (
        b'{"inputs": {"x": [2]}, "layers": [{"name": "y", "type": "Clamp", "params": {"max": 1e999}, "inputs": ["x"]}]}'
    )
    assert shapeinfer.load(graph).infer()["y"].shape == (2,)


def test_huge_exponents_beside_comments_and_trailing_commas(load):
    text = b"""{ // a lone " in a comment
        "layers": [{"name": "a, 1e999, \\" 1e999", "type": "Const", /* and " another */
            "inputs": [{"dtype": "float64", "value": [1e999, -1.5E+400, 0e999, 2.5e100, 1e-999,]}]},]}"""
    assert load(text).infer()['a, 1e999, " 1e999'].value == (math.inf, -math.inf, 0, 2.5e100, 0)


def test_a_huge_exponent_does_not_hide_a_later_fault(load):
    with pytest.raises(UnreadableModelError, match=r"in line 2: .*Missing a comma"):
        load(b'{"layers": [1e999,\n1 2]}')
