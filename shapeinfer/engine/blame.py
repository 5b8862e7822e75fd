"""Telling which input or parameter of a single layer an error is about. None of this runs without an error.

Checks work on bare dims, and don't know where these came from. But each error has a suspect: what its check found.
Where that is an input's own shape or value, the input is at fault. Otherwise the rule is called again with one number
of the request changed. A field is at fault if that mends the layer, or changes the suspect of the same check.
A field that only happens to hold the same number is never named.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any, NamedTuple

from shapeinfer.dims.expr import size_of
from shapeinfer.engine.call_rule import Prepared, call_rule, context_for
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.engine.validation import names_of
from shapeinfer.errors import InvalidInputsError, InvalidParamsError, ShapeInferError, ShapeMismatchError, suspect_of

Inputs = Sequence[Tensor | None]

_NUMBER = re.compile(r"-?[0-9]+")
_UNLIKELY_SIZE = 97
# These keep a refusal about as quick as an answer.
_MAX_TRIALS = 24
_MAX_INPUTS = 64
_MAX_ENTRIES = 32
_MAX_FORMULA = 12  # in expression nodes


class _Field(NamedTuple):
    """An input's shape or value, or a parameter."""

    key: int | str  # an input's index, or the parameter's attribute
    part: str | None  # "value" for an input's value
    holds: Any


def blame(error: ShapeInferError, layer: Prepared, inputs: Inputs) -> None:
    """Give an error of a layer's rule its `field`, where that can be told."""
    if not isinstance(error, ShapeMismatchError | InvalidInputsError | InvalidParamsError) or error.field == "inputs":
        return
    _correct_field(error, layer)
    trials = _Trials(error, layer, inputs)
    if _blame_missing_batch(error, layer, inputs, trials) or error.field not in (None, "params"):
        return
    fields = list(_fields(layer, inputs))
    field = _holder_of_suspect(error, fields) or _only_one(fields) or trials.field_at_fault(fields)
    if field is None:
        return
    if isinstance(field.key, int):
        error.field, error.part = f"inputs.{field.key}", field.part
    else:
        spellings = names_of(type(layer.params)).fields
        error.field = f"params.{next(name for name in spellings if spellings[name] == field.key)}"


def _correct_field(error: ShapeInferError, layer: Prepared) -> None:
    """Shared code calls a setting a parameter, but this type may take it as an input, or by another name."""
    group, _, name = (error.field or "").partition(".")
    if group != "params" or not name or name in names_of(type(layer.params)).every:
        return
    slots = [slot.name for slot in layer.rule.inputs]
    if name in slots:
        error.field, error.part = f"inputs.{slots.index(name)}", "value"
    else:
        error.field = None


def _blame_missing_batch(error: ShapeInferError, layer: Prepared, inputs: Inputs, trials: _Trials) -> bool:
    """An image without its batch looks like a batch of sequences, which the kernel then doesn't suit."""
    image = inputs[0] if inputs else None
    if layer.rule.kind != "window" or isinstance(error, ShapeMismatchError) or image is None or image.rank != 3:
        return False
    shape = list(image.shape or ())
    if not trials.is_possible or _outcome(layer, [image.with_shape([1, *shape]), *inputs[1:]]) is not None:
        return False
    reason = f"the input has no batch axis: expected rank 4, such as {[1, *shape]}, found {shape}"
    error.message = f"{layer.rule.name}: {reason}"
    error.expected, error.found, error.field, error.part = "rank 4", 3, "inputs.0", None
    return True


def _fields(layer: Prepared, inputs: Inputs) -> Iterator[_Field]:
    """What the request has given."""
    for index, tensor in enumerate(inputs):
        if tensor is not None:
            yield _Field(index, None, tensor.shape)
            if type(tensor.content) is tuple:
                yield _Field(index, "value", tensor.content)
    for name in type(layer.params).model_fields:
        if name in layer.params.model_fields_set:
            yield _Field(name, None, getattr(layer.params, name))


def _holder_of_suspect(error: ShapeInferError, fields: list[_Field]) -> _Field | None:
    """The field whose very tuple the check found. All empty tuples are one object, so only a rank of 0 tells there."""
    suspect = suspect_of(error)
    if not isinstance(suspect.value, list) or (not suspect.value and error.found != 0):
        return None
    return _only_one([field for field in fields if id(field.holds) == suspect.identity])


def _only_one(fields: list[_Field]) -> _Field | None:
    return fields[0] if len(fields) == 1 else None


class _Trials:
    """Calls of a failed rule with one field changed."""

    def __init__(self, error: ShapeInferError, layer: Prepared, inputs: Inputs) -> None:
        self._error = error
        self._layer = layer
        self._inputs = inputs
        self._left = _MAX_TRIALS

    @property
    def is_possible(self) -> bool:
        """Only a quick rule promises that another call has no effects, and is soon over."""
        if not self._layer.rule.quick or len(self._inputs) > _MAX_INPUTS:
            return False
        shapes = [tensor.shape for tensor in self._inputs if tensor is not None and tensor.shape]
        return all(size_of(size) <= _MAX_FORMULA for shape in shapes for size in shape)

    def field_at_fault(self, fields: list[_Field]) -> _Field | None:
        if not self.is_possible:
            return None
        # A trial has none of the conditions that came with the inputs, and the error may rest on these.
        again = _outcome(self._layer, self._inputs)
        if again is None or again.message != self._error.message:
            return None
        suspect, found = suspect_of(self._error).value, self._error.found
        return (
            self._source_of(suspect, fields)
            or (self._source_of(found, fields) if found != suspect else None)
            or self._influence_on_found(fields)
        )

    def _source_of(self, numbers: object, fields: list[_Field]) -> _Field | None:
        """The field from which the check took a number, or one of a list."""
        if numbers == []:
            return next((field for field in fields if field.holds == () and self._is_quoted_scalar(field)), None)
        wanted = numbers if isinstance(numbers, list) else [numbers]
        for field in sorted(fields, key=lambda field: _entries(field) != tuple(wanted)):
            for place, old in _numbers(field):
                if old in wanted and self._is_quoted(field, place, old):
                    return field
        return None

    def _is_quoted_scalar(self, field: _Field) -> bool:
        """A scalar's shape has no number to change, so it gets one."""
        if not self._left or field.part is not None or isinstance(field.key, str):
            return False
        self._left -= 1
        outcome = _outcome(*self._with(field, (_UNLIKELY_SIZE,)))
        if outcome is None or suspect_of(outcome).value != [_UNLIKELY_SIZE]:
            return outcome is None
        return outcome.message.replace(f"[{_UNLIKELY_SIZE}]", "[]") == self._error.message

    def _is_quoted(self, field: _Field, place: int | None, old: int) -> bool:
        for new, outcome in self._changes(field, place, old):
            if outcome is None:
                return True
            if _wording(outcome) != _wording(self._error):
                continue  # another check came first, which tells nothing
            before, after = suspect_of(self._error).value, suspect_of(outcome).value
            if before != self._error.found and _differences(before, after) == {(old, new)}:
                return True
            # Where other numbers differ too, a check with the same words has failed.
            only_this = _differences(self._error.message, outcome.message) == {(old, new)}
            return only_this and outcome.found != self._error.found
        return False

    def _influence_on_found(self, fields: list[_Field]) -> _Field | None:
        """The field from which the check computed what it found, as it does a padded size or a count."""
        for field in fields:
            for place, old in _numbers(field):
                for _, outcome in islice(self._changes(field, place, old), 1):
                    if outcome is None or self._found_differs(outcome):
                        return field
        return None

    def _found_differs(self, outcome: ShapeInferError) -> bool:
        """Whether the same check has failed, and found something else."""
        error = self._error
        if _wording(outcome) != _wording(error) or outcome.expected != error.expected:
            return False
        changed = _differences(error.found, outcome.found)
        return bool(changed) and _differences(error.message, outcome.message) == changed

    def _changes(self, field: _Field, place: int | None, old: int) -> Iterator[tuple[int, ShapeInferError | None]]:
        """Other numbers for a place, each with what the rule then says. Doubling keeps a size divisible."""
        for new in dict.fromkeys((old + 1, old - 1, 2 * old)):
            if self._left and new != old and (new > 0 or old <= 0) and (place is not None or abs(new - old) == 1):
                self._left -= 1
                yield new, _outcome(*self._with(field, _changed(field.holds, place, new)))

    def _with(self, field: _Field, holds: Any) -> tuple[Prepared, Inputs]:
        if isinstance(field.key, str):
            layer = copy(self._layer)
            layer.params = layer.params.model_copy(update={field.key: holds})
            return layer, self._inputs
        inputs = list(self._inputs)
        tensor = inputs[field.key]
        assert tensor is not None
        if field.part is None:
            inputs[field.key] = tensor.with_shape(holds)
        else:
            shape = tensor.shape if len(holds) == len(field.holds) else (len(holds),)
            inputs[field.key] = Tensor(shape, tensor.dtype, holds)
        return self._layer, inputs


def _entries(field: _Field) -> tuple[Any, ...]:
    return field.holds if type(field.holds) is tuple else (field.holds,)


def _numbers(field: _Field) -> Iterator[tuple[int | None, int]]:
    """A field's whole numbers by their places. The place None has a list's length."""
    entries = _entries(field)
    if len(entries) > _MAX_ENTRIES:
        return
    for place, entry in enumerate(entries):
        if type(entry) is int:
            yield place, entry
    if type(field.holds) is tuple and entries:
        yield None, len(entries)


def _changed(holds: Any, place: int | None, new: int) -> Any:
    if type(holds) is not tuple:
        return new
    if place is None:
        return (*holds, holds[-1])[:new]
    return (*holds[:place], new, *holds[place + 1 :])


def _outcome(layer: Prepared, inputs: Inputs) -> ShapeInferError | None:
    """A rule's error, or None where it answers and has made all its checks."""
    state = State()
    try:
        call_rule(layer, context_for(layer, state), inputs)
    except ShapeInferError as error:
        return error
    lacks_value = any(problem.code == "missing_value" for problem in state.problems)
    return ShapeInferError("undecided") if lacks_value else None


def _wording(error: ShapeInferError) -> list[str]:
    """A message without its numbers. Checks have no names, so this is what tells one check from another."""
    return _NUMBER.split(error.message)


def _differences(before: object, after: object) -> set[tuple[int, int]]:
    """The numbers that differ between two texts or lists, each as a pair of old and new."""
    pairs = zip(_NUMBER.findall(str(before)), _NUMBER.findall(str(after)), strict=False)
    return {(int(old), int(new)) for old, new in pairs if old != new and len(old + new) < 100}
