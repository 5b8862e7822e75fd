"""First tries that go wrong, and what the answer says of them."""

import pytest

import shapeinfer
from harness import ROOT, cli


@pytest.mark.parametrize(
    ("written", "meant"), [("Conv", "Convolution"), ("conv2d", "Convolution"), ("Dense", "FullyConnected")]
)
def test_another_frameworks_name(written, meant):
    with pytest.raises(shapeinfer.UnknownTypeError, match=f"did you mean '{meant}'"):
        shapeinfer.layer(written, registry=shapeinfer.builtin_registry())


@pytest.mark.parametrize("domain", ["", "ai.onnx"])
def test_onnxs_own_names_for_its_domain(domain):
    with pytest.raises(shapeinfer.UnknownDomainError, match="is 'onnx' here"):
        shapeinfer.layer("Relu", domain=domain)


def test_a_target_without_its_value():
    (warning,) = shapeinfer.infer("Reshape", [[2, 3, 4], [2]]).problems
    assert '{"value": [...]}' in warning.message


def test_a_shape_typed_with_spaces_is_not_four_inputs():
    outcome = cli("layer", "ReLU", 1, 3, 224, 224)
    assert outcome.status == 2
    assert "1,3,224,224" in outcome.err


def test_an_inputs_divisor_is_guarded():
    assert [condition.expr for condition in shapeinfer.infer("ReLU", [["N//(M - 1)"]]).conditions] == ["M >= 2"]


def test_a_very_long_name_is_shortened():
    ((name, info),) = shapeinfer.infer("ReLU", [["n" * 900]]).symbols.items()
    assert (len(name), info.original) == (40, "n" * 900)


def test_a_size_given_as_if_it_were_an_input():
    with pytest.raises(shapeinfer.InvalidInputsError, match="'H' is one of their sizes"):
        shapeinfer.load(ROOT / "examples" / "unet.json").infer({"H": [100]})
