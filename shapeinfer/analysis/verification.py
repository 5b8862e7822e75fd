"""What a rewritten model must show, by being inferred again, before anyone may save it."""

from __future__ import annotations

from collections.abc import Collection, Container

from shapeinfer.analysis.asked_inputs import axes_of
from shapeinfer.analysis.examples import example_sizes
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.analysis.sizes import only_sizes
from shapeinfer.dims import eq, is_vague
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import CannotReshapeError, quote, shorten

# Warnings that say that a layer's needs aren't known.
_UNCHECKED = ("unknown_type", "needs_concrete")


def require_working(result: ModelResult, when: str) -> None:
    """No layer may fail. `when` ends the sentence "it fails ..."."""
    if errors := walk_of(result).errors:
        _, error = errors[0]
        raise CannotReshapeError(f"it fails {when}: {error.message}", layer=error.layer)


def require_declared_inputs(old: ModelResult) -> None:
    """The inference that a new model is compared with must have the sizes that the file fixes."""
    for axis in axes_of(walk_of(old)):
        if axis.was_fixed_otherwise:
            where = f"axis {axis.position} of input {quote(axis.input)}"
            message = f"{where} is {axis.declared} in the file, and the asked inputs can't stand for that"
            raise CannotReshapeError(message, field=f"inputs.{axis.input}")


def require_free(result: ModelResult, names: Collection[str]) -> None:
    """A name that was asked for must stand for more than one size."""
    for name, (size, layer) in only_sizes(result).items():
        if name in names:
            raise CannotReshapeError(f"it works only where {name} is {size}", expected=size, found=name, layer=layer)


def require_example(result: ModelResult) -> None:
    """Some sizes must be known to meet all conditions on the inputs' names."""
    conditions = [condition for condition in result.conditions if not is_vague(condition.predicate)]
    if example_sizes(condition.predicate for condition in conditions) is None:
        needs = shorten(" and ".join(condition.expr for condition in conditions), 300)
        raise CannotReshapeError(f"no sizes were found that meet {needs}", layer=conditions[-1].layer)


def require_checked(new: ModelResult, old: ModelResult, *, by_plan: bool = False) -> None:
    """What the layers need of the new sizes must be known, as far as it is of the old ones."""
    for problem in new.problems:
        if problem.code in _UNCHECKED:
            raise CannotReshapeError(
                f"nothing tells what it does at other sizes: {problem.message}", layer=problem.layer
            )
    if state_of(old).complete and not state_of(new).complete and not by_plan:
        cause = next((problem for problem in new.problems if problem not in old.problems), None)
        message = "not all that the layers need of the new sizes could be checked"
        raise CannotReshapeError(
            f"{message}: {cause.message}" if cause else message, layer=cause.layer if cause else None
        )


def require_same_shapes(new: ModelResult, old: ModelResult, when: str, only: Container[str] | None = None) -> None:
    """Each tensor that both models have, or `only` these, must look alike. They must have the same outputs."""
    require_working(new, when)
    if list(new.outputs) != list(old.outputs):
        raise CannotReshapeError(f"the rewritten model would have other outputs: {quote(list(new.outputs))}")
    for layer in old.layers:
        for name in layer.outputs:
            if name not in new.tensors or (only is not None and name not in only):
                continue
            if not _are_alike(new, new.tensors[name], old.tensors[name]):
                found, expected = _described(new.tensors[name]), _described(old.tensors[name])
                message = f"{when}, the rewritten model would make {quote(name)} {found}, not {expected}"
                raise CannotReshapeError(message, expected=expected, found=found, layer=layer.name)


def _are_alike(result: ModelResult, new: Tensor, old: Tensor) -> bool:
    """The new tensor may be better known. A `_` name means nothing outside its own inference."""
    if old.shape is None:
        return True
    if new.shape is None or new.rank != old.rank or (new.dtype and old.dtype and new.dtype != old.dtype):
        return False
    facts = state_of(result).facts
    pairs = zip(new.shape, old.shape, strict=True)
    return all(a == b or is_vague(b) or facts.reduce(eq(a, b)) is True for a, b in pairs)


def _described(tensor: Tensor) -> str:
    return f"{tensor.dtype or ''}{'[?]' if tensor.shape is None else list(tensor.shape)}"
