"""Reading GraphDefs and SavedModels. The expected shapes are worked out by hand."""

import lzma
from itertools import pairwise
from pathlib import Path

import pytest
from google.protobuf import text_format
from tensorboard.compat.proto import graph_pb2

import shapeinfer
from harness import cli
from shapeinfer import InvalidRequestError, Limits, TooLargeError, UnknownFormatError, UnreadableModelError

RECORDED = Path(__file__).parents[1] / "recorded" / "tensorflow"


def node(name, op, *inputs, **attributes):
    listed = "".join(f' input: "{each}"' for each in inputs)
    listed += "".join(f' attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items())
    return f'node {{ name: "{name}" op: "{op}"{listed} }}\n'


def dims(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def placeholder(name, *sizes, dtype="DT_FLOAT"):
    return node(name, "Placeholder", dtype=f"type: {dtype}", shape=f"shape {{ {dims(*sizes)} }}")


def const(name, sizes, elements="", dtype="DT_INT32"):
    return node(name, "Const", value=f"tensor {{ dtype: {dtype} tensor_shape {{ {dims(*sizes)} }} {elements} }}")


def call(name, function, *inputs):
    return node(name, "PartitionedCall", *inputs, f=f'func {{ name: "{function}" }}', Tout="list { type: DT_FLOAT }")


def function(name, *nodes, result="y:output:0"):
    signature = f'signature {{ name: "{name}" input_arg {{ name: "a" }} output_arg {{ name: "r" }} }}'
    body = "".join(nodes).replace("node {", "node_def {")
    return f'function {{ {signature} {body} ret {{ key: "r" value: "{result}" }} }}'


def graph(*nodes, functions=(), producer=1000):
    return f"{''.join(nodes)} library {{ {' '.join(functions)} }} versions {{ producer: {producer} }}".encode()


def saved_model(nodes, fed):
    ends = f'inputs {{ key: "x" value {{ name: "{fed}" }} }} outputs {{ key: "out" value {{ name: "y:0" }} }}'
    return f'meta_graphs {{ graph_def {{ {nodes} }} signature_def {{ key: "run" value {{ {ends} }} }} }}'.encode()


def binary(text):
    return text_format.Parse(text, graph_pb2.GraphDef()).SerializeToString()


X = placeholder("x", -1, 6)
MATMUL = (X, const("w", [6, 3], dtype="DT_FLOAT"), node("y", "MatMul", "x", "w"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(lzma.decompress((RECORDED / "tagger.pb.xz").read_bytes()))
    return tmp_path


@pytest.mark.parametrize(
    "save",
    [
        binary,
        bytes,
        lambda text: b"# a comment\r\n" + text.replace(b"\n", b"\r\n"),
        lambda text: text.decode().encode("utf-8-sig"),
        lambda text: text.decode().encode("utf-16"),
    ],
)
def test_a_graph_def_is_read_however_it_is_saved_and_sorted(save):
    model = shapeinfer.load(save(graph(*reversed(MATMUL))))
    assert model.format == "graphdef"
    assert {name: tensor.shape for name, tensor in model.infer({"x": [5, 6]}).outputs.items()} == {"y:0": (5, 3)}


@pytest.mark.parametrize(
    ("elements", "shape"),
    [
        ("int_val: 2 int_val: 3", (2, 3, 3)),
        ("", (0, 0, 0)),
        (r'tensor_content: "\1\0\0\0\2\0\0\0\4\0\0\0"', (1, 2, 4)),
    ],
)
def test_a_constant_repeats_its_last_element_or_is_zeros(elements, shape):
    nodes = const("sizes", [3], elements), const("one", [], "int_val: 1"), node("y", "Fill", "sizes", "one")
    assert shapeinfer.load(graph(*nodes)).infer()["y"].shape == shape


def test_large_weights_are_not_read(tmp_path):
    message = graph_pb2.GraphDef.FromString(binary(graph(placeholder("x", -1, 512), *MATMUL[1:])))
    weights = message.node[1].attr["value"].tensor
    weights.tensor_shape.dim[0].size = weights.tensor_shape.dim[1].size = 512
    weights.tensor_content = bytes(4 * 512 * 512)
    result = shapeinfer.load(message.SerializeToString()).infer([2, 512])
    assert (result["y"].shape, result["w"].value) == ((2, 512), None)


@pytest.mark.parametrize(("producer", "shape"), [(21, None), (22, ())])
def test_an_empty_shape_was_an_unknown_one_in_old_graphs(producer, shape):
    assert shapeinfer.load(graph(placeholder("x"), producer=producer)).infer().inputs["x"].shape == shape


def switched(predicate):
    """Where the predicate is false, a reshape to 7 elements; elsewhere the input."""
    return graph(
        X,
        predicate,
        node("switch", "RefSwitch", "x", "flag"),
        const("seven", [1], "int_val: 7"),
        node("bad", "Reshape", "switch", "seven"),
        node("y", "RefMerge", "bad", "switch:1"),
    )


def test_the_errors_of_a_dead_branch_do_not_count():
    default = const("true", [], "bool_val: true", "DT_BOOL") + node("flag", "PlaceholderWithDefault", "true")
    model = shapeinfer.load(switched(default))
    result = model.infer({"x": [2, 6]})
    assert (result.problems, result["y"].shape, result["y:1"].value) == ([], (2, 6), (1,))
    assert result["bad"].to_json()["present"] is False
    assert model.compile().sizes().complete
    (problem,) = model.infer({"x": [2, 6], "flag": {"value": 0}}).problems
    assert (problem.layer, problem.severity) == ("bad", "error")


def test_a_branch_that_data_chooses_only_warns():
    result = shapeinfer.load(switched(placeholder("flag", dtype="DT_BOOL"))).infer({"x": [2, 6]})
    assert [(problem.layer, problem.severity) for problem in result.problems] == [("bad", "warning")]


def test_checkpoints_and_unused_assertions_are_left_out_and_variables_count_once():
    model = shapeinfer.load(
        graph(
            X,
            node("w", "VariableV2", dtype="type: DT_FLOAT", shape=f"shape {{ {dims(6, 3)} }}"),
            const("zeros", [6, 3], dtype="DT_FLOAT"),
            node("w/Assign", "Assign", "w", "zeros"),
            node("y", "MatMul", "x", "w"),
            placeholder("file", dtype="DT_STRING"),
            node("restore", "RestoreV2", "file"),
            node("save/Assign", "Assign", "w", "restore"),
            const("false", [], dtype="DT_BOOL"),
            node("check", "Assert", "false"),
        )
    )
    assert (model.input_names, list(model.infer().outputs), model.infer().problems) == (("x",), ["y:0"], [])
    cost = model.cost([5, 6])
    assert (cost.parameters, cost.macs) == (18, 90)


def test_a_function_that_is_called_twice_has_its_weights_once():
    square = function("f", const("w", [6, 6], dtype="DT_FLOAT"), node("y", "MatMul", "a", "w:output:0"))
    model = shapeinfer.load(graph(X, call("first", "f", "x"), call("second", "f", "first"), functions=[square]))
    cost = model.cost([5, 6])
    assert (cost.parameters, cost.macs) == (36, 360)
    assert [problem.layer for problem in model.infer([5, 7]).problems] == ["first/y"]


def test_an_operation_without_a_rule_is_never_run_and_takes_its_stated_shape():
    stated = f"list {{ shape {{ {dims(4, 2)} }} }}"
    result = shapeinfer.load(graph(placeholder("x", 4, 6), node("y", "PyFunc", "x", _output_shapes=stated))).infer()
    assert result["y"].shape == (4, 2)
    assert "unknown_type" in [problem.code for problem in result.problems]


ENTER = node("enter", "Enter", "x", frame_name='s: "loop"')


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (binary(graph(*MATMUL))[:-20], "cut short"),
        (graph(*MATMUL)[:70], "no valid GraphDef"),
        (graph(*MATMUL).replace(b"attr", b"atr"), 'no field named "atr"'),
        (graph(), "no nodes"),
        (graph(X, X), "two nodes"),
        (graph(node("y", "Relu", "nothing")), "'nothing', which the graph doesn't have"),
        (graph(X, node("y", "Relu", "x:one")), "an output's number"),
        (graph(X, node("y", "Relu", "x:1")), "nothing produces"),
        (graph(node("a", "Relu", "b"), node("b", "Relu", "a")), "cycle"),
        (graph(node("c", "Const")), "no value"),
        (graph(X, ENTER), "0 LoopCond"),
        (graph(X, ENTER, node("y", "Add", "x", "enter")), "inside and outside"),
        (graph(X, call("y", "f", "x")), "no function 'f'"),
        (graph(X, call("y", "f", "x"), functions=[function("f", call("y", "f", "a"))]), "calls itself"),
        (graph(X, call("y", "f"), functions=[function("f", result="a")]), "expected 1 inputs"),
        (b"saved_model_schema_version: 1", "no signature"),
        (saved_model(X + node("z", "Relu", "x") + node("y", "Add", "x", "z"), fed="z:0"), "doesn't feed"),
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(data, message):
    with pytest.raises(UnreadableModelError, match=message):
        shapeinfer.load(data)


def nested_calls(depth, calls_each=1):
    functions = [function("f0", result="a")]
    for level in range(1, depth):
        first = [call("first", f"f{level - 1}", "a")] * (calls_each - 1)
        functions.append(function(f"f{level}", *first, call("y", f"f{level - 1}", "first:output:0" if first else "a")))
    return graph(X, call("y", f"f{depth - 1}", "x"), functions=functions)


def nested_frames(depth):
    names = ["x", *[f"enter{level}" for level in range(depth)]]
    return graph(X, *[node(b, "Enter", a, frame_name=f's: "{b}"') for a, b in pairwise(names)])


def nested_switches(depth):
    nodes, last = [X], "x"
    for level in range(depth):
        nodes += [placeholder(f"flag{level}", dtype="DT_BOOL"), node(f"switch{level}", "Switch", last, f"flag{level}")]
        last = f"switch{level}"
    return graph(*nodes, node("y", "Relu", last))


@pytest.mark.parametrize("nested", [nested_calls, nested_switches])
def test_nesting_is_read_up_to_the_limit(nested):
    assert shapeinfer.load(nested(Limits().max_nesting)).infer({"x": [2, 6]})["y"].shape == (2, 6)


@pytest.mark.parametrize("nested", [nested_calls, nested_switches, nested_frames])
def test_deeper_nesting_is_refused(nested):
    with pytest.raises(TooLargeError, match="MAX_NESTING"):
        shapeinfer.load(nested(Limits().max_nesting + 1))


def test_calls_that_double_at_each_level_are_refused_before_they_are_copied():
    with pytest.raises(TooLargeError, match="MAX_EXPANDED_LAYERS"):
        shapeinfer.load(nested_calls(30, calls_each=2))


def test_a_saved_model_is_read_from_its_folder_or_its_file(folder):
    for given in (folder, folder / "saved_model.pb"):
        model = shapeinfer.load(given)
        assert (model.format, model.input_names) == ("savedmodel", ("x",))
        assert model.infer([2, 9, 4]).tensors["tags"].shape == (2, 7, 5)


def test_a_saved_model_may_be_text_and_its_only_signature_needs_no_name(tmp_path):
    (tmp_path / "saved_model.pbtxt").write_bytes(saved_model("".join(MATMUL), fed="x:0"))
    assert shapeinfer.load(tmp_path).infer([5, 6]).outputs["out"].shape == (5, 3)


def test_a_signature_can_be_chosen(folder):
    assert shapeinfer.load(folder, signature="embed").infer([7]).outputs["vectors"].shape == (7, 4)
    assert list(cli("model", folder, "--signature", "embed", "--json").json["outputs"]) == ["vectors"]
    assert cli("diff", folder, folder, "--signature", "embed").status == 0
    with pytest.raises(InvalidRequestError, match="its signatures are 'embed', 'serving_default'"):
        shapeinfer.load(folder, signature="other")
    with pytest.raises(InvalidRequestError, match="no signatures"):
        shapeinfer.load(graph(*MATMUL), signature="embed")


def test_a_folder_without_a_model_says_what_it_lacks(tmp_path):
    with pytest.raises(UnreadableModelError, match=r"without saved_model\.pb"):
        shapeinfer.load(tmp_path)


def test_the_analyses_see_inside_a_saved_model(folder):
    model = shapeinfer.load(folder)
    assert "x_1: at least 3" in str(model.compile().sizes())
    assert "Conv2D" in str(model.explain("tags"))
    cost = model.cost([2, 9, 4])
    assert (cost.parameters, cost.macs) == (3 * 4 * 5, 2 * 7 * 3 * 4 * 5)
    assert shapeinfer.diff(folder, folder / "saved_model.pb").compatible
    assert not shapeinfer.diff(folder, shapeinfer.load(folder, signature="embed")).compatible


def test_the_files_can_be_neither_annotated_nor_reshaped(folder):
    for model in (shapeinfer.load(folder), shapeinfer.load(graph(*MATMUL))):
        with pytest.raises(InvalidRequestError, match="no place for inferred shapes"):
            model.annotate(model.infer())
        with pytest.raises(shapeinfer.ShapeInferError, match="can't be rewritten"):
            model.reshape(sizes={"x_0": 2})


def test_without_the_plugin_the_files_are_named_for_what_they_are(folder):
    for given, what in (
        (folder / "saved_model.pb", "SavedModel"),
        (binary(graph(X)), "GraphDef"),
        (graph(X), "GraphDef"),
    ):
        with pytest.raises(UnknownFormatError, match=f"TensorFlow {what}: install the plugin shapeinfer-tensorflow"):
            shapeinfer.load(given, registry=shapeinfer.builtin_registry())
