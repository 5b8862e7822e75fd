"""What holds for every rule of ours, in any dialect."""

import shapeinfer
from harness import PLUGINS, every_rule

OURS = {"builtin", *(plugin.name for plugin in PLUGINS)}
NEED_NUMBERS = {
    # The size of the axis decides how many outputs these have.
    "aten/chunk",
    "aten/split",
    "aten/unbind",
    "aten/squeeze",  # it passes over an axis that isn't 1, so the size decides the rank
    "openvino/Squeeze",  # it removes a named axis only if that is 1, so a name leaves the rank open
}


def with_names(index, given):
    """An example's input with a name for each size. Constants and empty axes stay as they are."""
    tensor = given if isinstance(given, dict) else {"shape": given}
    if given is None or "value" in tensor or tensor.get("shape") is None:
        return given
    return tensor | {"shape": [f"d{index}_{axis}" if size else 0 for axis, size in enumerate(tensor["shape"])]}


def needs_numbers(rule):
    example = rule.example
    inputs = [with_names(index, given) for index, given in enumerate(example.get("inputs", ()))]
    options = {"version": example.get("version", rule.since), "num_outputs": example.get("num_outputs")}
    try:
        result = shapeinfer.infer(rule.name, inputs, example.get("params"), domain=rule.domain, **options)
    except shapeinfer.NeedsConcreteError:
        return True
    return any(problem.code == "needs_concrete" for problem in result.problems)


def test_examples_have_formulas():
    """`check_rule` passes a rule that asks for numbers, so it would miss one that has lost its formulas."""
    rules = [rule for rule in every_rule() if rule.plugin in OURS]
    assert {rule.plugin for rule in rules} == OURS
    assert {f"{rule.domain}/{rule.name}" for rule in rules if needs_numbers(rule)} == NEED_NUMBERS
