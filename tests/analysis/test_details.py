"""What `Model.details` gives a viewer. Expected figures are worked out by hand."""

import onnx
import pytest

import shapeinfer
from harness import ROOT
from small_models import HEAD, RESHAPING_BIN, RESHAPING_IR, branching, decoder


def details(file, weights=None, inputs=None, **sizes):
    model = shapeinfer.load(file, weights)
    return model.details(model.infer(inputs, sizes=sizes or None))


def layers(graph):
    return {layer["name"]: layer for layer in graph["layers"]}


def test_a_layer_has_its_module_attributes_and_cost():
    found = details(decoder(2), batch=3)
    product, transpose = (layers(found)[f"/layers.1/{name}"] for name in ("proj/MatMul", "attn/Transpose"))
    assert (product["module"], product["parameters"], product["macs"]) == ("layers.1.proj", 64, f"{3 * 4 * 8 * 8}*seq")
    example = found["example"]
    assert example["total"] == example["past"] + example["seq"] and "batch" not in example
    assert product["example_macs"] == 3 * 4 * 8 * 8 * example["seq"]
    assert transpose["attributes"] == {"perm": "[0, 1, 3, 2]"}
    assert found["tensors"]["target"]["value"] == [0, -1, 32]
    assert found["metadata"] == {"opset": "18", "producer": "pytorch 2.5"}
    assert found["supports"] == ["annotate", "reshape"]


def test_hints_and_pins_come_in_parts():
    found = details(ROOT / "examples" / "patches.onnxtxt", inputs={"x": [4, 3, 32, 32]})
    assert [hint["code"] for hint in found["hints"]] == ["baked_in"]
    assert "shapeinfer" not in found["hints"][0]["finding"]
    (pin,) = found["pins"]
    assert pin["text"] == f"flatten {pin['finding']}; {pin['remedy']}"


def test_a_cost_after_a_failure_is_marked():
    found = layers(details(decoder(2), seq=2, past=3, total=4))
    assert "incomplete" not in found["/layers.0/proj/MatMul"]
    assert "macs" in found["/layers.1/proj/MatMul"]["incomplete"]


def test_attributes_that_no_rule_reads_are_kept_and_long_ones_cut():
    params = {"mode": "x" * 1000, "table": list(range(1000))}
    graph = {"inputs": {"x": [1]}, "layers": [{"name": "y", "type": "Nobody", "params": params, "inputs": ["x"]}]}
    attributes = layers(details(graph))["y"]["attributes"]
    assert attributes == {"mode": "x" * 297 + "...", "table": f"[{', '.join(map(str, range(16)))}, ...]"}


def test_a_branch_has_shapes_only_where_it_runs():
    many, few = layers(details(branching(), N=5))["choose"]["bodies"]
    assert (many["name"], many["runs"], many["outputs"]) == ("then_branch", 1, ["wide"])
    assert (many["tensors"]["x"]["shape"], many["tensors"]["wide"]["shape"]) == ([5, 6], [5, 12])
    assert (few["runs"], few["tensors"]["twice"]["shape"]) == (0, None)
    assert layers(few)["double"]["attributes"] == {"axis": "1"}


def test_a_body_tells_which_of_its_layers_failed():
    many, _ = layers(details(branching(), inputs=(5, 7)))["choose"]["bodies"]
    assert (many["failed"], many["tensors"]["x"]["shape"]) == (["widen"], [5, 7])


def test_each_call_of_a_function_has_its_own_shapes():
    text = """two (float[2, 3] a, float[5, 3] b) => (float[?, ?] c, float[?, ?] d) {
            [first] c = local.Gram (a)
            [second] d = local.Gram (b)
        }
        <domain: "local", opset_import: ["" : 18]> Gram (x) => (y) { t = Transpose (x) [product] y = MatMul (x, t) }"""
    model = onnx.parser.parse_model(HEAD.replace("18]", '18, "local" : 1]') + text)
    found = details(model.SerializeToString())
    bodies = [layers(found)[name]["bodies"][0] for name in ("first", "second")]
    assert [body["tensors"]["t"]["shape"] for body in bodies] == [[3, 2], [3, 5]]
    assert [layers(body)["product"]["macs"] for body in bodies] == [2 * 3 * 2, 5 * 3 * 5]
    assert found["metadata"]["opset"] == "18, local 1"


def test_an_ir_tells_its_newest_opset_and_reads_values_from_its_bin():
    found = details(RESHAPING_IR, RESHAPING_BIN)
    assert found["metadata"] == {"version": "11", "opset": "8", "producer": "OpenVINO 2025.1"}
    assert (found["tensors"]["to:0"]["value"], found["supports"]) == ([0, 4, 6], ["annotate"])
    assert "value" not in details(RESHAPING_IR)["tensors"]["to:0"]


def test_a_baked_in_batch_is_a_pin():
    (pin,) = details(ROOT / "examples" / "patches.onnxtxt", inputs=(4, 3, 32, 32))["pins"]
    assert (pin["layer"], pin["target"]) == ("flatten", [1, 3, 64])


def test_another_model_s_result_is_refused():
    with pytest.raises(shapeinfer.InvalidRequestError, match="another model's"):
        shapeinfer.load(branching()).details(shapeinfer.load(branching()).infer())
