"""Single operations, beside TensorFlow."""

import pytest

import shapeinfer
import tensorflow_engine
from shapeinfer_tensorflow.tensorflow.files.outputs import OUTPUTS
from tensorflow_requests import DRAWS, near_example

RULES = {rule.name: rule for rule in shapeinfer.default_registry().rules() if rule.domain == "tensorflow"}

# These need a graph around them, or real files or tables as inputs. Most are among the graphs' tests.
NOT_ALONE = {
    *(name for name, rule in RULES.items() if rule.kind in ("control", "input", "sequence", "state")),
    *(name for name in RULES if name.startswith(("Decode", "LookupTable", "Ref", "_Fused")) and name != "DecodeRaw"),
    *("Assert", "IsVariableInitialized", "MergeSummary", "ParseExample", "ParseExampleV2", "PrintV2"),
}
RETIRED = {"BatchNormWithGlobalNormalization", "TopK"}  # TensorFlow runs them only in graphs of old versions
# Only their examples are run. Bad input crashes the first kernels, and we don't check the settings of the others.
AS_IN_THE_EXAMPLE = {
    *("CombinedNonMaxSuppression", "FusedPadConv2D", "FusedResizeAndPadConv2D", "LSTMBlockCell"),
    *("RaggedRange", "RaggedTensorToSparse", "RaggedTensorToTensor", "SparseReorder", "StringNGrams"),
    *(name for name in RULES if "RFFT" in name),
    *("BroadcastArgs", "HistogramSummary", "QuantizeAndDequantizeV3", "ScalarSummary"),
    *(name for name in RULES if "UniformInt" in name or (name.startswith("Stateless") and name.endswith("V2"))),
}


@pytest.mark.parametrize("type", sorted(RULES.keys() - NOT_ALONE - RETIRED))
def test_near_the_example(type):
    example = RULES[type].example
    draw = near_example(RULES[type])
    if type in AS_IN_THE_EXAMPLE:
        draw = lambda rng: (example["params"], example["inputs"])  # noqa: E731
    tensorflow_engine.compare("examples", type, draw, tries=8)


@pytest.mark.parametrize("type", DRAWS)
def test_drawn_requests(type):
    tensorflow_engine.compare("draws", type, DRAWS[type], tries=60)


def definitions():
    # The class table lists _RefSwitchN, which has no definition.
    return [(rule, tensorflow_engine.definition(name)) for name, rule in RULES.items() if name != "_RefSwitchN"]


def test_every_attribute_is_known_and_may_be_stripped():
    for rule, definition in definitions():
        ignored = {name for base in rule.params.__mro__ for name in vars(base).get("ignored", ())}
        for attribute in definition.attr:
            field = rule.params.model_fields.get(attribute.name)
            assert field or attribute.name in ignored, (rule.name, attribute.name)
            assert not (field and field.is_required() and attribute.HasField("default_value")), (rule.name, attribute)


def test_the_outputs_have_their_real_names():
    for rule, definition in definitions():
        lengths = [output.number_attr or output.type_list_attr for output in definition.output_arg]
        names = [f"{o.name}*{n}" if n else o.name for o, n in zip(definition.output_arg, lengths, strict=True)]
        assert OUTPUTS.get(rule.name) == (None if lengths == [""] else names), rule.name
