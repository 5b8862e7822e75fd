"""The documented differences from onnxruntime that these models can meet: see docs/onnx-differences.md and onnx.md."""


def _softmax_of_nothing(node, shapes):
    """onnxruntime doesn't look at the axis where there are no elements."""
    return node.op_type == "Softmax" and 0 in shapes[0] and node.attribute[0].i >= len(shapes[0])


_RUN_BUT_REFUSED = (_softmax_of_nothing,)


def is_refused_on_purpose(proto, concrete):
    """Whether each layer that we refuse is one that onnxruntime is documented to run all the same."""
    nodes = {node.name: node for node in proto.graph.node}

    def is_documented(layer):
        if layer not in nodes:
            return False
        shapes = [concrete[name].shape for name in nodes[layer].input if name]
        return any(applies(nodes[layer], shapes) for applies in _RUN_BUT_REFUSED)

    refused = [problem.layer for problem in concrete.problems if problem.severity == "error"]
    return bool(refused) and all(map(is_documented, refused))


def stacks_no_turns(proto, concrete):
    """Whether a Loop stacks the outputs of a body that never runs, and so even their rank is unknown."""
    loops = [node for node in proto.graph.node if node.op_type == "Loop" and len(node.input) == 2]
    return any(concrete[node.input[0]].value[0] <= 0 and concrete[node.output[0]].shape is None for node in loops)
