"""A tensor's place in memory: its size, strides and offsets, each computed when asked for."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import prod
from typing import Any

from shapeinfer.dims import Dim, Expr
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.engine.context import Context
from shapeinfer.engine.input_spec import TensorSpec, tensor_spec
from shapeinfer.engine.input_symbols import resolve_inputs
from shapeinfer.engine.result import Findings, findings_json
from shapeinfer.engine.state import state_of
from shapeinfer.errors import InvalidInputsError, InvalidParamsError, TooLargeError, quote
from shapeinfer.params import split_list
from shapeinfer.shapes import Shape, byte_size, check_permutation, layouts, normalize_axis


class Layout:
    """Made by `shapeinfer.layout`: a dense tensor whose axes lie in memory in `minor_to_major` order."""

    def __init__(self, spec: TensorSpec, minor_to_major: Any) -> None:
        if spec.shape is None:
            raise InvalidInputsError("a layout needs a shape: found an unknown rank", field="shape")
        self._spec = spec
        self.shape: Shape = self._resolved(Context())[0]
        self.dtype = spec.dtype
        rank = len(self.shape)
        order = range(rank)[::-1] if minor_to_major is None else _numbers(minor_to_major, "minor_to_major", -rank)
        self.minor_to_major = tuple(normalize_axis(axis, rank, "an axis of minor_to_major") for axis in order)
        check_permutation(self.minor_to_major, rank, "minor_to_major")

    def _resolved(self, ctx: Context, index: Any = None) -> list[Shape]:
        """The shape, and an index whose names mean what they do in the shape."""
        specs = {"dim": self._spec}
        if index is not None:
            specs["index"] = self._index_spec(index)
        shape, *rest = resolve_inputs(ctx, specs, {"dim": "shape", "index": "index"})
        return [ctx.dims(shape), *(_whole(ctx.entries(tensor, "the index")) for tensor in rest)]

    def _index_spec(self, index: Any) -> TensorSpec:
        if not isinstance(index, str) and not hasattr(index, "__len__"):
            index = [index]
        in_shape = {str(dim).partition(":")[0].strip() for dim in self._spec.shape or ()}
        entries = []
        for entry in tensor_spec({"value": index}).value or ():
            # A name that the shape doesn't have is a position, which unlike a size may be 0.
            is_new_name = isinstance(entry, str) and entry.isidentifier() and entry not in in_shape
            entries.append(f"{entry}:0.." if is_new_name else entry)
        return TensorSpec((len(entries),), None, tuple(entries))

    @cached_property
    def elements(self) -> Dim:
        with _within_budget():
            return prod(self.shape)

    @cached_property
    def bytes(self) -> Dim | None:
        """Sub-byte elements are packed. None without a dtype of a fixed size."""
        return byte_size(self.shape, self.dtype)

    @cached_property
    def strides(self) -> Shape:
        """In elements, for each axis."""
        with _within_budget():
            return layouts.strides(self.shape, self.minor_to_major)

    def offset(self, index: Sequence[Dim | str] | str) -> Dim:
        """How many elements come before the one at this index."""
        # A quick path for plain numbers within a concrete shape.
        if type(index) is tuple and len(index) == len(self.shape):
            pairs = zip(index, self.shape, strict=True)
            if all(type(at) is int and type(size) is int and 0 <= at < size for at, size in pairs):
                return sum(map(operator.mul, index, self.strides))  # type: ignore[no-any-return]
        return self._offset(Context(), index)

    def _offset(self, ctx: Context, index: Any) -> Dim:
        positions = self._resolved(ctx, index)[1]
        if len(positions) != len(self.shape):
            message = f"the index needs an entry for each axis: expected {len(self.shape)}, found {len(positions)}"
            raise InvalidInputsError(message, expected=len(self.shape), found=len(positions), field="index")
        with _within_budget():
            for axis, (at, size) in enumerate(zip(positions, self.shape, strict=True)):
                ctx.require((at >= 0) & (at < size), f"the index must lie within axis {axis} of size {size}", found=at)
            return sum(at * stride for at, stride in zip(positions, self.strides, strict=True))

    def window(self, steps: Any = (), border: Any = None) -> tuple[tuple[Dim, Dim, int], ...]:
        """`(start, end, step)` for each axis of the largest execution window.

        `steps` go from the fastest axis outward. `border` leaves margins out: one number, or before and after on the
        fastest axis, then on the next.
        """
        margins = _numbers(0 if border is None else border, "border", 0)
        if len(margins) not in (1, 4):
            raise InvalidParamsError(f"border: expected 1 or 4 numbers, found {len(margins)}", field="border")
        if len(margins) == 1:
            margins *= 4
        with _within_budget():
            return layouts.execution_window(self.shape, self.minor_to_major, _numbers(steps, "steps", 1), margins)

    def to_json(self, index: Any = None, steps: Any = None, border: Any = None) -> dict[str, Any]:
        """The HTTP answer, with an `offset` for an index and a `window` for steps or a border."""
        ctx = Context()
        answer: dict[str, Any] = {name: getattr(self, name) for name in _ALWAYS}
        if index is None:
            self._resolved(ctx)
        else:
            answer["offset"] = self._offset(ctx, index)
        if steps is not None or border is not None:
            answer["window"] = self.window(() if steps is None else steps, border)
        findings = findings_json(Findings(state_of(ctx)))
        del findings["problems"]
        return {name: _json_value(value) for name, value in answer.items()} | findings

    def __repr__(self) -> str:
        return f"Layout(shape={self.shape}, dtype={self.dtype!r}, minor_to_major={self.minor_to_major})"


_ALWAYS = ("shape", "dtype", "minor_to_major", "elements", "bytes", "strides")


def layout(shape: Any, dtype: Any = None, minor_to_major: Sequence[int] | str | None = None) -> Layout:
    """The layout of a shape, or of a `Tensor`. The order's first axis varies fastest; by default that is the last."""
    spec = tensor_spec(shape)._replace(value=None)
    if dtype is not None:
        spec = spec._replace(dtype=tensor_spec({"shape": (), "dtype": dtype}).dtype)
    return Layout(spec, minor_to_major)


def _numbers(given: Any, name: str, least: int) -> list[int]:
    try:
        numbers = [int(item) if isinstance(item, str) else operator.index(item) for item in split_list(given)]
        if all(least <= number < 1 << 63 for number in numbers):
            return numbers
    except (TypeError, ValueError):
        pass
    raise InvalidParamsError(f"{name}: expected whole numbers of at least {least}, found {quote(given)}", field=name)


def _whole(entries: Sequence[Dim | None] | None) -> Shape:
    known = tuple(entry for entry in entries or () if entry is not None)
    if len(known) < len(entries or ()):
        raise InvalidInputsError("the index: expected numbers or names, found an unknown entry", field="index")
    return known


def _json_value(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_json_value(item) for item in value]
    return str(value) if isinstance(value, Expr) else value


@contextmanager
def _within_budget() -> Iterator[None]:
    try:
        yield
    except TooComplexError:
        raise TooLargeError("the layout's formulas grow too large") from None
