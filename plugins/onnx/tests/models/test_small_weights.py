"""A file of many small weights. They stay in the file, as large ones do, and a constant among them keeps its value."""

import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import shapeinfer

from .engine import load, proto, run, written

WEIGHT_BYTES = 64_000


def after_weights(model, count=160, dtype="float32", in_nodes=False):
    """The model with so many weights before its own constants. A model's nodes come first in its file."""
    graph = model.graph
    for index in range(count):
        weight = numpy_helper.from_array(np.full((2, WEIGHT_BYTES // 8), index, dtype), f"w{index}")
        if in_nodes:
            graph.node.insert(0, helper.make_node("Constant", [], [weight.name], value=weight))
        else:
            graph.initializer.insert(0, weight)
    # These use up the last of the room that there is for short tensors.
    for index in range(70):
        graph.initializer.insert(
            0 if in_nodes else count, numpy_helper.from_array(np.ones(130, "float64"), f"b{index}")
        )
    return model


def saved(model, folder):
    onnx.save(model, folder / "model.onnx")
    return folder / "model.onnx"


def peak_of(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def splitting(count):
    """Its Split has a size for each of `count` outputs: the last is 3, the others are 1."""
    names = ", ".join(f"y{index}" for index in range(count))
    model = proto(f"g (float[N,{count + 2}] x) => (float[] y{count - 1}) {{ {names} = Split<axis=1>(x, sizes) }}")
    model.graph.initializer.append(numpy_helper.from_array(np.array([1] * (count - 1) + [3]), "sizes"))
    return model


@pytest.mark.parametrize(("dtype", "in_nodes"), [("float32", False), ("int32", False), ("float32", True)])
def test_memory_does_not_grow_with_the_weights(tmp_path, dtype, in_nodes):
    text = "g (float[N] x) => (float[] y) { y = Relu(x) }"
    warm_up = load(text)
    warm_up.annotate(warm_up.infer())
    path = saved(after_weights(proto(text), 1000, dtype, in_nodes), tmp_path)
    size = path.stat().st_size
    assert peak_of(lambda: shapeinfer.load(path).infer()) < size / 4
    model = shapeinfer.load(path)
    assert peak_of(lambda: model.annotate(model.infer())) < 1.5 * size


def test_the_values_of_integer_weights_are_not_all_kept(tmp_path):
    model = after_weights(proto("g (float[N] x) => (float[] y) { y = Relu(x) }"), dtype="int32")
    loaded = shapeinfer.load(saved(model, tmp_path))
    result = loaded.infer()

    def read_all():
        for index in range(80):
            assert result[f"w{index}"].value[-1] == index

    # Each value is a tuple with 8 bytes for each element, which has 4 in the file.
    assert peak_of(read_all) < 20 * 2 * WEIGHT_BYTES


@pytest.mark.parametrize("others", ["float32", "int32"])  # integer weights use up the room for tables
@pytest.mark.parametrize("count", [200, 600], ids=["read at once", "read on demand"])
def test_a_long_constant_keeps_its_value(tmp_path, count, others):
    path = saved(after_weights(splitting(count), dtype=others), tmp_path)
    (truth,) = run(path, {"x": (5, count + 2)}).values()
    result = shapeinfer.load(path).infer(sizes={"N": 5})
    assert result.problems == []
    assert result[f"y{count - 1}"].shape == truth.shape == (5, 3)


def test_a_short_constant_with_a_long_description_keeps_its_value(tmp_path):
    model = proto("g (float[N,6] x) => (float[] y) <int64[2] target = {-1, 3}> { y = Reshape(x, target) }")
    model.graph.initializer[0].doc_string = "why " * 1000
    assert written(shapeinfer.load(saved(after_weights(model), tmp_path)).infer()["y"]) == ["2*N", 3]


@pytest.mark.parametrize("fate", ["removed", "annotated in place"])
def test_tables_of_indices_outlive_the_file(tmp_path, fate):
    """Swin has such a table for each of its blocks."""
    nodes = " ".join(f"y{index} = Gather(x, table{index})" for index in range(12))
    original = proto(f"g (float[169,3] x) => (float[] y11) {{ {nodes} }}")
    for index in range(12):
        original.graph.initializer.append(numpy_helper.from_array(np.arange(2401) % 169, f"table{index}"))
    path = saved(after_weights(original), tmp_path)
    model = shapeinfer.load(path)
    if fate == "removed":
        path.unlink()
    else:
        model.save(path, model.infer())
    result = model.infer()
    assert (result["y11"].shape, result.problems) == ((2401, 3), [])


def test_a_value_is_not_read_from_a_file_that_has_changed(tmp_path):
    path = saved(after_weights(splitting(600), dtype="int32"), tmp_path)
    model = shapeinfer.load(path)
    path.write_bytes(bytes(path.stat().st_size))
    (problem,) = model.infer().problems
    assert problem.code == "unreadable_model"
    assert "has changed" in problem.message


def test_annotating_changes_no_weight_and_keeps_a_default(tmp_path):
    original = after_weights(splitting(600), in_nodes=True)
    original.graph.input.append(helper.make_tensor_value_info("sizes", onnx.TensorProto.INT64, [600]))
    model = shapeinfer.load(saved(original, tmp_path))
    annotated = onnx.ModelProto.FromString(model.annotate(model.infer()))
    onnx.checker.check_model(annotated, full_check=True)
    assert annotated.graph.initializer == original.graph.initializer
    assert annotated.graph.node == original.graph.node


def test_annotating_still_finds_where_onnx_disagrees(tmp_path):
    """onnx's inference needs the Split's sizes to get as far as the pool, whose last window it counts wrongly."""
    model = splitting(600)
    model.opset_import[0].version = 13
    model.graph.input.append(helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 1, 4]))
    model.graph.output.append(helper.make_tensor_value_info("pooled", onnx.TensorProto.FLOAT, None))
    pool = helper.make_node("MaxPool", ["image"], ["pooled"], kernel_shape=[1], strides=[2], ceil_mode=1)
    model.graph.node.append(pool)
    loaded = shapeinfer.load(saved(after_weights(model), tmp_path))
    onnx.checker.check_model(loaded.annotate(loaded.infer()), full_check=True)


def test_reshaping_changes_no_weight(tmp_path):
    text = "g (float[1,6] x) => (float[1,2,3] y) <int64[3] target = {1, 2, 3}> { y = Reshape(x, target) }"
    original = after_weights(proto(text))
    shapeinfer.load(saved(original, tmp_path)).reshape(["N", 6]).save(tmp_path / "new.onnx")
    assert run(tmp_path / "new.onnx", {"x": (4, 6)})["y"].shape == (4, 2, 3)
    weights = [tensor for tensor in onnx.load(tmp_path / "new.onnx").graph.initializer if tensor.name[0] in "wb"]
    assert weights == original.graph.initializer[:-1]
