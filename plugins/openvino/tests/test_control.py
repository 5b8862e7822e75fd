"""Bodies and state, in models that OpenVINO builds, saves and runs."""

from xml.etree import ElementTree

import numpy as np
import pytest

import shapeinfer
from shapeinfer.dims import evaluate, names_in


@pytest.fixture
def o(ov):
    return ov.opset15


@pytest.fixture
def saved(ov, tmp_path):
    def save(outputs, inputs, sinks=()):
        results = [ov.opset15.result(output) for output in outputs]
        ov.save_model(ov.Model(results, list(sinks), inputs), tmp_path / "model.xml", compress_to_fp16=False)
        return tmp_path / "model.xml"

    return save


def agree_with_a_run(core, path, shape, tmp_path):
    """Our numbers, our formulas and an annotated copy, against the outputs of a real run."""
    ran = [output.shape for output in core.compile_model(path, "CPU")(np.ones(shape, np.float32)).to_tuple()]
    model = shapeinfer.load(path)
    concrete, symbolic = model.infer(shape), model.infer()
    assert not concrete.problems
    assert [tensor.shape for tensor in concrete.outputs.values()] == ran
    sizes = {str(name): size for name, size in zip(symbolic.inputs["x"].shape, shape, strict=True)}
    assert [tuple(evaluate(size, sizes) for size in tensor.shape) for tensor in symbolic.outputs.values()] == ran
    model.save(tmp_path / "copy.xml", concrete)
    again = core.compile_model(tmp_path / "copy.xml", "CPU")
    assert tuple(again.input().shape) == shape
    assert [output.shape for output in again(np.ones(shape, np.float32)).to_tuple()] == ran


def length_of(o, x):
    return o.gather(o.shape_of(x), 1, 0)


def branching(ov, o, x, condition):
    then, otherwise = (o.parameter([-1, -1, 4]) for _ in range(2))
    bodies = [
        ov.Model([o.result(y)], [p]) for y, p in ((o.relu(then), then), (o.concat([otherwise] * 2, 1), otherwise))
    ]
    node = o.if_op(condition.output(0))
    node.set_then_body(bodies[0])
    node.set_else_body(bodies[1])
    node.set_input(x.output(0), then, otherwise)
    return node.set_output(bodies[0].get_results()[0], bodies[1].get_results()[0])


@pytest.mark.parametrize("shape", [(2, 3, 4), (1, 9, 4)])
def test_if_on_a_size(ov, o, core, saved, tmp_path, shape):
    x = o.parameter([-1, -1, 4], name="x")
    path = saved([branching(ov, o, x, o.greater(length_of(o, x), np.int64(5)))], [x])
    agree_with_a_run(core, path, shape, tmp_path)


def test_if_on_data_has_the_bounds_of_both_branches(ov, o, core, saved):
    x, flag = o.parameter([2, 3, 4], name="x"), o.parameter([], ov.Type.boolean)
    path = saved([branching(ov, o, x, flag)], [x, flag])
    result = shapeinfer.load(path).infer()
    (output,) = result.outputs.values()
    info = result.symbols[str(output.shape[1])]
    assert f"[{output.shape[0]},{info.min}..{info.max},{output.shape[2]}]" == str(
        core.read_model(path).output().partial_shape
    )


def test_if_on_data_makes_a_vector_of_a_scalar(ov, o, core, saved):
    flag = o.parameter([], ov.Type.boolean)
    bodies = [ov.Model([o.result(o.constant(np.ones(shape, np.float32)))], []) for shape in ((), (3,))]
    node = o.if_op(flag.output(0))
    node.set_then_body(bodies[0])
    node.set_else_body(bodies[1])
    path = saved([node.set_output(*[body.get_results()[0] for body in bodies])], [flag])
    result, compiled = shapeinfer.load(path).infer(), core.compile_model(path, "CPU")
    ((size,),) = [output.shape for output in result.outputs.values()]
    info = result.symbols[str(size)]
    assert [(info.min,), (info.max,)] == [compiled(np.array(taken))[0].shape for taken in (True, False)]


@pytest.mark.parametrize("walk", [(0, 1, 1, -1), (-1, -1, 1, 0), (0, 2, 2, -1)])
def test_tensor_iterator(ov, o, core, saved, tmp_path, walk):
    x = o.parameter([-1, -1, 4], name="x")
    step, state = o.parameter([-1, walk[2], 4]), o.parameter([-1, 1, 4])
    results = [o.result(o.tanh(step)), o.result(o.add(o.reduce_sum(step, [1], True), state))]
    node = o.tensor_iterator()
    node.set_function(ov.Model(results, [step, state]))
    node.set_sliced_input(step, x.output(0), *walk, 1)
    node.set_merged_input(state, o.reduce_max(x, [1], True).output(0), results[1].output(0))
    outputs = [node.get_concatenated_slices(results[0].output(0), *walk, 1), node.get_iter_value(results[1].output(0))]
    agree_with_a_run(core, saved(outputs, [x]), (2, 6, 4), tmp_path)


def doubling_iterator(ov, o, saved, steps):
    """A TensorIterator whose state has twice the rows after each step."""
    x, start = o.parameter([steps, 3], name="x"), o.parameter([-1, 3], name="start")
    step, state = o.parameter([1, 3]), o.parameter([-1, 3], name="state")
    doubled = o.result(o.concat([state, o.add(state, step)], 0))
    node = o.tensor_iterator()
    node.set_function(ov.Model([doubled], [step, state]))
    node.set_sliced_input(step, x.output(0), 0, 1, 1, -1, 0)
    node.set_merged_input(state, start.output(0), doubled.output(0))
    return saved([node.get_iter_value(doubled.output(0))], [x, start])


@pytest.mark.parametrize(("steps", "codes"), [(1, []), (3, ["ambiguous"])])
def test_tensor_iterator_warns_of_a_state_that_reshape_does_not_follow(ov, o, core, saved, steps, codes):
    path = doubling_iterator(ov, o, saved, steps)
    ran = core.compile_model(path, "CPU")([np.ones((steps, 3), np.float32), np.ones((2, 3), np.float32)])[0]
    reshaped = core.read_model(path)
    reshaped.reshape({"start": [2, 3]})
    assert tuple(reshaped.output().shape) == (4, 3)
    result = shapeinfer.load(path).infer({"start": [2, 3]})
    assert [output.shape for output in result.outputs.values()] == [ran.shape]
    assert [problem.code for problem in result.problems] == codes


@pytest.mark.parametrize("steps", [3, 70], ids=["unrolled", "too long to unroll"])
def test_annotating_leaves_open_a_size_that_changes_between_iterations(ov, o, saved, steps):
    model = shapeinfer.load(doubling_iterator(ov, o, saved, steps))
    annotated = ElementTree.fromstring(model.annotate(model.infer({"start": [2, 3]})))
    assert annotated.find(".//body//layer[@name='state']/data").get("shape") == "?,3"


@pytest.mark.parametrize("ends_by", ["trip count", "condition"])
def test_loop_that_grows_a_tensor(ov, o, core, saved, tmp_path, ends_by):
    x = o.parameter([-1, -1, 4], name="x")
    counter, whole, rows = o.parameter([], ov.Type.i64), o.parameter([-1, -1, 4]), o.parameter([-1, -1, 4])
    row = o.reduce_sum(whole, [1], True)
    more = o.less(o.add(counter, np.int64(1)), length_of(o, whole)) if ends_by == "condition" else o.constant(True)
    results = [o.result(more), o.result(o.concat([rows, row], 1)), o.result(row)]
    node = o.loop(o.constant(-1, ov.Type.i64) if ends_by == "condition" else length_of(o, x), o.constant(True))
    node.set_function(ov.Model(results, [counter, whole, rows]))
    node.set_special_body_ports([0, 0])
    node.set_invariant_input(whole, x.output(0))
    node.set_merged_input(rows, o.relu(x).output(0), results[1].output(0))
    outputs = [
        node.get_iter_value(results[1].output(0)),
        node.get_concatenated_slices(results[2].output(0), 0, 1, 1, -1, 1),
    ]
    agree_with_a_run(core, saved(outputs, [x]), (2, 5, 4), tmp_path)


def test_state_may_be_any_size_that_its_variable_allows(ov, o, core, saved):
    x = o.parameter([1, -1, 4], name="x")
    past = o.read_value(
        o.constant(np.zeros((1, 0, 4), np.float32)), "cache", ov.Type.f32, ov.PartialShape("[1,..64,4]")
    )
    both = o.concat([past, x], 1)
    past.friendly_name, both.friendly_name = "past", "both"
    path = saved([both], [x], [o.assign(both, "cache")])
    result = shapeinfer.load(path).infer((1, 3, 4))
    length = result["past"].shape[1]
    info = result.symbols[str(length)]
    assert (info.min, info.max, info.cause) == (0, 64, "data")
    assert result["both"] == ((1, length + 3, 4), "float32", None, None)
    request = core.compile_model(path, "CPU").create_infer_request()
    assert [request.infer(np.ones((1, 3, 4), np.float32))[0].shape for _ in range(2)] == [(1, 3, 4), (1, 6, 4)]


@pytest.mark.parametrize("version", [3, 6])
@pytest.mark.parametrize("params", [{}, {"variable_shape": "..."}])
def test_state_without_a_shape_has_its_initial_one(core, one_layer_ir, version, params):
    files = one_layer_ir("ReadValue", version, {"variable_id": "a", **params}, [{"shape": [2, 4], "dtype": "float32"}])
    assert shapeinfer.load(*files).infer()["it"].shape == tuple(core.read_model(*files).output().shape)


def test_loop_without_iterations_keeps_the_other_sizes():
    params = {
        "body": {"inputs": ["x"], "layers": [{"name": "y", "type": "Relu", "domain": "openvino", "inputs": ["x"]}]},
        "input_map": [{"input": 2, "to": "x"}],
        "output_map": [{"from": "y", "axis": 0}],
    }
    result = shapeinfer.infer("Loop", [{"value": 0}, {"value": 1}, [3, 4]], params, domain="openvino")
    assert result.shapes == ((0, 4),)
    result = shapeinfer.infer("Loop", [[], {"value": 1}, [3, 4]], params, domain="openvino")
    (trips,) = names_in(result.shapes[0][0])
    assert (str(result.shapes[0]), result.symbols[trips].min) == (f"(3*{trips}, 4)", 0)


def idle_loop(ov, o, x, trips, starts, ports):
    """A loop with these of its outputs: a carried tensor, the last iteration's, and parts that are joined."""
    whole, state = (o.parameter(x.partial_shape) for _ in range(2))
    results = [o.result(y) for y in (o.constant(True), o.relu(state), o.abs(whole), o.reduce_sum(whole, [1], True))]
    node = o.loop(trips, starts)
    node.set_function(ov.Model(results, [whole, state]))
    node.set_special_body_ports([-1, 0])
    node.set_invariant_input(whole, x.output(0))
    node.set_merged_input(state, o.relu(x).output(0), results[1].output(0))
    makers = {
        "carried": lambda: node.get_iter_value(results[1].output(0)),
        "last": lambda: node.get_iter_value(results[2].output(0)),
        "joined": lambda: node.get_concatenated_slices(results[3].output(0), 0, 1, 1, -1, 1),
    }
    outputs = [makers[port]() for port in ports]
    node.validate_and_infer_types()
    return outputs


def assert_covers(result, truths, sizes):
    """Each size is the true one, for some value that its `_` names may have."""
    for output, truth in zip(result.outputs.values(), truths, strict=True):
        for size, true_size in zip(output.shape, truth, strict=True):
            names = names_in(size) - sizes.keys()
            assert all(result.symbols[name].min == 0 for name in names)
            assert true_size in [evaluate(size, sizes | dict.fromkeys(names, value)) for value in range(5)]


@pytest.mark.parametrize("declared", [[3, 4], [-1, 4]])
def test_loop_whose_condition_is_false_from_the_start(ov, o, core, saved, declared):
    x = o.parameter(declared, name="x")
    # The CPU can't run a joined output of such a loop at fixed sizes.
    ports = ["carried", "last", "joined"] if -1 in declared else ["carried", "last"]
    path = saved(idle_loop(ov, o, x, o.constant(2, ov.Type.i64), o.constant(False), ports), [x])
    ran = core.compile_model(path, "CPU")(np.ones((3, 4), np.float32)).to_tuple()
    model = shapeinfer.load(path)
    assert_covers(model.infer(), [y.shape for y in ran], {str(model.infer().inputs["x"].shape[0]): 3})
    reshaped = core.read_model(path)
    reshaped.reshape([3, 4])
    assert_covers(model.infer((3, 4)), [tuple(y.shape) for y in reshaped.outputs], {})


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_loop_whose_trip_count_may_be_0(ov, o, core, saved, rows):
    x = o.parameter([-1, 4], name="x")
    trips = o.subtract(o.gather(o.shape_of(x), 0, 0), np.int64(1))
    path = saved(idle_loop(ov, o, x, trips, o.constant(True), ["carried", "last", "joined"]), [x])
    ran = core.compile_model(path, "CPU")(np.ones((rows, 4), np.float32)).to_tuple()
    result = shapeinfer.load(path).infer(("N", 4))
    assert_covers(result, [y.shape for y in ran], {"N": rows})
