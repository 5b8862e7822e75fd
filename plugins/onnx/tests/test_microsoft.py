"""onnxruntime's own operators: against real runs where the CPU has a kernel, else against their schemas' text."""

import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema, get_all_opkernel_def

import shapeinfer
from shapeinfer.dims import evaluate
from shapeinfer.testing import check_bad_input, check_rule

from .real_runs.microsoft_cases import CASES
from .real_runs.single_node import assert_fits_runs
from .rule_groups import ONNXRUNTIME_RULES


def infer(type, *inputs, num_outputs=None, **params):
    return shapeinfer.infer(type, inputs, params, domain="com.microsoft", num_outputs=num_outputs)


@pytest.mark.parametrize("case", CASES, ids=repr)
def test_fits_real_runs(case):
    assert_fits_runs(case)


@pytest.mark.parametrize("rule", ONNXRUNTIME_RULES, ids=lambda rule: f"{rule.domain}/{rule.name}")
def test_rule_is_consistent_and_refuses_cleanly(rule):
    assert not check_rule(rule, tries=25).problems
    check_bad_input(rule, tries=80)


def test_rules_have_the_inputs_and_attributes_of_their_schemas():
    newest_first = sorted(get_all_operator_schema(), key=lambda schema: -schema.since_version)
    schemas = {(schema.domain or "onnx", schema.name): schema for schema in newest_first}
    for rule in ONNXRUNTIME_RULES:
        schema = schemas[rule.domain, rule.name]
        optional = [given.option != given.option.Single for given in schema.inputs]
        assert [slot.optional for slot in rule.inputs] == optional, rule
        known = {*rule.params.model_fields, *[n for base in rule.params.__mro__ for n in vars(base).get("ignored", ())]}
        assert set(schema.attributes) <= known, rule


def test_every_operator_that_the_cpu_runs_and_the_tools_write_has_a_rule():
    registry = shapeinfer.default_registry()
    kernels = {k.op_name for k in get_all_opkernel_def() if k.domain == "com.microsoft"}
    written = {name for name in kernels if name.startswith(("QLinear", "Fused", "Nhwc", "Skip", "DynamicQuantize"))}
    assert len(written) > 15
    assert [name for name in written if not registry.versions(name, "com.microsoft")] == []


# The CPU provider has no kernel for these, so the shapes are worked out from each schema's text.
@pytest.mark.parametrize(
    ("type", "shapes"),
    [
        ("BiasAdd", [(2, 5, 320)]),
        ("BiasSplitGelu", [(2, 5, 1280)]),
        ("BiasDropout", [(2, 5, 8)] * 2),
        ("GroupNorm", [(2, 16, 16, 64)]),
        ("SkipGroupNorm", [(2, 16, 16, 64)] * 2),
        ("NhwcConv", [(1, 30, 30, 8)]),
        ("NhwcFusedConv", [(1, 30, 30, 8)]),
        ("GemmFastGelu", [(2, 5, 8)]),
        ("GemmFloat8", [(16, 48)]),
        ("DecoderMaskedSelfAttention", [(2, 1, 64), (2, 2, 2, 32, 32)]),
        ("DecoderMaskedMultiHeadAttention", [(2, 1, 64), (2, 2, 9, 32), (2, 2, 9, 32), (2, 2, 1, 4)]),
        ("LongformerAttention", [(2, 8, 16)]),
        ("PackedAttention", [(7, 16)]),
        ("PackedMultiHeadAttention", [(7, 24)]),
        ("PagedAttention", [(7, 32), (10, 256, 2, 8), (10, 256, 2, 8)]),
        ("SparseAttention", [(1, 1, 32), (1, 2, 32, 8), (1, 2, 32, 8)]),
        ("RestorePadding", [(2, 5, 16)]),
        ("RelativePositionBias", [(1, 8, 5, 5)]),
        ("GatedRelativePositionBias", [(2, 2, 5, 5)]),
        ("GemmaRotaryEmbedding", [(2, 4, 5, 8)] * 2),
        ("SwiGLU", [(2, 5, 16)]),
        ("QLinearReduceMean", [(2, 1)]),
        ("QOrderedMatMul", [(2, 5, 64)]),
        ("QOrderedAttention", [(2, 5, 32)]),
    ],
)
def test_examples_without_a_kernel(type, shapes):
    example = shapeinfer.default_registry().find(type, "com.microsoft").example
    assert list(infer(type, *example["inputs"], **example["params"]).shapes) == shapes


def test_removing_the_padding_leaves_at_most_every_token():
    result = infer("RemovePadding", [2, 5, 16], [2])
    assert result.shapes[1:] == ((2, 5), (3,), (1,))
    assert result.symbols[str(result.shapes[0][0])].max == 10


def test_a_shared_buffer_keeps_its_length():
    inputs = ["B", 1, 16], [16, 48], [48], None, [2, "B", 2, 64, 8], None, [1]
    assert infer("Attention", *inputs, num_heads=2, past_present_share_buffer=1).shapes[1][3] == 64


def test_trilu_refuses_a_vector_as_onnxruntime_does():
    with pytest.raises(shapeinfer.InvalidInputsError, match="rank 2 or more"):
        infer("Trilu", [4])


def test_the_position_table_limits_the_sequence():
    result = infer("EmbedLayerNormalization", ["B", "S"], None, [100, 8], [512, 8], None, [8], [8])
    assert [condition.expr for condition in result.conditions] == ["S <= 512"]


def _group_query(total):
    new, past = [1, "S", 16], [1, 2, "P", 8]
    inputs = [1, "S", 32], new, new, past, past, [1], {"shape": [], "value": total}
    return infer("GroupQueryAttention", *inputs, num_outputs=3, num_heads=4, kv_num_heads=2)


def test_a_grouped_cache_is_as_long_as_the_total_or_its_buffer():
    assert str(_group_query(["P + S"]).shapes[1][2]) == "P + S"
    length = _group_query(["T"]).shapes[1][2]
    assert [evaluate(length, {"P": past, "T": 5}) for past in (4, 64)] == [5, 64]


def test_a_grouped_cache_is_not_guessed_without_the_total():
    result = _group_query(None)
    assert result.symbols[str(result.shapes[1][2])].cause == "missing_value"
    assert [problem.code for problem in result.problems] == ["missing_value"]


def test_a_packed_table_is_not_guessed_without_its_dtype():
    result = infer("GatherBlockQuantized", [100, 16], [5], [100, 1])
    bounds = result.symbols[str(result.shapes[0][1])]
    assert (bounds.min, bounds.max) == (16, 32)


@pytest.mark.parametrize(
    ("type", "inputs", "params", "words"),
    [
        ("Attention", [[2, 5, 16], [12, 48]], {"num_heads": 2}, "expected 16, found 12"),
        ("Attention", [[2, 5, 16], [16, 48]], {"num_heads": 3}, "multiple of 3"),
        ("Attention", [[2, 5, 16], [16, 48], None, [2, 4]], {"num_heads": 2}, "a flag for each key"),
        ("MultiHeadAttention", [[2, 5, 16], [2, 7, 16], [2, 6, 16]], {"num_heads": 2}, "the value"),
        ("RotaryEmbedding", [[1, 9, 16], [1, 9], [8, 4], [8, 4]], {}, "must fit the caches"),
        ("SkipLayerNormalization", [[2, 5, 8], [2, 4, 8], [8]], {}, "the residual"),
        ("MatMulNBits", [[2, 30], [8, 1, 16], [8]], {"K": 32, "N": 8}, "inner sizes"),
        ("QLinearConcat", [[], [], [2], []], {"axis": 0}, "three inputs for each tensor"),
    ],
)
def test_refuses_what_cannot_run(type, inputs, params, words):
    with pytest.raises(shapeinfer.ShapeInferError, match=words):
        infer(type, *inputs, **params)


@pytest.mark.parametrize(("mask", "complete"), [(None, True), ("mask", False)])
def test_the_unchecked_mask_of_a_decoders_self_attention_leaves_the_sizes_incomplete(mask, complete):
    inputs = {"x": [2, 1, 64], "w": [64, 192], "b": [192], "mask": [2, "T"], "past": [2, 2, 2, 32, 32]}
    layer = {
        "name": "y",
        "type": "com.microsoft/DecoderMaskedSelfAttention",
        "params": {"num_heads": 2, "past_present_share_buffer": 1},
        "inputs": ["x", "w", "b", mask, "past", None, {"value": [3], "dtype": "int32"}],
    }
    sizes = shapeinfer.load({"inputs": inputs, "layers": [layer]}).compile().sizes()
    assert sizes.to_json()["complete"] is complete
