from functools import partial

import pytest

import shapeinfer
from shapeinfer import InvalidInputsError, InvalidParamsError, ShapeMismatchError, TooLargeError
from shapeinfer.testing import check_bad_input, check_rule

REGISTRY = shapeinfer.builtin_registry()
infer = partial(shapeinfer.infer, "TensorIterator", registry=REGISTRY)


def loop(**walk):
    return {
        "body": {"inputs": ["part"], "layers": [{"name": "act", "type": "ReLU", "inputs": ["part"]}]},
        "input_map": [{"input": 0, "to": "part", "axis": 1, **walk}],
        "output_map": [{"from": "act", "axis": 1}, {"from": "act"}],
    }


def test_the_example():
    rule = REGISTRY.find("TensorIterator")
    check_rule(rule)
    check_bad_input(rule)
    result = infer([["N", "T", 4], ["N", 8]], rule.example["params"]).to_json()
    assert [output["shape"] for output in result["outputs"]] == [["N", "T", 8], ["N", 8]]
    assert set(rule.params.model_json_schema()["required"]) == {"body", "input_map", "output_map"}


@pytest.mark.parametrize(
    ("walk", "joined", "last"),
    [({}, 10, 1), ({"start": -1, "end": 0, "stride": -1}, 10, 1), ({"stride": 3, "part_size": 3}, 9, 3),
     ({"start": 2, "end": 7}, 5, 1), ({"start": 1, "end": -2, "stride": 2}, 4, 1), ({"start": -4}, 3, 1)],
)  # fmt: skip
def test_the_number_of_iterations(walk, joined, last):
    assert infer([[2, 10]], loop(**walk)).shapes == ((2, joined), (2, last))
    formula = infer([[2, "T"]], loop(**walk)).shapes[0][1]
    assert shapeinfer.dims.evaluate(formula, {"T": 10}) == joined


def test_a_loop_without_an_iterated_input_runs_once():
    assert infer([[2, 10]], loop(axis=None)).shapes == ((2, 10), (2, 10))


def test_an_unknown_rank_stays_unknown():
    assert infer([{"shape": None}], loop()).shapes == (None, None)


def test_iterated_inputs_must_agree():
    params = loop()
    params["body"]["inputs"].append("other")
    params["input_map"].append({"input": 1, "to": "other", "axis": 0})
    with pytest.raises(ShapeMismatchError, match="same number of iterations: expected 10, found 9"):
        infer([[2, 10], [9]], params)
    assert [condition.expr for condition in infer([[2, 10], ["T"]], params).conditions] == ["T == 10"]


def test_a_back_edge_must_keep_its_shape():
    params = loop(axis=None) | {"back_edges": [{"from": "act", "to": "part"}]}
    params["body"]["layers"] = [{"name": "act", "type": "Concat", "inputs": ["part", "part"]}]
    with pytest.raises(ShapeMismatchError, match=r"back edge .*expected \[2, 3\], found \[2, 6\]"):
        infer([[2, 3]], params)


def test_a_value_that_a_back_edge_replaces_is_not_trusted():
    params = loop(axis=None) | {"output_map": [{"from": "act"}], "back_edges": [{"from": "act", "to": "part"}]}
    params["body"]["layers"] = [{"name": "act", "type": "Add", "inputs": ["part", "part"]}]
    assert infer([{"value": [1, 2]}], params).outputs[0].value is None


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        (loop(stide=2), InvalidParamsError, "'stide'.*did you mean 'stride'"),
        (loop(stride=0), InvalidParamsError, "stride other than 0"),
        (loop(to="prat"), InvalidParamsError, "no input 'prat'; did you mean 'part'"),
        (loop(input=1), InvalidInputsError, "input 1 feeds the body's 'part'"),
        (loop(end=11), ShapeMismatchError, "must lie within its axis"),
        (loop() | {"input_map": []}, InvalidParamsError, "nothing feeds the body's input 'part'"),
        (loop() | {"output_map": [{"from": "b"}]}, InvalidParamsError, "'b', which nothing produces"),
        (loop() | {"output_map": [{}]}, InvalidParamsError, "expected 'from' in each entry"),
        (loop() | {"body": 3}, InvalidParamsError, "the body: expected an object"),
    ],
)
def test_a_wrong_loop_says_what_is_wrong(params, error, message):
    with pytest.raises(error, match=message):
        infer([[2, 10]], params)


def test_loops_nest_up_to_the_limit():
    def nested(depth):
        params = loop()
        for _ in range(depth - 1):
            layer = {"name": "act", "type": "TensorIterator", "params": params, "inputs": ["part"]}
            params = loop() | {"body": {"inputs": ["part"], "layers": [layer]}}
        return params

    assert infer([[2, 10]], nested(32)).shapes[0] == (2, 10)
    for depth in (33, 5000):
        with pytest.raises(TooLargeError, match="MAX_NESTING"):
            infer([[2, 10]], nested(depth))


def test_a_program_has_the_sizes_inside_a_body():
    layer = {"name": "loop", "type": "TensorIterator", "inputs": ["x"]}
    layer["params"] = {
        "body": {"inputs": ["step"], "layers": [{"name": "act", "type": "ReLU", "inputs": ["step"]}]},
        "input_map": [{"input": 0, "to": "step", "axis": 1}],
        "output_map": [{"from": "act", "axis": 1}],
    }
    program = shapeinfer.load({"inputs": {"x": ["N", 5, 4]}, "layers": [layer]}).compile()
    (body,) = program({"N": 8}).bodies("loop")
    assert body["act"].shape == (8, 1, 4)
