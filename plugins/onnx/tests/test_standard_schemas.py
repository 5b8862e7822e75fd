"""Every operator of the installed `onnx` has a rule that knows its attributes and inputs, and behaves."""

import subprocess
import sys
from collections import defaultdict

import onnx.defs
import pytest
from onnx import TensorProto

import shapeinfer
from shapeinfer import testing
from shapeinfer_onnx.element_types import DTYPES

from .rule_groups import STANDARD_RULES

OLDEST_OPSET = 7
NEWEST_OPSET = 29
OURS = {rule.name for rule in STANDARD_RULES}


def schemas_in_force():
    """Each schema of the default domain, with the first opset of ours at which it holds."""
    history = defaultdict(dict)
    for schema in onnx.defs.get_all_schemas_with_history():
        if not schema.domain and schema.since_version <= NEWEST_OPSET:
            history[schema.name][schema.since_version] = schema
    for versions in history.values():
        newest_first = sorted(versions, reverse=True)
        oldest = next((since for since in newest_first if since <= OLDEST_OPSET), 0)
        yield from ((max(since, OLDEST_OPSET), versions[since]) for since in newest_first if since >= oldest)


SCHEMAS = list(schemas_in_force())


def rules_and_schemas():
    registry = shapeinfer.default_registry()
    return [(registry.find(s.name, "onnx", version), s) for version, s in SCHEMAS if s.name in OURS]


def label(rule):
    return f"{rule.name}-{rule.since}"


def test_every_operator_has_a_rule_at_every_opset():
    registry = shapeinfer.default_registry()
    assert len(SCHEMAS) > 400
    for version, schema in SCHEMAS:
        assert registry.find(schema.name, "onnx", version).name == schema.name


def test_every_attribute_is_a_field_or_ignored():
    for rule, schema in rules_and_schemas():
        ignored = {name for base in rule.params.__mro__ for name in vars(base).get("ignored", ())}
        assert set(schema.attributes) <= ignored | set(rule.params.model_fields), label(rule)


def test_every_field_is_an_attribute_at_some_opset():
    attributes = defaultdict(set)
    for _, schema in SCHEMAS:
        attributes[schema.name] |= set(schema.attributes)
    for rule in STANDARD_RULES:
        assert set(rule.params.model_fields) <= attributes[rule.name], label(rule)


def test_required_attributes_and_defaults_are_the_schemas():
    for rule, schema in rules_and_schemas():
        for name, field in rule.params.model_fields.items():
            attribute = schema.attributes.get(name)
            if attribute is None:
                assert not field.is_required(), (label(rule), name)
            elif attribute.default_value.type:
                default = onnx.helper.get_attribute_value(attribute.default_value)
                default = default.decode() if isinstance(default, bytes) else default
                default = tuple(default) if isinstance(default, list) else default
                assert field.default in (default, DTYPES.get(default)), (label(rule), name)
            elif rule.name != "Constant":  # its later opsets have other attributes for the value
                assert field.is_required() == attribute.required, (label(rule), name)


def test_input_counts_are_the_schemas():
    for rule, schema in rules_and_schemas():
        required = sum(not slot.optional for slot in rule.inputs)
        most = 2**31 - 1 if any(slot.variadic for slot in rule.inputs) else len(rule.inputs)
        assert (required, most) == (schema.min_input, schema.max_input), label(rule)


def test_every_output_of_the_schemas_can_be_asked_for():
    for rule, schema in rules_and_schemas():
        if rule.name != "Split":
            case = {"version": max(schema.since_version, rule.since), "num_outputs": schema.max_output}
            layer = shapeinfer.layer(rule.name, rule.example["params"], domain="onnx", **case)
            assert len(layer.shapes(*rule.example["inputs"])) == schema.max_output, label(rule)


def test_every_element_type_has_a_name():
    known = set(TensorProto.DataType.values()) - {TensorProto.UNDEFINED}
    assert known <= set(DTYPES)
    if onnx.defs.onnx_opset_version() >= NEWEST_OPSET:  # an older onnx lacks the latest dtypes
        assert known == set(DTYPES)


def test_the_rules_import_neither_onnx_nor_numpy():
    code = "import sys, shapeinfer_onnx.standard; sys.exit(bool({'onnx', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("rule", STANDARD_RULES, ids=label)
def test_the_example_works_with_symbols_and_spoilt_input(rule):
    answer = testing.check_rule(rule, tries=20)
    assert not answer.problems
    assert all(output.shape is not None and output.dtype for output in answer.outputs)
    assert rule.summary.endswith(".")
    assert rule.params.model_json_schema()["type"] == "object"
    testing.check_bad_input(rule, tries=60)
