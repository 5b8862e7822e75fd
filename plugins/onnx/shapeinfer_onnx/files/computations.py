"""The nodes and constants that compute an edit's values, in the opset that the model has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby, product
from math import prod
from typing import Any

import numpy as np
import onnx

from shapeinfer import CannotReshapeError
from shapeinfer.dims import Dim, Expr, evaluate, names_in
from shapeinfer.edits import AxisSize, Grid, Listed, Operation, Rearranged, Repeated, Value
from shapeinfer.errors import quote
from shapeinfer_onnx.element_types import DTYPE_NUMBERS
from shapeinfer_onnx.files.graph_editor import GraphEditor
from shapeinfer_onnx.files.stored_tensors import StoredTensors

_MAX_LISTED = 1 << 16  # a larger grid is computed when the model runs, even where its sizes are numbers

_OPERATORS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div",
    "if": "Where", "less": "Less", "equal": "Equal", "not": "Not", "and": "And", "or": "Or",
}  # fmt: skip
# The first opset in which each operator takes int64, and broadcasts without an attribute.
_SINCE = {
    "Add": 7, "Sub": 7, "Mul": 7, "Div": 7, "Equal": 7, "And": 7, "Or": 7, "Less": 9, "Where": 9, "Mod": 10,
    "Cast": 6, "Concat": 4, "Reshape": 5, "Tile": 6, "Expand": 8,
}  # fmt: skip


class Computations:
    """Adds nodes to a graph, each before the first layer that needs it. Equal steps are computed once.

    A size is a vector of one element throughout, which needs no Unsqueeze before a Concat.
    """

    def __init__(self, editor: GraphEditor, stored: StoredTensors, opset: int) -> None:
        self._editor = editor
        self._stored = stored
        self._opset = opset
        self._known: dict[tuple[object, ...], str] = {}
        self._layer = ""
        self._sizes: Mapping[str, AxisSize] = {}

    def value(self, layer: str, value: Value, sizes: Mapping[str, AxisSize]) -> str:
        """The name of a tensor with this value, for a layer to read. Ask in the order of the layers."""
        self._layer = layer
        self._sizes = sizes
        if isinstance(value, Listed):
            return self._listed(value)
        if isinstance(value, Rearranged):
            return self._rearranged(value)
        return self._grid(value) if isinstance(value, Grid) else self._repeated(value)

    def _listed(self, value: Listed) -> str:
        if not any(isinstance(element, Expr) for element in value.elements):
            return self._constant(value)
        parts = []
        for are_formulas, run in groupby(value.elements, key=lambda element: isinstance(element, Expr)):
            if are_formulas:
                formulas = [element for element in run if isinstance(element, Expr)]
                parts += [self._cast(self._formula(formula), value.dtype) for formula in formulas]
            else:
                parts.append(self._constant(Listed(tuple(run), value.dtype)))
        vector = parts[0] if len(parts) == 1 else self._node("Concat", *parts, axis=0)
        if value.shape is None or len(value.shape) == 1:
            return vector
        return (
            self._node("Reshape", vector, self._vector(value.shape)) if value.shape else self._node("Squeeze", vector)
        )

    def _grid(self, grid: Grid) -> str:
        if listed := _as_listed(grid):
            return self._constant(listed)
        used = names_in(grid.element)
        positions = {f"#{axis}": self._positions(grid, axis) for axis in range(len(grid.shape)) if f"#{axis}" in used}
        elements = self._formula(grid.element, positions)
        if grid.choices is None:
            elements = self._cast(elements, grid.dtype)
        else:
            elements = self._node("Gather", self._constant(Listed(grid.choices, grid.dtype)), elements)
        return (
            self._node("Expand", elements, self._vector(grid.shape)) if grid.shape else self._node("Squeeze", elements)
        )

    def _positions(self, grid: Grid, axis: int) -> str:
        """0, 1, 2, ... along one axis, with a size of 1 for the others."""
        size = grid.shape[axis]
        if isinstance(size, int) and size <= _MAX_LISTED:
            numbers = self._vector(range(size))
        elif self._opset >= 11:
            start, step = (self._constant(Listed((number,), shape=())) for number in (0, 1))
            numbers = self._node("Range", start, self._listed(Listed((size,), shape=())), step)
        else:
            raise self._too_old("Range", 11)
        if len(grid.shape) == 1:
            return numbers
        return self._node("Reshape", numbers, self._vector([-1 if k == axis else 1 for k in range(len(grid.shape))]))

    def _rearranged(self, value: Rearranged) -> str:
        tensor = value.source if isinstance(value.source, str) else self._repeated(value.source)
        if value.split is not None:
            tensor = self._node("Reshape", tensor, self._vector(value.split))
        if list(value.order) != sorted(value.order):
            tensor = self._node("Transpose", tensor, perm=value.order)
        return tensor if value.shape is None else self._node("Reshape", tensor, self._vector(value.shape))

    def _repeated(self, value: Repeated) -> str:
        tensor, shape = value.tensor, self._editor.shape_of(value.tensor, self._layer)
        is_constant = self._editor.is_constant(tensor)
        if value.part is not None and value.part != shape:
            is_unchecked = is_constant and value.offset is None
            tensor = self._repeating_part(value, value.part) if is_unchecked else self._corner(tensor, value.part)
            shape = value.part
        added = len(value.times) - len(shape)
        if added > 0 or any(count != 1 for count in value.times):
            times = (1,) * -added + value.times
            pairs = zip(shape[::-1], times[::-1], strict=False)
            # A computed size may be 1 only by chance, so nothing but a constant is broadcast.
            if is_constant and all(1 in pair for pair in pairs) and self._opset >= _SINCE["Expand"]:
                tensor = self._node("Expand", tensor, self._vector(times))
            else:
                tensor = self._with_leading_axes(tensor, added) if added > 0 else tensor
                tensor = self._node("Tile", tensor, self._vector(times))
        if value.modulo is not None:
            dtype = self._editor.result[value.tensor].dtype or "int64"
            tensor = self._node("Mod", tensor, self._listed(Listed(value.modulo, dtype)))
        return tensor if value.offset is None else self._node("Add", tensor, self._grid(value.offset))

    def _repeating_part(self, value: Repeated, part: tuple[int, ...]) -> str:
        """The corner of a constant, which must hold nothing but copies of that corner."""
        constant = value.tensor
        whole = self._stored.array(constant)
        if whole is None:
            message = f"the elements of its constant {quote(constant)} can't be read, so each sample may have its own"
            raise CannotReshapeError(message, layer=self._layer)
        corner = whole[tuple(map(slice, part))]
        copies = np.tile(corner, [size // max(own, 1) for size, own in zip(whole.shape, part, strict=True)])
        if copies.shape != whole.shape or copies.tobytes() != whole.tobytes():
            is_repeated = any(count != 1 for count in value.times)
            fault = "differs from sample to sample" if is_repeated else "was made for the sizes of the file"
            raise CannotReshapeError(f"its constant {quote(constant)} {fault}", layer=self._layer)
        key = (constant, part)
        if key not in self._known:
            self._known[key] = self._editor.names.unused(constant)
            self._editor.add_tensor(onnx.numpy_helper.from_array(corner, self._known[key]))
        return self._known[key]

    def _corner(self, tensor: str, part: tuple[int, ...]) -> str:
        starts = (0,) * len(part)
        if self._opset >= 10:
            return self._node("Slice", tensor, self._vector(starts), self._vector(part))
        return self._node("Slice", tensor, starts=starts, ends=part)

    def _with_leading_axes(self, tensor: str, count: int) -> str:
        if self._opset >= 13:
            return self._node("Unsqueeze", tensor, self._vector(range(count)))
        return self._node("Unsqueeze", tensor, axes=tuple(range(count)))

    def _formula(self, dim: Dim, positions: Mapping[str, str] | None = None) -> str:
        return self._step(Operation.of(dim), positions or {})

    def _step(self, step: Operation | str | int, positions: Mapping[str, str]) -> str:
        if isinstance(step, int):
            return self._vector([step])
        if isinstance(step, str):
            return positions.get(step) or self._size(self._sizes[step])
        operands = [self._step(operand, positions) for operand in step.operands]
        if step.kind in _OPERATORS:
            return self._node(_OPERATORS[step.kind], *operands)
        left, right = operands
        if step.kind == "floor_divide":  # Div rounds toward zero
            return self._node("Div", self._node("Sub", left, self._node("Mod", left, right)), right)
        if self._opset >= 12:  # until then, Min and Max take only floats
            return self._node(step.kind.title(), left, right)
        results = (left, right) if step.kind == "min" else (right, left)
        return self._node("Where", self._node("Less", left, right), *results)

    def _size(self, size: AxisSize) -> str:
        if self._opset >= 15 and size.axis >= 0:
            return self._node("Shape", size.tensor, start=size.axis, end=size.axis + 1)
        axis = size.axis if size.axis >= 0 else size.axis + len(self._editor.shape_of(size.tensor, self._layer))
        return self._node("Gather", self._node("Shape", size.tensor), self._vector([axis]))

    def _vector(self, dims: Sequence[Dim]) -> str:
        return self._listed(Listed(tuple(dims)))

    def _cast(self, tensor: str, dtype: str) -> str:
        return tensor if dtype == "int64" else self._node("Cast", tensor, to=DTYPE_NUMBERS[dtype])

    def _constant(self, value: Listed) -> str:
        key = (value,)
        if key not in self._known:
            self._known[key] = self._editor.new_name("constant")
            self._editor.add_constant(self._known[key], value)
        return self._known[key]

    def _node(self, type: str, *inputs: str, **attributes: Any) -> str:
        if self._opset < _SINCE.get(type, 1):
            raise self._too_old(type, _SINCE[type])
        key = (type, inputs, *attributes.items())
        if key not in self._known:
            name = self._known[key] = self._editor.new_name(type)
            self._editor.insert_before(self._layer, onnx.helper.make_node(type, inputs, [name], name, **attributes))
        return self._known[key]

    def _too_old(self, type: str, since: int) -> CannotReshapeError:
        message = f"its new input takes a {type} of opset {since}, and the model has opset {self._opset}"
        remedy = "convert it with onnx.version_converter first, or ask for numbers in place of names"
        return CannotReshapeError(f"{message}: {remedy}", expected=since, found=self._opset, layer=self._layer)


def _as_listed(grid: Grid) -> Listed | None:
    """A small grid that depends on no size, with its elements worked out."""
    shape = tuple(size for size in grid.shape if isinstance(size, int))
    names = [f"#{axis}" for axis in range(len(shape))]
    if shape != grid.shape or prod(shape) > _MAX_LISTED or not names_in(grid.element).issubset(names):
        return None
    numbers = [evaluate(grid.element, dict(zip(names, at, strict=True))) for at in product(*map(range, shape))]
    elements = numbers if grid.choices is None else [grid.choices[number] for number in numbers]
    return Listed(tuple(elements), grid.dtype, shape)
