"""Reading exported programs. Expected shapes are worked out by hand."""

import zipfile

import pytest

import shapeinfer
from shapeinfer import Limits, TooLargeError, UnknownFormatError, UnreadableModelError
from shapeinfer.dims import holds
from torch_programs import (
    BFLOAT16,
    BOOL,
    INT64,
    archive,
    node,
    number,
    program,
    stored,
    subgraph,
    symbol,
    tensors,
    zipped,
)

RELU = node("y", "relu.default", self="x")
SIMPLE = program({"x": stored("s0", 4)}, RELU)
COND = "torch.ops.higher_order.cond"
NO_GRAD = "torch.ops.higher_order.wrap_with_set_grad_enabled"


def load(document):
    return shapeinfer.load(archive(document))


def shape(result, name="y"):
    return result[name].to_json()["shape"]


def codes(result):
    return [problem.code for problem in result.problems]


def works_at(result, **sizes):
    return all(holds(condition.predicate, sizes) for condition in result.conditions)


@pytest.mark.parametrize(
    "data",
    [
        archive(SIMPLE),
        archive(SIMPLE, zipfile.ZIP_DEFLATED),
        zipped({"archive_format": "pt2", "models/encoder.json": SIMPLE}),
        zipped({"version": "7.3", "serialized_exported_program.json": SIMPLE, "serialized_state_dict.json": b"\x80"}),
    ],
    ids=["stored", "deflated", "without a top folder", "flat"],
)
def test_each_layout_is_read(data):
    model = shapeinfer.load(data)
    assert (model.format, shape(model.infer())) == ("pt2", ["batch", 4])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (archive(SIMPLE | {"schema_version": {"major": 9}}), "schema version 9"),
        (archive({"schema_version": 2}), "schema version 2"),
        (archive(SIMPLE | {"graph_module": {"graph": 1}}), "malformed at graph_module.graph"),
        (archive("{"), "malformed at its JSON"),
        (archive("[" * 100_000), "malformed at its JSON"),
        (archive(SIMPLE, zipfile.ZIP_BZIP2), "another method than deflate"),
        (archive(SIMPLE).replace(b"relu", b"tanh"), "can't unpack"),
        (zipped({"a/archive_format": "pt2", "a/data/aotinductor/model/x.so": ""}), "AOTInductor"),
        (zipped({"a/archive_format": "pt2", "a/models/a.json": "", "a/models/b.json": ""}), "2 programs"),
        (archive(program({"x": stored(1)}, node("", "relu.default", self="x"))), "at least 1 character"),
        (archive(program({"x": stored(1)}, node("y", COND, "x"))), "don't fit its operator"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, message):
    with pytest.raises(UnreadableModelError, match=message):
        shapeinfer.load(data)


@pytest.mark.parametrize(("member", "what"), [("data.pkl", "checkpoint"), ("constants.pkl", "TorchScript")])
def test_other_files_of_pytorch_get_the_lines_that_export(member, what):
    with pytest.raises(UnknownFormatError, match=rf"{what}.*\n.*torch.export.export\(.*\n.*torch.export.save\("):
        shapeinfer.load(zipped({"m/data.pkl": "", f"m/{member}": ""}))


def test_a_member_past_the_limit_is_not_unpacked():
    with Limits(max_member_bytes=100).in_force(), pytest.raises(TooLargeError, match="SHAPEINFER_MAX_MEMBER_BYTES"):
        load(SIMPLE)


def test_wrappers_count_as_nesting():
    nested = RELU
    for _ in range(3):
        nested = node("y", NO_GRAD, False, subgraph(["x"], nested), "x")
    document = program({"x": stored(2)}, nested)
    assert shape(load(document).infer()) == [2]
    with Limits(max_nesting=2).in_force(), pytest.raises(TooLargeError, match="SHAPEINFER_MAX_NESTING"):
        load(document)


def test_sizes_get_readable_names():
    inputs = {
        "x": stored("s7", 3, "s1", "s2"),
        "ids": stored("s7", "s3"),
        "mask": stored("s7", f"Add({symbol('s3')}, Integer(1))"),
        "old": stored("s7", "2*s3"),
    }
    result = load(program(inputs, RELU)).infer()
    assert [shape(result, name) for name in inputs] == [
        ["batch", 3, "height", "width"],
        ["batch", "ids_dim1"],
        ["batch", "ids_dim1 + 1"],
        ["batch", "2*ids_dim1"],
    ]


def test_a_derived_size_is_named_as_a_whole():
    result = load(program({"x": stored(f"Mul(Integer(8), {symbol('s0')})")}, RELU, ranges={"8*s0": (16, 32)})).infer()
    assert [size for size in range(1, 50) if works_at(result, x_dim0=size)] == [16, 24, 32]


def test_a_guard_on_a_derived_size_cancels():
    size = "L['x'].size()[0]"
    inputs = {"x": stored(f"Mul(Integer(8), {symbol('s0')})")}
    result = load(program(inputs, RELU, guards=[f"({size} * {size}) % ({size} // 8) == 0"])).infer()
    assert not [condition for condition in result.conditions if "guard" in condition.reason]


@pytest.mark.parametrize(("low", "valid"), [(2, [1, 2, 3, 4]), (3, [3, 4])])
def test_a_range_holds_but_for_minimums_up_to_2(low, valid):
    result = load(program({"x": stored("s0", 4)}, RELU, ranges={"s0": (low, 4)})).infer()
    assert [size for size in range(1, 9) if works_at(result, batch=size)] == valid
    assert all("export" in condition.reason for condition in result.conditions)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": [2, 5], "z": [2]}, "the export fixes axis 1 of 'x': expected 4, found 5"),
        ({"x": [2, 4], "z": [3]}, "the export ties axis 0 of 'z' to other sizes: expected 2, found 3"),
        ({"x": [2], "z": [2]}, "input 'x' has the wrong rank"),
    ],
)
def test_other_inputs_than_the_export_takes_fail(inputs, message):
    (problem,) = load(program({"x": stored("s0", 4), "z": stored("s0")}, RELU)).infer(inputs).problems
    assert message in problem.message


@pytest.mark.parametrize(
    ("guard", "valid"),
    [
        ("(L['x'].size()[0] // 2) != 1", [1, 4, 5, 6]),
        ("max(1, (-3) + L['x'].size()[0]) == 1", [1, 2, 3, 4]),
        ("L['x'].size()[0] % 2 == 0 and not (L['x'].size()[0]**2 > 16)", [2, 4]),
        ("math.trunc(2.0*float(L['x'].size()[0])) >= L['flat_args'][0].size()[1] + 6", [5, 6]),
    ],
)
def test_guards_become_conditions(guard, valid):
    model = load(program({"x": stored("s0", 4)}, RELU, guards=[guard]))
    assert [size for size in range(1, 7) if works_at(model.infer(), batch=size)] == valid
    assert [size for size in range(1, 7) if not model.infer([size, 4]).problems] == valid
    assert model.compile().sizes().complete


@pytest.mark.parametrize(
    "guard",
    [
        "L['x'].stride()[0] == 4",
        "L['other'].size()[0] == 4",
        "print('run') is None",
        "L['x'].size()[0] // 0 == 1",
        "L['x'].size()[0]**99**99 == 1",
        "math.trunc(0.7*L['x'].size()[0]) > 1",
        "(" * 5000,
        "-" * 5000 + "1",
    ],
    ids=lambda guard: guard[:30],
)
def test_a_guard_without_a_formula_leaves_the_answer_incomplete(guard, capsys):
    model = load(program({"x": stored("s0", 4)}, RELU, guards=[guard]))
    assert codes(model.infer()) == ["unchecked_guard"]
    assert not model.compile().sizes().complete
    assert not capsys.readouterr().out


def test_computed_arguments_reach_the_rule():
    nodes = [
        node(number("n"), "sym_size.int", self="x", dim=0),
        node(number("twice"), "_operator.mul", a=number("n"), b=2),
        node("y", "view.default", self="x", size=["twice", 2]),
    ]
    model = load(program({"x": stored("s0", 4)}, *nodes))
    assert (shape(model.infer()), shape(model.infer([3, 4]))) == (["2*batch", 2], [6, 2])


def test_one_computed_number_may_stand_for_a_list():
    nodes = [node(number("n"), "sym_numel.default", self="x"), node("y", "view.default", self="x", size=number("n"))]
    assert shape(load(program({"x": stored("s0", 4)}, *nodes)).infer()) == ["4*batch"]


def test_a_computed_fraction_is_no_size():
    nodes = [node(number("n"), "_operator.truediv", a=3, b=2), node("y", "view.default", self="x", size=["n"])]
    (problem,) = load(program({"x": stored(4)}, *nodes)).infer().problems
    assert "a whole number" in problem.message


@pytest.mark.parametrize(
    ("operator", "other", "dtype"), [("mul", 2, "int64"), ("mul", 2.0, "float32"), ("gt", 2, "bool")]
)
def test_a_computed_number_keeps_its_type(operator, other, dtype):
    nodes = [
        node(number("n"), "sym_size.int", self="x", dim=0),
        node(number("value"), f"_operator.{operator}", a=number("n"), b=other),
        node("y", "full.default", size=[2], fill_value=number("value")),
    ]
    model = load(program({"x": stored("s0", 4)}, *nodes))
    assert (model.infer()["y"].dtype, model.infer([3, 4])["y"].dtype) == (dtype, dtype)


def test_equal_numbers_of_two_kinds_promote_differently():
    nodes = [node("y", "add.Tensor", self="x", other=1), node("z", "add.Tensor", self="x", other=1.0)]
    result = load(program({"x": stored(2, dtype=INT64)}, *nodes)).infer()
    assert (result["y"].dtype, result["z"].dtype) == ("int64", "float32")


def test_an_in_place_form_keeps_its_shape_and_dtype():
    inputs = {"x": stored("s0", 4, dtype=BFLOAT16), "z": stored("s1", 4)}
    model = load(program(inputs, node("y", "add_.Tensor", self="x", other="z")))
    assert model.infer({"x": [3, 4], "z": [1, 4]})["y"][:2] == ((3, 4), "bfloat16")
    assert codes(model.infer({"x": [1, 4], "z": [3, 4]})) == ["shape_mismatch"]


@pytest.mark.parametrize("target", ["unsqueeze_.default", "unsqueeze_copy.default"])
def test_other_forms_of_a_view_have_its_shape(target):
    assert shape(load(program({"x": stored(3)}, node("y", target, self="x", dim=0))).infer()) == [1, 3]


def test_a_value_that_is_overwritten_through_a_view_is_not_followed():
    nodes = [
        node("positions", "arange.default", end=4),
        node("view", "view.default", self="positions", size=[2, 2]),
        node("written", "mul_.Tensor", self="view", other=0),
        node("y", "index_select.default", self="x", dim=0, index="positions"),
    ]
    result = load(program({"x": stored(2)}, *nodes)).infer()
    assert (shape(result), codes(result), result["positions"].value) == ([4], [], None)


@pytest.mark.parametrize(
    "steps",
    [
        [node("v", "slice.Tensor", self="p"), node("w", "fill_.Scalar", self="v", value=0)],
        [node("v", "atleast_2d.default", self="p"), node("w", "zero_.default", self="v")],
        [node("w", "mul.out", self="p", other=0, out="p")],
        [
            node("v", NO_GRAD, False, subgraph(["a"], node("b", "slice.Tensor", self="a")), "p"),
            node("w", "zero_.default", self="v"),
        ],
    ],
    ids=["slice", "rare view", "out", "view from a wrapper"],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_every_way_to_overwrite_drops_the_value(steps, wrapped):
    made = node("p", "arange.default", end=4)
    if wrapped:
        made = node("p", NO_GRAD, False, subgraph([], made))
    read = node("y", "index_select.default", self="x", dim=0, index="p")
    assert shape(load(program({"x": stored(2)}, made, *steps, read)).infer()) == [4]


def test_a_value_that_is_given_for_an_overwritten_input_is_not_followed():
    nodes = [
        node("view", "slice.Tensor", self="p"),
        node("written", "zero_.default", self="view"),
        node("y", "index_select.default", self="x", dim=0, index="p"),
    ]
    model = load(program({"x": stored(2), "p": stored(3, dtype=INT64)}, *nodes))
    result = model.infer({"p": {"shape": [3], "dtype": "int64", "value": [7, 8, 9]}})
    assert (shape(result), codes(result)) == ([3], [])


def test_stored_sizes_are_only_declarations():
    result = load(program({"x": stored(2, 4)}, RELU, declared={"y": stored(2, 5)})).infer()
    assert (shape(result), codes(result)) == ([2, 4], ["declared_differs"])


@pytest.mark.parametrize(
    "unknown", [node("y", "torch.ops.acme.fused.default", x="x"), node("y", "relu.other", self="x", repeats=2)]
)
def test_without_a_rule_the_stored_sizes_are_used_with_a_warning(unknown):
    result = load(program({"x": stored(2, 4)}, unknown, declared={"y": stored(4, 4)})).infer()
    assert (shape(result), codes(result)) == ([4, 4], ["unknown_type"])


def test_a_failure_gives_its_module_and_source_line():
    metadata = {
        "nn_module_stack": "L__self__,,net.Net;L__self__head.0,head.0,torch.nn.modules.linear.Linear",
        "stack_trace": 'File "/work/torch/net.py", line 12, in forward\n    return self.head(x)\n'
        '  File "site-packages/torch/nn/modules/linear.py", line 134, in forward\n    return F.linear(',
    }
    linear = node("y", "linear.default", input="x", weight="p_weight", metadata=metadata)
    model = load(program({"p_weight": stored(2, 4), "x": stored(1, "s0")}, linear, guards=["L['x'].size()[1] == 4"]))
    (problem,) = model.infer([1, 5]).problems
    assert problem.message.endswith(", in module head.0, at net.py:12: return self.head(x)")


def test_a_viewer_is_shown_no_stand_in_for_a_computed_size_or_a_missing_module():
    metadata = {"nn_module_stack": ",".join(["_empty_nn_module_stack_from_metadata_hook"] * 3)}
    size = node(number("rows"), "sym_size.int", self="x", dim=0, metadata=metadata)
    computed = node("y", "view.default", self="x", size=["rows", 2, 2])
    constant = node("z", "view.default", self="y", size=[1, -1])
    model = load(program({"x": stored("s0", 4)}, size, computed, constant))
    layers = {layer["name"]: layer for layer in model.details(model.infer([5, 4]))["layers"]}
    assert "module" not in layers["rows"]
    assert "attributes" not in layers["y"]
    assert layers["z"]["attributes"] == {"size": "[1, -1]"}


def test_a_branch_on_data_gives_either_size():
    doubled = subgraph(["a"], node("b", "cat.default", tensors=tensors("a", "a")))
    choice = node("y", COND, "test", doubled, subgraph(["a"]), tensors("x"))
    result = load(program({"test": stored(dtype=BOOL), "x": stored(3, 4)}, choice)).infer()
    rows, columns = shape(result)
    assert (result.symbols[rows].min, result.symbols[rows].max, columns) == (3, 6, 4)


def test_a_scan_stacks_what_its_body_gives_beside_the_carried_tensors():
    body = subgraph(["state", "row", "w"], node("product", "mv.default", self="w", vec="row"))
    body["as_graph"]["graph"]["outputs"] = [tensors("state", "product")]
    scan = node(tensors("last", "y"), "torch.ops.higher_order.scan", body, tensors("h"), tensors("x"), tensors("w"))
    result = load(program({"h": stored(7), "x": stored("s0", 4), "w": stored(5, 4)}, scan)).infer()
    assert (shape(result, "last"), shape(result)) == ([7], ["batch", 5])


def test_a_backward_operator_may_leave_gradients_out():
    arguments = {"grad_output": "g", "input": "x", "weight": "w", "output_mask": {"as_bools": [False, True, False]}}
    backward = node("y", "convolution_backward.default", **arguments)
    backward["outputs"] = [{"as_none": True}, *backward["outputs"], {"as_none": True}]
    result = load(program({"g": stored(2, 6, 5), "x": stored(2, 4, 7), "w": stored(6, 4, 3)}, backward)).infer()
    assert (shape(result), codes(result)) == ([6, 4, 3], [])


def test_a_deformable_convolution_needs_offsets_for_each_window():
    inputs = {"x": stored(2, 4, "s0", 9), "w": stored(6, 4, 3, 3), "o": stored(2, 18, 4, 7), "m": stored(2, 1)}
    arguments = {"input": "x", "weight": "w", "offset": "o", "mask": "m", "bias": "b", "stride_h": 2, "pad_h": 1}
    deform = node("y", "torch.ops.torchvision.deform_conv2d.default", **arguments)
    result = load(program(inputs | {"b": stored(6)}, deform)).infer()
    assert shape(result) == [2, 6, 4, 7]
    assert [height for height in range(1, 12) if works_at(result, x_dim2=height)] == [7, 8]


def test_position_sensitive_pooling_divides_the_channels():
    pool = node("y", "torch.ops.torchvision.ps_roi_pool.default", input="x", rois="r", pooled_height=2, pooled_width=3)
    assert shape(load(program({"x": stored(1, 24, 9, 9), "r": stored(7, 5)}, pool)).infer()) == [7, 4, 2, 3]


def test_autocast_changes_the_dtype_of_products():
    body = subgraph(["a"], node("b", "mm.default", self="a", mat2="a"))
    arguments = [{"as_string": "cpu"}, {"as_scalar_type": BFLOAT16}, True, False, body, "x"]
    wrapper = node("y", "torch.ops.higher_order.wrap_with_autocast", *arguments)
    assert load(program({"x": stored(3, 3)}, wrapper)).infer()["y"][:2] == ((3, 3), "bfloat16")


def test_distances_are_no_multiply_accumulates():
    cost = load(program({"x": stored(5, 4)}, node("y", "cdist.default", x1="x", x2="x"))).cost()
    assert (cost.macs, cost.complete) == (0, True)


def test_the_work_of_an_einsum_is_known_only_in_the_order_of_its_operands():
    def cost(**path):
        chain = node("y", "einsum.default", equation={"as_string": "ij,kj,kl->il"}, tensors=tensors(*"xxx"), **path)
        return load(program({"x": stored(5, 4)}, chain)).cost()

    assert (cost().macs, cost().complete) == (5 * 4 * 5 + 5 * 5 * 4, True)
    assert not cost(path=[1, 2, 0, 1]).complete
