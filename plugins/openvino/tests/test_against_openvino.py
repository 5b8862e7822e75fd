"""Every version of every operation, as a one-layer IR that OpenVINO and we both read.

Each rule's example and those of more_cases.py are varied at random: sizes, constants and attributes.
A case in which we differ fails, unless known_differences.py covers it.
"""

import os
import random
import re
from copy import deepcopy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import NamedTuple, get_args

import pytest

import shapeinfer
from shapeinfer import dtypes
from shapeinfer.dialect import typed
from shapeinfer.dims import evaluate, holds, names_in
from shapeinfer.testing import check_bad_input, check_rule

TRIES = int(os.environ.get("OPENVINO_TRIES", 5))  # for each case; raise it for a longer search
NEWEST_OPSET = 17
# These need more than one layer; test_control.py and test_files.py set them against OpenVINO.
ELSEWHERE = {"Parameter", "Constant", "Result", "If", "Loop", "TensorIterator", "ReadValue", "Assign"}


def opsets():
    """Each version of each operation, with the first opset that has it, from the headers that OpenVINO installs."""
    spec, first = find_spec("openvino"), {}
    for number in range(1, NEWEST_OPSET + 1) if spec else ():
        table = Path(spec.origin).parent / "include" / "openvino" / "opsets" / f"opset{number}_tbl.hpp"
        for entry in re.findall(
            r"^_OPENVINO_OP_REG\((\w+), ([\w:]+)\)", table.read_text() if table.exists() else "", re.M
        ):
            first.setdefault(entry, number)
    return sorted((name, number) for (name, _), number in first.items())


OPERATIONS = opsets()
MORE = run_path(Path(__file__).with_name("more_cases.py"))["MORE"]
DIFFERENCES = run_path(Path(__file__).with_name("known_differences.py"))["DIFFERENCES"]


def with_dtypes(case, version):
    inputs = [given if isinstance(given, dict) else typed("float32", *given) for given in case["inputs"]]
    return {"params": case["params"], "inputs": inputs, "version": version}


def cases_of(name, version):
    rule = shapeinfer.default_registry().find(name, "openvino", version)
    found = [deepcopy(c) for c in (rule.example, *MORE.get(name, ())) if version in c.get("versions", [version])]
    if (name, version) == ("BatchNormInference", 1):
        del found[0]  # the example has the later order of inputs
    return rule, [with_dtypes(case, version) for case in found]


def words_in(annotation):
    return [word for part in get_args(annotation) for word in ([part] if isinstance(part, str) else words_in(part))]


def nudged(value, rng, least):
    if isinstance(value, list):
        place = rng.randrange(len(value) or 1)
        return [nudged(item, rng, least) if index == place else item for index, item in enumerate(value)]
    if isinstance(value, bool):
        return not value
    if isinstance(value, float):
        return value * rng.choice([0.5, 0.3, 1.25, 3])
    if isinstance(value, int) and abs(value) < 999:
        return max(value + rng.choice([-3, -2, -1, 1, 2, 3]), least)
    return value


def least_value(parameter):
    if "axis" in parameter or parameter.endswith(("_dims", "top_k")):
        return -9
    return 0 if "pad" in parameter else 1


def varied(case, rule, rng):
    case = deepcopy(case)
    free = [given for given in case["inputs"] if "value" not in given and given["shape"]]
    constants = [given for given in case["inputs"] if "value" in given and given["dtype"] != "bool"]
    fields = [name for name in case["params"] if name in rule.params.model_fields]
    for _ in range(rng.randint(1, 2)):
        roll = rng.random()
        if roll < 0.35 and fields:
            name = rng.choice(fields)
            words = [word for word in words_in(rule.params.model_fields[name].annotation) if word not in RARE_WORDS]
            old = case["params"][name]
            new = rng.choice(words) if words else nudged(old, rng, least_value(name))
            case["params"][name] = [int(rng.random() < 0.25) for _ in old] if name.endswith("_mask") else new
        elif roll < 0.6 and constants:
            given = rng.choice(constants)
            given["value"] = nudged(given["value"], rng, -99)
        elif free:
            # Sizes that are equal mostly have to be, so they often change together.
            chosen = rng.choice(free)
            axis = rng.randrange(len(chosen["shape"]))
            old, together = chosen["shape"][axis], rng.random() < 0.7
            chosen["shape"][axis] = new = old and rng.choice([1, 2, old + 1, old * 2, rng.randint(1, 30)])
            for given in free if together else ():
                given["shape"] = [new if size == old else size for size in given["shape"]]
    return case


RARE_WORDS = ("notset",)  # older converters wrote it, and OpenVINO no longer reads it


class Pair:
    """One operation, in OpenVINO and here."""

    def __init__(self, name, core, one_layer_ir):
        self.name, self.core, self.write = name, core, one_layer_ir
        self._read = cache(self._read)

    def theirs(self, case):
        """Each output's dtype, and its dims as (least, most). None where OpenVINO refuses the case."""
        return self._read(*self.write(self.name, case["version"], case["params"], case["inputs"]))

    def _read(self, xml, weights):
        try:
            model = self.core.read_model(xml, weights)
        except RuntimeError:
            return None
        node = model.get_results()[0].input_value(0).get_node()
        return [(dtypes.normalize(out.element_type.get_type_name()), ends(out.partial_shape)) for out in node.outputs()]

    def ours(self, case, outputs):
        result = shapeinfer.load(
            *self.write(self.name, case["version"], case["params"], case["inputs"], outputs)
        ).infer()
        assert not [p for p in result.problems if p.code in ("plugin_error", "unknown_param", "unknown_type")], case
        return result, [result[f"it:{index}"] for index in range(outputs)]


def ends(shape):
    return (
        None if shape.rank.is_dynamic else [(d.min_length, None if d.max_length < 0 else d.max_length) for d in shape]
    )


def overlap(a, b):
    return all(high is None or low <= high for low, high in ((a[0], b[1]), (b[0], a[1])))


def assert_consistent(result, tensors, truth, sizes, where):
    """Our answer, at these sizes of its names, doesn't contradict OpenVINO's."""
    for tensor, (dtype, dims) in zip(tensors, truth, strict=True):
        assert tensor.dtype == dtype, where
        if tensor.shape is None or dims is None:
            continue
        assert len(tensor.shape) == len(dims), where
        for size, bounds in zip(tensor.shape, dims, strict=True):
            if names_in(size) <= sizes.keys():
                number = evaluate(size, sizes)
                assert overlap((number, number), bounds), where
            elif symbol := result.symbols.get(str(size)):
                assert overlap((symbol.min, symbol.max), bounds), where


def is_looser(result, tensors, truth):
    """Whether we say less than OpenVINO. A formula in the inputs is exact, so only `_` names and unknown ranks can."""
    unknown = {name: symbol for name, symbol in result.symbols.items() if symbol.cause}
    for tensor, (_, dims) in zip(tensors, truth, strict=True):
        if dims is None:
            continue
        if tensor.shape is None:
            return True
        for size, (low, high) in zip(tensor.shape, dims, strict=True):
            if symbol := unknown.get(str(size)):
                above = high is not None and (symbol.max is None or symbol.max > high)
                if symbol.min < low or above:
                    return True
            elif low == high and names_in(size) & unknown.keys():
                return True
    return False


class Outcome(NamedTuple):
    verdict: str  # "same", "both refuse", or the verdict of a known difference
    codes: set[str]  # of our errors
    where: str


def compare(pair, case):
    """How the two answers to a case relate. Answers that contradict each other fail here."""
    truth = pair.theirs(case)
    result, tensors = pair.ours(case, len(truth) if truth else 1)
    codes = {problem.code for problem in result.problems if problem.severity == "error"}
    where = f"{pair.name} {case}: {truth} against {tensors}, {result.problems}"
    if truth is None:
        return Outcome("lenient" if result.ok else "both refuse", codes, where)
    if not result.ok:
        return Outcome("strict", codes, where)
    assert_consistent(result, tensors, truth, {}, where)
    return Outcome("looser" if is_looser(result, tensors, truth) else "same", codes, where)


def assert_same_or_known(pair, case, outcome):
    if outcome.verdict in ("same", "both refuse"):
        return
    known = [each for each in DIFFERENCES if each.verdict == outcome.verdict and each.covers(pair.name, case)]
    assert known, f"{outcome.verdict}: {outcome.where}"
    assert outcome.codes <= {each.code for each in known}, outcome.where


def widened(name, case, rng):
    """The case with intervals around some of its sizes, and those intervals by input and axis."""
    wide, intervals = deepcopy(case), {}
    for index, given in enumerate(wide["inputs"]):
        if "value" in given:
            continue
        for axis, size in enumerate(given["shape"]):
            if size and rng.random() < 0.6 and (name, index) != ("VariadicSplit", 2):  # that counts the outputs
                low, high = max(size - rng.randint(0, 4), 1), size + rng.randint(1, 6)
                intervals[index, axis] = low, high
                given["shape"][axis] = f"{low}..{high}"
    return wide, intervals


def check_intervals(pair, case, rng):
    """Our formulas and bounds for intervals hold at sizes inside them, and are as tight as OpenVINO's."""
    wide, intervals = widened(pair.name, case, rng)
    result, tensors = pair.ours(wide, len(pair.theirs(case)))
    assert result.ok, (wide, result.problems)
    for attempt in range(4):
        fixed, sizes = deepcopy(case), {}
        for (index, axis), (low, high) in intervals.items():
            shape = fixed["inputs"][index]["shape"]
            if attempt and rng.random() < 0.4:
                shape[axis] = rng.randint(low, high)
            sizes[str(result.inputs[f"x{index}"].shape[axis])] = shape[axis]
        truth = pair.theirs(fixed)
        if truth is None:
            continue
        outcome = compare(pair, fixed)
        if outcome.verdict == "strict":
            assert_same_or_known(pair, fixed, outcome)
            continue
        where = f"{wide} at {sizes}: {truth} against {tensors}, {result.conditions}"
        for condition in result.conditions:
            if names_in(condition.predicate) <= sizes.keys():
                assert holds(condition.predicate, sizes), where
        assert_consistent(result, tensors, truth, sizes, where)
    if pair.theirs(wide) is not None:
        assert_same_or_known(pair, wide, compare(pair, wide))


@pytest.mark.parametrize(("name", "version"), [entry for entry in OPERATIONS if entry[0] not in ELSEWHERE])
def test_operation_agrees_with_openvino(name, version, core, one_layer_ir):
    pair, rng = Pair(name, core, one_layer_ir), random.Random(f"{name} {version}")
    rule, cases = cases_of(name, version)
    first = compare(pair, cases[0])
    assert first.verdict == "same", first.where
    for base in cases:
        for attempt in range(TRIES):
            case = varied(base, rule, rng) if attempt else base
            outcome = compare(pair, case)
            assert_same_or_known(pair, case, outcome)
            if outcome.verdict in ("same", "looser") and attempt % 7 == 0:
                check_intervals(pair, case, rng)


@pytest.mark.parametrize("difference", DIFFERENCES, ids=lambda difference: difference.predicate.__name__)
def test_known_difference_still_exists(difference, core, one_layer_ir):
    """Where this fails because we now agree with OpenVINO, delete the difference and its line in the docs."""
    name = difference.operations[0]
    version = max(opset for operation, opset in OPERATIONS if operation == name)
    case = with_dtypes(difference.example, version)
    outcome = compare(Pair(name, core, one_layer_ir), case)
    assert outcome.verdict == difference.verdict, outcome.where
    assert outcome.codes == {difference.code} - {None}, outcome.where
    assert difference.covers(name, case)


@pytest.mark.parametrize("difference", DIFFERENCES, ids=lambda difference: difference.predicate.__name__)
def test_known_difference_leaves_the_examples_alone(difference):
    for name in difference.operations:
        for rule in shapeinfer.default_registry().versions(name, "openvino"):
            assert not difference.covers(name, with_dtypes(rule.example, rule.since))


@pytest.mark.parametrize("name", sorted(MORE))
def test_other_branches_agree_with_their_formulas(name):
    for each in MORE[name]:
        rule = shapeinfer.default_registry().find(name, "openvino", version := min(each["versions"][-1], NEWEST_OPSET))
        each = {"params": each["params"], "inputs": each["inputs"], "version": version}
        if (name, each["params"]) != ("Add", {}):  # its dtypes differ on purpose
            check_rule(rule, each, tries=10)
        check_bad_input(rule, each, tries=40)


def test_every_operation_has_a_rule(ov):
    registry = shapeinfer.default_registry()
    missing = {
        name for name, opset in OPERATIONS if not any(r.since <= opset for r in registry.versions(name, "openvino"))
    }
    assert {("Add", 1), ("GroupedMatMul", NEWEST_OPSET)} <= set(OPERATIONS), "the headers were not read"
    assert not missing
    assert not hasattr(ov, f"opset{NEWEST_OPSET + 1}"), "OpenVINO has a newer opset: add its operations"
