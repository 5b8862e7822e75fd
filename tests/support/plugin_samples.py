"""A small question for each plugin and for each library that its readers need. Answers are worked out by hand."""

import json

from harness import ROOT
from tflite_files import Op, Subgraph, T, file_of, weights
from torch_programs import archive, node, program, stored

# For each plugin: the arguments of `shapeinfer layer`, and what it prints.
LAYERS = {
    "onnx": ("Flatten N,3,4 --domain onnx", "[N, 12]"),
    "openvino": ("MatMul N,5,8 8,16 --domain openvino", "[N, 5, 16]"),
    "tensorflow": ("Dense N,4 -p units=7 --domain keras", "[N, 7]  float32"),
    "torch": ("nn.Linear(4,7) N,4", "[N, 7]"),
    "xla": ("convolution N,3,8,8 5,3,3,3 --domain xla", "[N, 5, 6, 6]"),
}

_IR = b"""<net name="n" version="11"><layers>
<layer id="0" name="x" type="Parameter" version="opset1"><data shape="?,4" element_type="f32"/>
<output><port id="0"/></output></layer>
<layer id="1" name="y" type="Result" version="opset1"><input><port id="0"/></input></layer>
</layers><edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges></net>"""
_GRAPH_DEF = b"""node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Shape" input: "x" }"""


def _tflite():
    x, y = T(("N", 4)), T(("N", 5))
    return file_of(Subgraph([x], [Op("FULLY_CONNECTED", [x, weights(5, 4), weights(5)], [y])], [y]))


# For each plugin: a file, the shape of its input, and that of its output.
FILES = {
    "onnx": [((ROOT / "examples" / "unet.onnx").read_bytes(), "1,3,32,48", [1, 2, 32, 48])],
    "openvino": [(_IR, "3,4", [3, 4])],
    "tensorflow": [(_GRAPH_DEF, "3,4", [2]), (_tflite(), "3,4", [3, 5])],
    "torch": [(archive(program({"x": stored("s0", 4)}, node("y", "t.default", self="x"))), "3,4", [4, 3])],
    "xla": [],
}


def assert_answers(fresh, plugin):
    """The plugin, installed in a `FreshEnvironment`, answers for a layer and for its files."""
    arguments, printed = LAYERS[plugin]
    assert fresh.run(fresh.command, "layer", *arguments.split()).stdout.strip() == printed
    for content, input, output in FILES[plugin]:
        (fresh.folder / "model").write_bytes(content)
        answer = json.loads(fresh.run(fresh.command, "model", "model", "--input", input, "--strict", "--json").stdout)
        assert [answer["tensors"][name]["shape"] for name in answer["outputs"]] == [output]
