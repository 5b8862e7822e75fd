"""What a file declares of its inner tensors, set against what we infer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shapeinfer.dims import Dim, Expr, is_vague, names_in
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.state import Mark, State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.provenance import Provenance
from shapeinfer.graph.structure import Declared, Node
from shapeinfer.shapes import Shape
from shapeinfer.shapes.checker import Checker

# The warnings of a layer whose outputs no rule can tell.
_NO_ANSWER = ("unknown_type", "missing_value")
DECLARED_IS_USED = " (the shape that the file declares is used instead)"  # may end one of those warnings
_NOTHING_DECLARED = Declared()


class _Difference(NamedTuple):
    layer: str
    output: int
    ours: Shape
    theirs: tuple[int | None, ...]


class Declarations:
    """Uses the file's shapes where a rule or one of its constants is missing, and warns where they differ from ours."""

    def __init__(self, by_slot: Mapping[int, Declared], state: State, provenance: Provenance) -> None:
        self.by_slot = by_slot
        self._state = state
        self._provenance = provenance
        self._differences: list[_Difference] = []

    def tell_of(self, node: Node) -> bool:
        """Whether the file declares any of a layer's outputs."""
        return not self.by_slot.keys().isdisjoint(node.output_slots)

    def reconcile(
        self, layer: str, node: Node, inputs: Sequence[Tensor | None], outputs: tuple[Tensor, ...], mark: Mark
    ) -> tuple[Tensor, ...]:
        """A layer's outputs, with the declared sizes where ours are unknown. `mark` is from before the layer."""
        symbols = self._state.symbols
        open_names = {name for name in mark.new_names() if name in symbols and symbols[name].cause == "missing_value"}
        reconciled = []
        used_the_file = False
        for index, (output, slot) in enumerate(zip(outputs, node.output_slots, strict=True)):
            declared = self.by_slot.get(slot, _NOTHING_DECLARED)
            if output.detail is None and output.dtype is None and declared.dtype is not None:
                output = output._replace(dtype=declared.dtype)
            shape = output.shape
            if output.detail is None and declared.shape is not None:
                if shape is None:
                    shape = self._for_unknown_rank(layer, declared.shape, inputs, mark)
                elif _differs(shape, declared.shape):
                    self._differences.append(_Difference(layer, index, shape, declared.shape))
                elif open_names and (self._lacks_rule_or_constant(mark) or self._follows_unknown_type(node)):
                    shape = _filled_in(shape, declared.shape, open_names)
            if shape != output.shape:
                output = output.with_shape(shape)
                used_the_file = True
            reconciled.append(output)
        if used_the_file:
            self._warn_of_use(layer, mark)
            if not mark.new_conditions():
                self._forget_unused(open_names, reconciled)
        return tuple(reconciled)

    def warn_of_differences(self) -> None:
        """Called after the walk, since a later layer's condition may still make the two shapes equal."""
        for layer, output, ours, theirs in self._differences:
            final = [self._state.facts.simplify(size) for size in ours]
            if _differs(final, theirs):
                sizes = ", ".join("?" if size is None else str(size) for size in theirs)
                message = f"output {output} is {final}, but the file declares [{sizes}]"
                self._state.problems.append(Problem("warning", "declared_differs", layer, message))

    def _lacks_rule_or_constant(self, mark: Mark) -> bool:
        """What a run-time value decides differs from run to run, whatever the file says, so that doesn't count."""
        codes = {problem.code for problem in mark.new_problems()}
        return "unknown_type" in codes or ("missing_value" in codes and not self._provenance.lacks_run_time_value)

    def _follows_unknown_type(self, node: Node) -> bool:
        return not self._provenance.lacks_run_time_value and self._provenance.follows_unknown_type(node)

    def _for_unknown_rank(
        self, layer: str, declared: Sequence[int | None], inputs: Sequence[Tensor | None], mark: Mark
    ) -> Shape | None:
        if not self._lacks_rule_or_constant(mark):
            return None
        # After dynamic inputs, a shape of fixed sizes alone is mostly left over from the export. Only its rank counts.
        if None not in declared and any(Expr in map(type, tensor.shape or ()) for tensor in inputs if tensor):
            declared = [None] * len(declared)
        checker = Checker(self._state, layer)
        return tuple(checker.fresh("unknown_type") if size is None else size for size in declared)

    def _warn_of_use(self, layer: str, mark: Mark) -> None:
        """Make one warning of why no rule could tell, and that the file's shape is used."""
        problems = mark.take_problems()
        cause = next((problem for problem in problems if problem.code in _NO_ANSWER), None)
        self._state.problems += [problem for problem in problems if problem is not cause]
        if cause is None:
            code, why = "missing_value", "no rule can tell the output's sizes"
        else:
            code, why = cause.code, cause.message
        self._state.warn(code, layer, why + DECLARED_IS_USED)

    def _forget_unused(self, names: set[str], outputs: Sequence[Tensor]) -> None:
        used = {name for output in outputs for size in output.shape or () for name in names_in(size)}
        for name in names - used:
            del self._state.symbols[name]


def _differs(ours: Sequence[Dim], theirs: Sequence[int | None]) -> bool:
    if len(ours) != len(theirs):
        return True
    return any(size is not None and own != size and not is_vague(own) for own, size in zip(ours, theirs, strict=True))


def _filled_in(ours: Shape, theirs: Sequence[int | None], open_names: set[str]) -> Shape:
    pairs = zip(ours, theirs, strict=True)
    return tuple(size if size is not None and names_in(own) & open_names else own for own, size in pairs)
