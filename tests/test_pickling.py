"""Every answer can be copied, and can go to another process and be used there."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import shapeinfer
from shapeinfer import Tensor, dims, errors
from shapeinfer.dims.errors import DimLimitError
from shapeinfer.graph import Stored

EXAMPLES = Path(__file__).parents[1] / "examples"
ONE = {"shape": [], "dtype": "bool"}


def pickled(answer):
    return pickle.loads(pickle.dumps(answer))


every_way = pytest.mark.parametrize("duplicate", [pickled, copy.copy, copy.deepcopy])


def layer(name, type, *inputs, **params):
    return {"name": name, "type": type, "inputs": list(inputs), "params": params}


def graph(inputs, *layers, registry=None):
    return shapeinfer.load({"inputs": inputs, "layers": list(layers)}, registry=registry)


def branches():
    dense = {"inputs": ["t"], "layers": [layer("d", "ie/FullyConnected", "t", **{"out-size": 5})], "outputs": ["d"]}
    return {"then_branch": dense, "else_branch": dense}


def all_of_a_result(result, *, at_zero=True):
    """What a user can ask, as plain data."""
    return {
        "json": result.to_json(),
        "text": repr(result),
        "tensors": {name: (result[name].shape, result[name].value) for name in result},
        "by layer": {each.name: result[each.name].shape for each in result.layers if each.name in result},
        "selected": [list(result.select(pattern)) for pattern in ("*1", result.layers[-1].name)],
        "layers": result.layers,
        "ok": result.ok,
        "summary": result.summary(),
        "bodies": [body and all_of_a_result(body) for each in result.layers for body in result.bodies(each.name)],
        "at zero": at_zero and all_of_a_result(result.allowing_zero(), at_zero=False),
    }


def unet():
    return shapeinfer.load(EXAMPLES / "unet.json")


MODEL_RESULTS = {
    "JSON graph": lambda: unet().infer(),
    "ONNX": lambda: shapeinfer.load(EXAMPLES / "unet.onnx").infer(),
    "IR": lambda: shapeinfer.load(EXAMPLES / "tiny-legacy.xml").infer(),
    "failed": lambda: unet().infer({"x": [1, 3, 100, 96]}),
    "of a program": lambda: unet().compile()({"N": 1, "H": 32, "W": 64}),
    "with bodies": lambda: graph({"c": ONE, "x": ["N", 3]}, layer("if", "onnx/If", "c", "x", **branches())).infer(),
}
OTHER_ANSWERS = {
    "layer": lambda: shapeinfer.infer("Convolution", [["N", 3, "H", 9]], {"kernel": 3, "output": 8, "odd": 1}),
    "sizes": lambda: unet().compile().sizes(),
    "cost": lambda: unet().cost(sizes={"H": 32, "W": 32}, largest="N", max_bytes="1GiB"),
    "explanation": lambda: unet().explain("mask"),
    "explanation of a failure": lambda: unet().explain("mask", {"x": [1, 3, 100, 96]}),
    "diff": lambda: shapeinfer.diff(graph({"x": ["N", 3]}), graph({"x": [2, 3]})),
    "summary": lambda: unet().infer({"x": [1, 3, 32, 32]}).summary(),
    "reshaped": lambda: shapeinfer.load(EXAMPLES / "patches.onnxtxt").reshape({"x": ["N", 3, "H", "W"]}),
    "layout": lambda: shapeinfer.layout(["N", 3, "H"], "float32"),
}


@pytest.fixture(scope="module")
def other_process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


@every_way
@pytest.mark.parametrize("name", MODEL_RESULTS)
def test_a_model_result_answers_the_same(name, duplicate):
    twin = duplicate(duplicate(MODEL_RESULTS[name]()))
    assert isinstance(twin, shapeinfer.ModelResult)
    assert all_of_a_result(twin) == all_of_a_result(MODEL_RESULTS[name]())


@every_way
@pytest.mark.parametrize("name", OTHER_ANSWERS)
def test_another_answer_says_the_same(name, duplicate):
    answer = OTHER_ANSWERS[name]()
    twin = duplicate(duplicate(answer))
    assert isinstance(twin, type(answer))
    assert (twin.to_json(), str(twin)) == (answer.to_json(), str(answer))


@pytest.mark.parametrize("name", [*MODEL_RESULTS, *OTHER_ANSWERS])
def test_an_answer_comes_back_from_a_new_process(name, other_process):
    answer = (MODEL_RESULTS | OTHER_ANSWERS)[name]()
    assert other_process(copy.deepcopy, answer).to_json() == answer.to_json()


def test_a_dim_from_another_process_is_the_same_object(other_process):
    height = other_process(dims.parse, "max((H - 5)//2, W) if H % 3 == 0 else 7")
    assert height is dims.parse("max((H - 5)//2, W) if H % 3 == 0 else 7")
    assert other_process(dims.eq, height + 1, 1 + height) is True


@every_way
def test_the_deepest_dim_stays_the_same_object(duplicate):
    dim = dims.symbol("H")
    for _ in range(28):
        dim = (dim + 1) // dims.symbol("W")
    assert duplicate(dim) is dim
    assert duplicate(dim >= 3) is (dim >= 3)


@every_way
def test_a_layer_keeps_its_cost(duplicate):
    branching = shapeinfer.infer("onnx/If", [ONE, ["N", 3]], branches())
    assert shapeinfer.layer_cost(duplicate(branching)).macs == 15 * dims.symbol("N")
    convolution = shapeinfer.infer("Convolution", [[1, 3, 5, 5]], {"kernel": 3, "output": 8})
    assert shapeinfer.layer_cost(duplicate(convolution)).macs == 8 * 3 * 3 * 3 * 3 * 3


def test_a_result_needs_neither_its_rules_nor_its_file():
    @shapeinfer.rule("Twice", domain="local")
    def twice(ctx, params, x):
        return x.with_size(0, 2 * x.shape[0])

    class Plugin:
        @shapeinfer.hookimpl
        def shapeinfer_rules(self):
            return [twice]

    registry = shapeinfer.builtin_registry().with_plugins({"local": Plugin()})
    result = pickled(graph({"x": ["N"]}, layer("y", "local/Twice", "x"), registry=registry).infer())
    assert result["y"].shape == (2 * dims.symbol("N"),)
    assert result.allowing_zero()["y"].shape == (2 * dims.symbol("N", 0),)


def test_a_value_that_is_computed_on_demand_goes_along():
    onnx = pytest.importorskip("onnx")
    text = """<ir_version: 10, opset_import: ["": 20]>
        g () => (int64[2, 2] y) <int64[2, 2] m = {1, 2, 3, 4}> { y = Trilu(m) }"""
    assert pickled(shapeinfer.load(onnx.parser.parse_model(text)).infer())["y"].value == (1, 2, 0, 4)


def test_a_stored_value_goes_along_or_says_why_not():
    def gone():
        raise shapeinfer.UnreadableModelError("the file has changed")

    assert pickled(Tensor((2,), "int64", Stored(lambda: (4, 5)))).value == (4, 5)
    lost = pickled(Tensor((2,), "int64", Stored(gone)))
    assert (lost.value, lost.content.fault) == (None, "the file has changed")


def test_a_pickled_failure_is_raised_again():
    with pytest.raises(shapeinfer.ShapeMismatchError):
        pickled(MODEL_RESULTS["failed"]()).raise_for_errors()


def test_a_copy_can_annotate_its_model_and_a_pickled_result_cannot():
    model = shapeinfer.load(EXAMPLES / "unet.onnx")
    result = model.infer()
    assert model.annotate(copy.deepcopy(result)) == model.annotate(result)
    with pytest.raises(shapeinfer.InvalidRequestError, match="infer again"):
        model.annotate(pickled(result))


@every_way
def test_a_reshaped_model_can_still_be_written(duplicate, other_process, tmp_path):
    reshaped = shapeinfer.load(EXAMPLES / "unet.onnx").reshape(sizes={"N": 2})
    duplicate(reshaped).save(tmp_path / "new.onnx")
    assert (tmp_path / "new.onnx").read_bytes() == reshaped.to_bytes()
    assert other_process(type(reshaped).to_bytes, reshaped) == reshaped.to_bytes()


def test_a_pickled_reshaped_model_notices_that_its_file_has_changed(tmp_path):
    path = tmp_path / "unet.onnx"
    path.write_bytes((EXAMPLES / "unet.onnx").read_bytes())
    stored = pickle.dumps(shapeinfer.load(path).reshape(sizes={"N": 2}))
    path.write_bytes(b"something else")
    reshaped = pickle.loads(stored)
    assert reshaped.result.inputs["x"].shape[0] == 2
    with pytest.raises(shapeinfer.UnreadableModelError, match="has changed"):
        reshaped.to_bytes()


def test_a_deep_copy_has_its_own_lists():
    result = MODEL_RESULTS["failed"]()
    before = result.to_json()
    twin = copy.deepcopy(result)
    twin.problems.clear()
    twin.tensors.clear()
    assert result.to_json() == before


def test_a_body_at_zero_is_that_body_of_the_whole_at_zero():
    body, _ = MODEL_RESULTS["with bodies"]().bodies("if")
    assert body.allowing_zero()["d"].shape == (dims.symbol("N", 0), 5)


@every_way
@pytest.mark.parametrize("kind", [getattr(errors, name) for name in errors.__all__ if name.endswith("Error")])
def test_an_error_keeps_its_fields(kind, duplicate):
    error = kind("wrong", expected=[1, 2], found=dims.symbol("H"), layer="a", field="inputs")
    error.message += ", and more"
    twin = duplicate(error)
    assert (type(twin), str(twin), twin.to_json()) == (kind, "layer 'a': wrong, and more", error.to_json())


@every_way
def test_an_error_of_the_parser_keeps_its_fields(duplicate):
    twin = duplicate(DimLimitError("max_digits", 41))
    assert (twin.limit, twin.found, str(twin)) == ("max_digits", 41, "the expression is past the limit on max_digits")
