"""Comparing two models by what they accept and give.

NEW is inferred at OLD's own input shapes, so both speak of the same sizes. Then whatever NEW needs must follow from
what OLD needs, and each output size must be equal. What isn't proved is looked for at numbers: if both models,
inferred there, show it, it breaks callers. Otherwise it is undecided.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from shapeinfer.analysis.diff.calls import Calls
from shapeinfer.analysis.diff.interface import Interface
from shapeinfer.analysis.diff.needs import Need
from shapeinfer.analysis.diff.outputs import OutputSizes, depends_on_data
from shapeinfer.analysis.diff.pairing import list_differences, pair, type_differences
from shapeinfer.analysis.diff.pinning import pinned
from shapeinfer.analysis.diff.report import Diff, Difference
from shapeinfer.analysis.result import walk_of
from shapeinfer.analysis.wording import listing
from shapeinfer.dims import is_vague, names_in
from shapeinfer.dims.errors import TooComplexError


def compare(old: Interface, new: Interface, sizes: Any, *, outputs_by_position: bool) -> Diff:
    """`sizes` narrows the comparison to the calls with those numbers."""
    try:
        return _compare(old, new, sizes, outputs_by_position)
    except TooComplexError:
        return Diff([Difference("error", None, "the formulas are too long to compare; give some of the sizes")], [])


def _compare(old: Interface, new: Interface, sizes: Any, outputs_by_position: bool) -> Diff:
    converted = old.format != new.format
    by_position = outputs_by_position and not converted
    inputs = pair(old.inputs, new.inputs, converted=converted, by_position=False)
    outputs = pair(old.outputs, new.outputs, converted=converted, by_position=by_position)
    old_part, new_part = (old, new) if sizes is None else pinned(old, new, inputs, sizes)
    if old_part.failure:
        return Diff([Difference("error", None, f"OLD has an error, so it takes no size: {old_part.failure}")], [])

    found = [
        *list_differences("input", old.inputs, new.inputs, inputs, converted=converted, by_position=False),
        *list_differences("output", old.outputs, new.outputs, outputs, converted=converted, by_position=by_position),
    ]
    found = [_unless_still_taken(each, new) for each in found]
    for name, new_name in inputs.items():
        found += type_differences("input", name, old.inputs[name], new.inputs[new_name])
    for name, new_name in outputs.items():
        found += type_differences("output", name, old.outputs[name], new.outputs[new_name])
    calls = Calls(old_part, new, inputs)
    found += _container_differences(calls)
    found = [replace(each, example=calls.usual_example) if each.breaks else each for each in found]

    # An input that is new, or has another rank, has sizes that no call of OLD tells.
    if any(each.side == "input" and each.kind in ("added", "rank") and each.breaks for each in found):
        return Diff(found, ["the sizes, since NEW takes none of OLD's calls"])
    found += _refusals(calls)
    notes = []
    if False in calls.known:
        notes.append("the outputs' sizes, since NEW takes none of OLD's calls")
    else:
        found += _unknown_needs(calls)
        output_sizes = OutputSizes(calls)
        changed_rank = {each.name for each in found if (each.side, each.kind) == ("output", "rank")}
        for name, new_name in outputs.items():
            if name not in changed_rank:
                found += output_sizes.differences(name, new_name)
        if output_sizes.from_data:
            notes.append(f"the sizes that depend on the data in both, of {listing(list(output_sizes.from_data), 3)}")
    if len(inputs) == len(old.inputs) and not new_part.failure:
        found += _gains(old, new_part, inputs)
    return Diff(found, notes)


def _unless_still_taken(difference: Difference, new: Interface) -> Difference:
    """An input that has become a constant may be one that a caller can replace."""
    is_removed_input = (difference.side, difference.kind) == ("input", "removed")
    if is_removed_input and new.result and difference.name in walk_of(new.result).graph.overridable:
        return replace(difference, breaks=None, message="has a default in NEW, and the sizes it takes weren't compared")
    return difference


def _container_differences(calls: Calls) -> Iterator[Difference]:
    """Sequences and optionals among the inputs. Their sizes aren't matched by axis, so all names must be the same."""
    has_same_names = calls.offered(calls.source.shapes) == calls.target.shapes
    for name, new_name in calls.names.items():
        was, now = calls.source.inputs[name].detail, calls.target.inputs[new_name].detail
        if was != now or (was and not has_same_names):
            yield Difference("size", None, "its elements may be declared differently", "input", name)


def _refusals(calls: Calls) -> Iterator[Difference]:
    """The calls that OLD takes and NEW doesn't."""
    old_names = {new: old for old, new in calls.names.items()}
    for need in calls.unmet_needs():
        example = next(filter(calls.target_refuses, calls.examples(need.truth)), None)
        message = f"NEW {_needing(need)}"
        breaks = True if example and calls.source_at(example).works else None
        if example is None:
            message += "; OLD may or may not have needed that"
        elif not breaks:
            message += "; OLD may have refused this too"
        if need.input is None:
            yield Difference("refused", breaks, message, example=example)
        else:
            yield Difference("refused", breaks, message, "input", old_names[need.input], example)


def _unknown_needs(calls: Calls) -> Iterator[Difference]:
    """What NEW may need beyond its conditions on the sizes."""
    old, new = calls.source, calls.answer
    if new.gap:
        yield Difference("refused", None, f"NEW may refuse more than is known: {new.gap}")
        return
    known = [need.truth for need in old.needs]
    for need in new.needs:
        vague = [name for name in names_in(need.truth) if name.startswith("_")]
        is_alike = all(depends_on_data(name, new) and old.symbols.get(name) == new.symbols[name] for name in vague)
        if is_vague(need.truth) and not (is_alike and need.truth in known):
            yield Difference("refused", None, f"NEW needs {need.text}, which the inputs' sizes don't decide")


def _gains(old: Interface, new: Interface, inputs: Mapping[str, str]) -> Iterator[Difference]:
    """The calls that NEW takes and OLD doesn't, in NEW's names."""
    calls = Calls(new, old, {new_name: name for name, new_name in inputs.items()})
    for need in calls.unmet_needs():
        example = next(filter(calls.target_refuses, calls.examples(need.truth)), None)
        takes = "takes" if example and calls.source_at(example).works else "may take"
        message = f"NEW {takes} more: OLD {_needing(need)}"
        yield Difference("accepted", False, message, None if need.input is None else "input", need.input, example)


def _needing(need: Need) -> str:
    return f"fails: {need.text}" if need.truth is False and need.input is None else f"needs {need.text}"
