"""Relations that a file declares between its inputs' sizes, and that narrow them although no layer needs it.

The related axes get names of their own, and the model is inferred again. A relation is reported only with sizes at
which the layers fit without it, and don't with it.
"""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.analysis.named_sizes import axis_name, unused_name
from shapeinfer.analysis.reinference import specs_of
from shapeinfer.analysis.wording import listing
from shapeinfer.dims import Dim, Expr, Predicate, is_vague, names_in, negate, symbol
from shapeinfer.dims.atoms import Division, Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.logic import Comparison, Junction
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.engine.problem import Problem
from shapeinfer.errors import ShapeInferError, quote
from shapeinfer.graph.inputs import walk_graph
from shapeinfer.graph.walk import Walk

_MOST_TRIED_APART = 4  # more inputs of one shape are a family, such as a decoder's caches, and change together
_MOST_RELATIONS = 16  # each adds a name to one inference
_MOST_INPUTS_SHOWN = 4


class _Axis(NamedTuple):
    input: str
    position: int


class _Relation(NamedTuple):
    """These axes are declared as `size`, which ties them to others. `name` is an unused one that would untie them."""

    axes: list[_Axis]
    size: Expr
    name: str


class _Finding(NamedTuple):
    relation: _Relation
    example: dict[str, int]


def narrowing_relations(walk: Walk) -> list[Problem]:
    """A warning for each declared relation that refuses sizes which the layers would take."""
    if not walk.errors and not walk.state.conditions:
        return []
    relations = _relations(walk)
    if not relations:
        return []
    findings: dict[Expr, _Finding] = {}
    with suppress(ShapeInferError, TooComplexError, ZeroDivisionError):
        untied = walk_graph(walk.graph, _specs(walk, relations, {}))
        if untied.errors:
            return []
        for relation in relations:
            example = _example(untied, relation, relations)
            if example is None:
                continue
            finding = _Finding(relation, _ordinary_sizes(walk) | example)
            if walk_graph(walk.graph, _specs(walk, [relation], finding.example)).errors:
                continue
            # One name can be untied at either end, and one warning does for both.
            earlier = findings.get(relation.size)
            if earlier is None or _ones(finding) <= _ones(earlier):
                findings[relation.size] = finding
    return [_warning(walk, finding) for finding in findings.values()]


def _relations(walk: Walk) -> list[_Relation]:
    axes_by_size: dict[Expr, list[_Axis]] = {}
    for name, tensor in walk.given.items():
        for index, size in enumerate(tensor.shape or ()):
            if isinstance(size, Expr):
                axes_by_size.setdefault(size, []).append(_Axis(name, index))
    taken = set(walk.state.symbols)
    uses = Counter(name for size in axes_by_size for name in names_in(size))
    relations = []
    for size, axes in axes_by_size.items():
        declared = [axis for axis in axes if axis.input in walk.as_declared]
        shares_a_name = any(uses[name] > 1 for name in names_in(size))
        if shares_a_name and not isinstance(size.atom, Symbol):
            groups = [declared]
        else:
            groups = [group for group in _families(walk, declared) if group != axes]
        for group in filter(None, groups):
            name = unused_name(axis_name(group[0].input, group[0].position), taken)
            relations.append(_Relation(group, size, name))
    # Formulas are the likeliest to be wrong, and a shared batch the least likely.
    relations.sort(key=lambda relation: (isinstance(relation.size.atom, Symbol), relation.axes[0].position == 0))
    return relations[:_MOST_RELATIONS]


def _families(walk: Walk, axes: Sequence[_Axis]) -> list[list[_Axis]]:
    """The axes, in the groups that are untied together."""
    alike: dict[object, list[_Axis]] = {}
    for axis in axes:
        alike.setdefault((walk.given[axis.input].shape, axis.position), []).append(axis)
    groups = []
    for family in alike.values():
        if len(family) > _MOST_TRIED_APART:
            groups.append(family)
        else:
            groups += [[axis] for axis in family]
    return groups


def _specs(walk: Walk, untied: Sequence[_Relation], sizes: Mapping[str, int]) -> dict[str, TensorSpec]:
    """The inputs without these relations, and with numbers for the names in `sizes`."""
    tensors = dict(walk.given)
    for relation in untied:
        for axis in relation.axes:
            tensors[axis.input] = tensors[axis.input].with_size(axis.position, symbol(relation.name))
    return specs_of(tensors, sizes)


def _example(untied: Walk, relation: _Relation, relations: Sequence[_Relation]) -> dict[str, int] | None:
    """Sizes that the layers accept only without this relation, while the other relations hold."""
    with_others = Rewriter({other.name: other.size for other in relations if other is not relation})
    needs = [with_others.truth(c.predicate) for c in untied.state.conditions if not is_vague(c.predicate)]
    on_axis = [need for need in needs if isinstance(need, Predicate) and relation.name in names_in(need)]
    # Where the layers relate the axis to others, the declaration is at fault only if it contradicts them.
    suspects = [need for need in on_axis if len(need.symbols) > 1]
    if not suspects and untied.state.complete:
        suspects = on_axis
    # An element count can be made up in many ways, which mostly scramble the input.
    suspects = [need for need in suspects if not _is_factor(relation.name, need)]
    # Sizes that fit only because a 1 broadcasts don't show that the relation is needless.
    ordinary = [symbol(relation.name) >= 2, relation.size >= 2]
    with_relation = Rewriter({relation.name: relation.size})
    for need in dict.fromkeys(suspects):
        example = example_sizes([*needs, *ordinary, negate(with_relation.truth(need))])
        if example is not None:
            return {relation.name: 2} | example
    return None


def _is_factor(name: str, item: Predicate | Dim) -> bool:
    """Whether a condition or a formula multiplies this size by another."""
    if isinstance(item, Junction):
        return any(_is_factor(name, member) for member in item.members)
    if isinstance(item, Comparison):
        return _is_factor(name, item.base)
    if not isinstance(item, Expr):
        return False
    for factors, _ in item.terms:
        for factor in factors:
            if len(factors) > 1 and any(own.name == name for own in factor.symbols):
                return True
            if isinstance(factor, Division) and _is_factor(name, factor.numerator):
                return True
    return False


def _ordinary_sizes(walk: Walk) -> dict[str, int]:
    """For each of the inputs' names, the size within its bounds that is nearest to 2."""
    sizes = {}
    for name, info in walk.state.symbols.items():
        if info.cause is None:
            size = max(info.min, 2)
            sizes[name] = size if info.max is None else min(size, info.max)
    return sizes


def _ones(finding: _Finding) -> int:
    return sum(size == 1 for size in finding.example.values())


def _warning(walk: Walk, finding: _Finding) -> Problem:
    relation = finding.relation
    axes = [f"axis {axis.position} of input {quote(axis.input)}" for axis in relation.axes]
    specs = _specs(walk, [relation], {})
    names = list(dict.fromkeys(axis.input for axis in relation.axes))
    flags = [_input_flag(name, specs[name]) for name in names[:_MOST_INPUTS_SHOWN]]
    if len(names) > _MOST_INPUTS_SHOWN:
        flags.append("...")
    example = ", ".join(f"{name}={size}" for name, size in finding.example.items())
    message = (
        f"the file declares {listing(axes, _MOST_INPUTS_SHOWN)} as {relation.size}, which narrows the sizes. "
        f"To lift that, give it a name of its own: {' '.join(flags)} (the shapes then also fit at {example})"
    )
    return Problem("warning", "declared_relation", None, message)


def _input_flag(name: str, spec: TensorSpec) -> str:
    sizes = ",".join(map(str, spec.shape or ()))
    return f"--input {shlex.quote(f'{name}={sizes}')}"
