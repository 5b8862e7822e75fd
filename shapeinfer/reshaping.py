"""Giving a model other input sizes: a plan, its edits, and the proof that they did what was planned."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from shapeinfer.analysis import folding, verification
from shapeinfer.analysis.asked_inputs import General, axes_of, generalized, require_new_sizes_only, shape_edits
from shapeinfer.analysis.freeing import plan_freeing
from shapeinfer.analysis.hints import Hint
from shapeinfer.analysis.plan import Plan, bound_to_inputs, with_numbers
from shapeinfer.analysis.reinference import specs_of
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.analysis.sizes import only_sizes, pinned_sizes
from shapeinfer.analysis.wording import listing
from shapeinfer.dims import names_in
from shapeinfer.dims.errors import TooComplexError, UndecidedError
from shapeinfer.edits import Edit
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.result import findings_json
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import CannotReshapeError, ShapeInferError
from shapeinfer.formats.model_file import ModelFile, UnreadFile
from shapeinfer.graph.inputs import walk_graph, walk_request

_MOST_ROUNDS = 100  # of folding, which takes one for each level of nested bodies, and a few more


class Reshaped:
    """A model at its new sizes, checked and ready to be saved.

    `result` is its inference, with the conditions on the new names. `changes` has a sentence for each edit.
    """

    def __init__(self, _draft: _Draft) -> None:
        self._draft: _Draft | _Unread = _draft
        self.result = _draft.result
        self.changes = [str(edit) for edit in _draft.edits]
        self.problems = list(dict.fromkeys([*self.result.problems, *_draft.warnings]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, annotated. If that fails, a file that was there stays whole."""
        draft = self._read()
        draft.file.save(Path(path), draft.result)

    def to_bytes(self) -> bytes:
        """The model's file, annotated. It names the same external data as the old one."""
        draft = self._read()
        return draft.file.annotated(draft.result, None)

    def _read(self) -> _Draft:
        if isinstance(self._draft, _Unread):
            file = self._draft.file.read()
            self._draft = _Draft(file, _inferred(file, self._draft.inputs))
        return self._draft

    def __getstate__(self) -> dict[str, Any]:
        draft = self._draft
        if isinstance(draft, _Draft):
            draft = _Unread(draft.file.unread(), walk_of(draft.result).given)
        return vars(self) | {"_draft": draft}

    def to_json(self) -> dict[str, Any]:
        return {
            "format": self.result.format,
            "inputs": {name: tensor.to_json() for name, tensor in self.result.inputs.items()},
            "outputs": {name: tensor.to_json() for name, tensor in self.result.outputs.items()},
            "changes": self.changes,
            **findings_json(self.result),
            "problems": [problem.to_json() for problem in self.problems],
        }

    def __repr__(self) -> str:
        shapes = {name: tensor.shape for name, tensor in self.result.inputs.items()}
        return f"Reshaped(inputs={shapes}, changes={len(self.changes)})"


class _Unread(NamedTuple):
    """A draft as it is pickled or copied. It is read and inferred again only if it is to be written."""

    file: UnreadFile
    inputs: dict[str, Tensor]


class _Draft(NamedTuple):
    """A file, its inference, and how it came from the original."""

    file: ModelFile
    result: ModelResult
    edits: tuple[Edit, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def edited(self, edits: Sequence[Edit], inputs: Mapping[str, Tensor] | None = None) -> _Draft:
        file = self.file.edited(edits, self.result)
        result = _inferred(file, walk_of(self.result).given if inputs is None else inputs)
        return _Draft(file, result, (*self.edits, *edits), self.warnings)

    def warned(self, warnings: Sequence[Problem]) -> _Draft:
        return self._replace(warnings=(*self.warnings, *warnings))


def reshape(file: ModelFile, inputs: Any, sizes: Mapping[str, int] | None, *, fold: bool) -> Reshaped:
    file.require_editable()
    walk = walk_request(file.graph, inputs, sizes)
    require_new_sizes_only(walk)
    original = _Draft(file, ModelResult(file.format.name, walk))
    with _within_the_algebra():
        if _needs_a_plan(original.result):
            draft = _freed(original, *_planned(original))
        else:
            draft = original.edited(shape_edits(walk, walk.given))
            verification.require_working(draft.result, "at the asked sizes")
        if fold:
            draft = _folded(draft)
    return Reshaped(draft.warned(pinned_sizes(draft.result)))


def reshape_hints(file: ModelFile, result: ModelResult) -> list[Hint]:
    """A pointer to `reshape`, where the model doesn't take a request's inputs and a rewritten one was shown to."""
    if not _needs_a_plan(result):
        return []
    original = _Draft(file, result)
    try:
        with _within_the_algebra():
            require_new_sizes_only(walk_of(result))
            general, plan = _planned(original)
            if not plan.edits:
                return []
            _freed(original, general, plan)
    except ShapeInferError:
        return []
    layers = listing(list(dict.fromkeys(edit.layer for edit in plan.edits)), 3)
    finding = f"Sizes are baked into {layers}"
    remedy = "`shapeinfer reshape` with the same inputs writes a model that takes them"
    return [Hint("baked_in", finding, f"{finding}. {remedy}.")]


@contextmanager
def _within_the_algebra() -> Iterator[None]:
    try:
        yield
    except (TooComplexError, ZeroDivisionError):
        raise CannotReshapeError("a size's formula grows too long, or divides by 0 at these sizes") from None
    except UndecidedError as error:
        raise CannotReshapeError(
            "a step of the plan holds only at some of the asked sizes, such as all but 0"
        ) from error


def _needs_a_plan(asked: ModelResult) -> bool:
    """Whether the inputs go beyond those that the model takes as it is."""
    if not asked.ok or any(axis.was_fixed_otherwise for axis in axes_of(walk_of(asked))):
        return True
    return not _asked_names(asked).isdisjoint(only_sizes(asked))


def _asked_names(asked: ModelResult) -> set[str]:
    """The names that are meant to vary. One that `sizes` leaves open may follow from the others, as a total does."""
    walk = walk_of(asked)
    axes = [axis for axis in axes_of(walk) if axis.was_fixed_otherwise or not walk.sizes]
    return {name for axis in axes for name in names_in(axis.asked)}


def _inferred(file: ModelFile, inputs: Mapping[str, Tensor], sizes: Mapping[str, int] | None = None) -> ModelResult:
    return ModelResult(file.format.name, walk_graph(file.graph, specs_of(inputs, sizes)))


def _planned(original: _Draft) -> tuple[General, Plan]:
    general = _general_inputs(original)
    return general, plan_freeing(original.file.graph, specs_of(general.inputs))


def _freed(original: _Draft, general: General, plan: Plan) -> _Draft:
    """The model at the asked inputs. It is first made to work for names, and checked at the old sizes."""
    asked = walk_of(original.result)
    edits = [bound_to_inputs(edit, general.inputs) for edit in plan.edits]
    old = _inferred(original.file, general.inputs, plan.old_sizes)
    verification.require_declared_inputs(old)
    verification.require_working(old, "at its own sizes")

    # A writer looks up the shapes of tensors, which the old sizes give.
    start = original._replace(result=old)
    draft = _applied(start, [*shape_edits(asked, general.inputs), *edits], general.inputs)
    verification.require_working(draft.result, "with the new sizes as names")
    verification.require_same_shapes(_inferred(draft.file, general.inputs, plan.old_sizes), old, "at the old sizes")

    if general.numbers:
        expected = _inferred(draft.file, asked.given)
        verification.require_working(expected, "at the asked sizes")
        edits = [with_numbers(edit, expected) for edit in edits]
        draft = _applied(start, [*shape_edits(asked, asked.given), *edits], asked.given)
        verification.require_same_shapes(draft.result, expected, "at the asked sizes", old.tensors)
        verification.require_example(draft.result)
    verification.require_checked(draft.result, old, by_plan=plan.is_checked)
    verification.require_free(draft.result, _asked_names(original.result))
    return draft.warned(plan.warnings)


def _general_inputs(original: _Draft) -> General:
    """A number for a dynamic size needs no name, unless a layer holds that size to another number."""
    asked = walk_of(original.result)
    inputs = dict(asked.given)
    for axis in axes_of(asked):
        if isinstance(axis.declared, int):
            inputs[axis.input] = inputs[axis.input].with_size(axis.position, axis.declared)
    return generalized(asked, dynamic_too=not _inferred(original.file, inputs).ok)


def _applied(start: _Draft, edits: Sequence[Edit], inputs: Mapping[str, Tensor]) -> _Draft:
    """The edits, and then the removal of the layers that only computed what they replace."""
    draft = start.edited(edits, inputs)
    removals = folding.removals(draft.file.graph, kept=folding.unread_tensors(start.file.graph))
    return draft.edited(removals) if removals else draft


def _folded(draft: _Draft) -> _Draft:
    before = draft.result
    for _ in range(_MOST_ROUNDS):
        # A file can't say that a name is at least 1, and an empty cache is common. So what is folded must hold at 0.
        at_zero = draft.result.allowing_zero()
        edits = folding.folding_edits(walk_of(at_zero))
        if not edits:
            is_concrete = not any(info.cause is None for info in draft.result.symbols.values())
            return draft.warned(folding.unfolded(draft.file.graph) if is_concrete else [])
        draft = _applied(draft._replace(result=at_zero), edits, walk_of(before).given)
        verification.require_same_shapes(draft.result, before, "after folding")
    raise CannotReshapeError(f"there is still more to fold after {_MOST_ROUNDS} rounds")
