"""A message is changed without its weights, and gets them back. The protobuf library is the reference."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from shapeinfer import UnreadableModelError
from shapeinfer.formats import Skeleton
from shapeinfer.graph import Blob

MESSAGES = {
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor"},
    "tensor": dict.fromkeys((4, 6, 9)),
}


def graph():
    numbers = np.arange(100_000, dtype="float32")
    tensors = [
        numpy_helper.from_array(numbers, "raw"),
        helper.make_tensor("listed", onnx.TensorProto.FLOAT, numbers.shape, -numbers),
        helper.make_tensor("words", onnx.TensorProto.STRING, [3000], [b"%100d" % n for n in range(3000)]),
        numpy_helper.from_array(numbers[:4], "small"),
    ]
    constant = helper.make_node("Constant", [], ["c"], value=numpy_helper.from_array(numbers + 1))
    return helper.make_graph([constant], "g", [], [], tensors)


def change(message):
    kept = [message.initializer[index] for index in (3, 2, 0, 0)]
    del message.initializer[:]
    message.initializer.extend(kept)
    message.initializer[-1].name = "a copy with a longer name"
    message.node.insert(0, helper.make_node("Relu", ["c"], ["r"]))
    return message


def test_weights_follow_their_tensors():
    skeleton = Skeleton(Blob(graph().SerializeToString()), MESSAGES, "graph")
    assert len(skeleton.content) < 400
    assert onnx.GraphProto.FromString(skeleton.filled(skeleton.content).read()) == graph()
    filled = skeleton.filled(change(onnx.GraphProto.FromString(skeleton.content)).SerializeToString())
    whole = filled.read()
    assert onnx.GraphProto.FromString(whole) == change(graph())
    assert len(filled) == len(whole)
    for offset, size in [(0, 1), (30, 500_000), (len(whole) - 3, 10), (len(whole) + 1, 5)]:
        assert filled.read(offset, size) == whole[offset : offset + size]


def test_one_tensor_is_filled_alone():
    skeleton = Skeleton(Blob(graph().SerializeToString()), MESSAGES, "graph")
    tensor = onnx.GraphProto.FromString(skeleton.content).initializer[1]
    assert (
        onnx.TensorProto.FromString(skeleton.filled(tensor.SerializeToString(), "tensor").read())
        == graph().initializer[1]
    )


def test_a_mark_in_the_file_itself_is_only_an_unknown_field():
    marked = Skeleton(Blob(graph().SerializeToString()), MESSAGES, "graph").content
    skeleton = Skeleton(Blob(marked), MESSAGES, "graph")
    assert skeleton.filled(skeleton.content).read() == marked


def test_a_file_that_has_changed_is_noticed(tmp_path):
    path = tmp_path / "graph"
    path.write_bytes(graph().SerializeToString())
    skeleton = Skeleton(Blob(path), MESSAGES, "graph")
    filled = skeleton.filled(skeleton.content)
    path.write_bytes(change(graph()).SerializeToString())
    for size in (0, None):
        with pytest.raises(UnreadableModelError, match="has changed"):
            filled.read(0, size)
