"""The inputs that a model is to be reshaped for, set against those that its file declares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import prod
from typing import NamedTuple

from shapeinfer.analysis.named_sizes import unused_name
from shapeinfer.dims import Dim, Expr, symbol
from shapeinfer.dims.parsing import is_name
from shapeinfer.edits import SetShape
from shapeinfer.engine.input_spec import Written
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import CannotReshapeError, InvalidInputsError, quote
from shapeinfer.graph.walk import Walk

_MOST_ELEMENTS = (1 << 63) - 1


class Axis(NamedTuple):
    """An input's axis, with its size as the file writes it and as it is asked for."""

    input: str
    position: int
    declared: Written
    asked: Dim

    @property
    def was_fixed_otherwise(self) -> bool:
        return isinstance(self.declared, int) and self.asked != self.declared


class General(NamedTuple):
    """The asked inputs with names in place of their new numbers. `numbers` has those, by name."""

    inputs: dict[str, Tensor]
    numbers: dict[str, int]


def require_new_sizes_only(walk: Walk) -> None:
    """Refuse what a request may say of an input, and a file's declaration can't."""
    declared = {origin.name: origin.spec for origin in walk.graph.inputs}
    for name, tensor in walk.given.items():
        spec = declared.get(name)
        if spec is None:
            raise _refused(name, "it has a default in the file, and stays as it is")
        if tensor.content is not None:
            raise _refused(name, "expected a shape, found a value too")
        if tensor.dtype != spec.dtype:
            raise _refused(name, f"its dtype stays {spec.dtype}, found {tensor.dtype}")
        if tensor.detail is not None and name not in walk.as_declared:
            raise _refused(name, "only a tensor can get a new shape")
        if prod(size or 1 for size in tensor.shape or () if isinstance(size, int)) > _MOST_ELEMENTS:
            raise _refused(name, "it would have more elements than 64 bits can count")
        if spec.shape is not None and tensor.rank != len(spec.shape):
            found = "an unknown rank" if tensor.rank is None else tensor.rank
            message = f"input {quote(name)} has {len(spec.shape)} axes, and only their sizes can change: found {found}"
            raise CannotReshapeError(message, expected=len(spec.shape), found=tensor.rank, field=f"inputs.{name}")


def _refused(name: str, why: str) -> InvalidInputsError:
    return InvalidInputsError(f"input {quote(name)}: {why}", field=f"inputs.{name}")


def axes_of(walk: Walk) -> Iterator[Axis]:
    for origin in walk.graph.inputs:
        declared = (origin.spec and origin.spec.shape) or ()  # a request may give more axes than these
        for index, size in enumerate(walk.given[origin.name].shape or ()):
            yield Axis(origin.name, index, declared[index] if index < len(declared) else None, size)


def generalized(walk: Walk, *, dynamic_too: bool) -> General:
    """Name each number that replaces another. With `dynamic_too`, also those that replace a dynamic size.

    Two sizes that are equal at one point need not be the same size, so a plan is made for names and never for numbers.
    Axes that change alike can share a name all the same, since only the old and the new point matter.
    """
    taken = set(walk.state.symbols)
    names: dict[tuple[object, ...], str] = {}
    numbers = {}
    inputs = dict(walk.given)
    first_axes = {axis.input: (axis.declared, axis.asked) for axis in axes_of(walk) if axis.position == 0}
    for axis in axes_of(walk):
        is_named = axis.was_fixed_otherwise or (dynamic_too and not isinstance(axis.declared, int))
        if isinstance(axis.asked, Expr) or not is_named:
            continue
        may_be_batch = axis.position == 0 or _is_batch_of_state(axis, first_axes, inputs[axis.input])
        key = (axis.declared, axis.asked, may_be_batch)
        if key not in names:
            names[key] = unused_name(_hint(axis), taken)
            numbers[names[key]] = axis.asked
        inputs[axis.input] = inputs[axis.input].with_size(axis.position, symbol(names[key], min(axis.asked, 1)))
    return General(inputs, numbers)


def _is_batch_of_state(axis: Axis, first_axes: Mapping[str, tuple[Written, Dim]], tensor: Tensor) -> bool:
    """Whether the middle axis of `[layers, 1, features]` changes as another input's first axis does."""
    layers, asked_layers = first_axes[axis.input]
    is_state = axis.position == 1 and axis.declared == 1 and layers == asked_layers and (tensor.rank or 0) >= 3
    return is_state and (axis.declared, axis.asked) in first_axes.values()


def _hint(axis: Axis) -> str:
    has_name = isinstance(axis.declared, str) and is_name(axis.declared) and not axis.declared.startswith("_")
    return str(axis.declared) if has_name else f"axis_{axis.position}"


def shape_edits(walk: Walk, inputs: Mapping[str, Tensor]) -> list[SetShape]:
    """An edit for each of these inputs that the file of a walk's graph declares otherwise."""
    edits = []
    for origin in walk.graph.inputs:
        shape = inputs[origin.name].shape
        declared = origin.spec and origin.spec.shape
        is_untouched = origin.name in walk.as_declared and not walk.sizes and shape == walk.given[origin.name].shape
        if shape is None or is_untouched:
            continue
        if declared is None or list(map(str, declared)) != list(map(str, shape)):
            edits.append(SetShape(origin.name, shape))
    return edits
