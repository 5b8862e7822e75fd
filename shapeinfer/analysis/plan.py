"""What it takes to make a model work at other sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from shapeinfer.analysis.result import ModelResult
from shapeinfer.dims import Dim, Expr, is_vague, names_in, substitute, symbol
from shapeinfer.dims.atoms import Symbol
from shapeinfer.edits import AxisSize, SetOperand, SetTarget
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import CannotReshapeError

Change: TypeAlias = SetTarget | SetOperand


class Plan(NamedTuple):
    """`old_sizes` has the size that the file was made for, for each name that is freed.

    A name that an edit's `sizes` leaves out is read from an input. `warnings` say what the file can't tell.
    """

    edits: Sequence[Change]
    old_sizes: Mapping[str, int]
    warnings: Sequence[Problem] = ()
    # Each sample's indices are moved to its own data, where they are in range by construction. An inference of the
    # new model can't see that, so the plan has checked all else that the layers need.
    is_checked: bool = False


def bound_to_inputs(edit: Change, inputs: Mapping[str, Tensor]) -> Change:
    """The edit with an axis for each name in its formulas, and for no other."""
    axes: dict[str, AxisSize] = {}
    for name, tensor in inputs.items():
        for axis, size in enumerate(tensor.shape or ()):
            if isinstance(size, Expr) and isinstance(size.atom, Symbol):
                axes.setdefault(size.atom.name, AxisSize(name, axis))
    axes |= edit.sizes
    names = _names_in(edit)
    for name in names:
        if name not in axes:
            message = f"it needs {name} when the model runs, but no input's axis is {name} alone"
            if is_vague(symbol(name)):
                message = "its sizes aren't known: data decides them, or a constant whose external data is missing"
            raise CannotReshapeError(message, layer=edit.layer)
    return replace(edit, sizes={name: axes[name] for name in names})


def with_numbers(edit: Change, result: ModelResult) -> Change:
    """A bound edit for the one set of inputs that `result` has: each size that is a number there is put in."""
    numbers = {}
    for name, (tensor, axis) in edit.sizes.items():
        shape = result[tensor].shape
        if shape is not None and isinstance(shape[axis], int):
            numbers[name] = shape[axis]
    sizes = {name: axis for name, axis in edit.sizes.items() if name not in numbers}
    changed: Change = _with_formulas(edit, lambda formula: substitute(formula, numbers))
    return replace(changed, sizes=sizes)


def _names_in(edit: Change) -> list[str]:
    """The sizes that an edit's formulas use. A name with # is a position, and no size."""
    names: set[str] = set()

    def note(formula: Expr) -> Dim:
        names.update(names_in(formula))
        return formula

    _with_formulas(edit, note)
    return sorted(name for name in names if not name.startswith("#"))


def _with_formulas(part: Any, change: Callable[[Expr], Dim]) -> Any:
    """An edit, or a part of one, with each of its formulas changed."""
    if isinstance(part, Expr):
        return change(part)
    if type(part) is tuple:
        return tuple(_with_formulas(item, change) for item in part)
    if is_dataclass(part) and not isinstance(part, type):
        return replace(part, **{each.name: _with_formulas(getattr(part, each.name), change) for each in fields(part)})
    return part
