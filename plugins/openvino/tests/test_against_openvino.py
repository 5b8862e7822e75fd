"""Every version of every operation, as a one-layer IR that OpenVINO and we both read.

Each rule's example and those of more_cases.py are varied at random: sizes, constants and attributes.
"""

import os
import random
import re
from copy import deepcopy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path
from typing import get_args

import pytest

import shapeinfer
from shapeinfer import dtypes
from shapeinfer.dialect import typed
from shapeinfer.dims import evaluate, holds, names_in
from shapeinfer.testing import check_bad_input, check_rule
from shapeinfer_openvino.rules import NEWEST_OPSET

TRIES = int(os.environ.get("OPENVINO_TRIES", 5))  # for each case; raise it for a longer search
DOCS = Path(__file__).parents[3] / "docs" / "openvino.md"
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


def cases_of(name, version):
    rule = shapeinfer.default_registry().find(name, "openvino", version)
    found = [deepcopy(c) for c in (rule.example, *MORE.get(name, ())) if version in c.get("versions", [version])]
    if (name, version) == ("BatchNormInference", 1):
        del found[0]  # the example has the later order of inputs
    for each in found:
        each["inputs"] = [i if isinstance(i, dict) else typed("float32", *i) for i in each["inputs"]]
        each["version"] = version
    return rule, found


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
    return (
        max(value + rng.choice([-3, -2, -1, 1, 2, 3]), least) if isinstance(value, int) and abs(value) < 999 else value
    )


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
            least = -9 if "axis" in name or name.endswith(("_dims", "top_k")) else 0 if "pad" in name else 1
            old = case["params"][name]
            new = rng.choice(words) if words else nudged(old, rng, least)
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


def compare(result, tensors, truth, sizes, where):
    """Our answer, at these sizes of its names, against OpenVINO's for fixed inputs. Tells whether ours is vaguer."""
    vaguer = False
    for tensor, (dtype, dims) in zip(tensors, truth, strict=True):
        assert tensor.dtype == dtype, where
        if tensor.shape is None or dims is None:
            vaguer |= dims is not None
            continue
        assert len(tensor.shape) == len(dims), where
        for size, (low, high) in zip(tensor.shape, dims, strict=True):
            if names_in(size) <= sizes.keys():
                assert overlap((evaluate(size, sizes),) * 2, (low, high)), where
            elif info := result.symbols.get(str(size)):
                assert overlap((info.min, info.max), (low, high)), where
                vaguer |= info.min < low or (high is not None and (info.max is None or info.max > high))
            else:
                vaguer |= low == high
    return vaguer


def check_fixed(pair, case):
    truth = pair.theirs(case)
    result, tensors = pair.ours(case, len(truth) if truth else 1)
    where = f"{case}: {truth} against {tensors}, {result.problems}"
    if truth is None or not result.ok:
        return None if truth is None and not result.ok else "lenient" if truth is None else "strict", where
    if compare(result, tensors, truth, {}, where):
        assert any(dims is None or any(low != high for low, high in dims) for _, dims in truth), where
        return "looser", where
    return "same", where


def check_intervals(pair, case, rng):
    """Our formulas and bounds for intervals hold at sizes inside them. Tells whether OpenVINO's bounds are tighter."""
    wide, ranges = deepcopy(case), {}
    for index, given in enumerate(wide["inputs"]):
        for axis, size in enumerate(given["shape"] if "value" not in given else ()):
            if size and rng.random() < 0.6 and (pair.name, index) != ("VariadicSplit", 2):  # that counts the outputs
                ranges[index, axis] = max(size - rng.randint(0, 4), 1), size + rng.randint(1, 6)
                given["shape"][axis] = "{}..{}".format(*ranges[index, axis])
    result, tensors = pair.ours(wide, len(pair.theirs(case)))
    assert result.ok, (wide, result.problems)
    for attempt in range(4):
        fixed = deepcopy(case)
        for (index, axis), (low, high) in ranges.items():
            if attempt and rng.random() < 0.4:
                fixed["inputs"][index]["shape"][axis] = rng.randint(low, high)
        sizes = {str(result.inputs[f"x{i}"].shape[axis]): fixed["inputs"][i]["shape"][axis] for i, axis in ranges}
        if (truth := pair.theirs(fixed)) and pair.ours(fixed, len(truth))[0].ok:
            where = f"{wide} at {sizes}: {truth} against {tensors}, {result.conditions}"
            assert all(holds(c.predicate, sizes) for c in result.conditions if names_in(c.predicate) <= sizes.keys()), (
                where
            )
            compare(result, tensors, truth, sizes, where)
    # A formula in the inputs is exact, so only our `_` names and unknown ranks can be looser.
    bounds = pair.theirs(wide)
    return (
        bounds
        and compare(result, tensors, bounds, {}, f"{wide}: {bounds} against {tensors}")
        and looser(result, tensors, bounds)
    )


def looser(result, tensors, bounds):
    for tensor, (_, dims) in zip(tensors, bounds, strict=True):
        if tensor.shape is None and dims is not None:
            return True
        for size, (low, high) in zip(tensor.shape or (), dims or (), strict=False):
            info = result.symbols.get(str(size))
            if info and info.cause and (info.min < low or (high is not None and (info.max is None or info.max > high))):
                return True
    return False


def documented(heading):
    """The operations in the first column of the table under a heading of the docs."""
    section = DOCS.read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    return {
        name for row in section.splitlines() if row[:1] == "|" for name in re.findall(r"`(\w+)`", row.split("|")[1])
    }


@pytest.mark.parametrize(("name", "version"), [entry for entry in OPERATIONS if entry[0] not in ELSEWHERE])
def test_operation_agrees_with_openvino(name, version, core, one_layer_ir):
    pair, rng = Pair(name, core, one_layer_ir), random.Random(f"{name} {version}")
    rule, cases = cases_of(name, version)
    assert check_fixed(pair, cases[0])[0] in ("same", "looser"), check_fixed(pair, cases[0])[1]
    seen = {}
    for base in cases:
        for attempt in range(TRIES):
            each = varied(base, rule, rng) if attempt else base
            verdict, where = check_fixed(pair, each)
            seen.setdefault(verdict, where)
            if verdict in ("same", "looser") and attempt % 7 == 0 and check_intervals(pair, each, rng):
                seen.setdefault("looser", f"intervals of {each}")
    for verdict, heading in (("looser", "Looser bounds"), ("strict", "Stricter checks"), ("lenient", "Fewer checks")):
        assert verdict not in seen or name in documented(heading), f"{verdict}: {seen[verdict]}"


@pytest.mark.parametrize("name", sorted(MORE))
def test_other_branches_agree_with_their_formulas(name):
    for each in MORE[name]:
        rule = shapeinfer.default_registry().find(name, "openvino", version := min(each["versions"][-1], NEWEST_OPSET))
        each = {"params": each["params"], "inputs": each["inputs"], "version": version}
        if (name, each["params"]) != ("Add", {}):  # its dtypes differ on purpose
            check_rule(rule, each, tries=10)
        check_bad_input(rule, each, tries=40)


def test_docs_list_the_operations_without_a_rule(ov):
    registry = shapeinfer.default_registry()
    missing = {
        name for name, opset in OPERATIONS if not any(r.since <= opset for r in registry.versions(name, "openvino"))
    }
    assert len(OPERATIONS) > 200
    assert missing == documented("Operations without a rule")
    assert not hasattr(ov, f"opset{NEWEST_OPSET + 1}"), "OpenVINO has a newer opset: add its operations"
