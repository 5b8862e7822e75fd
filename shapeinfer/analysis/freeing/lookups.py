"""Indices that name the sample they read. Copied as they are, they would give every sample the first one's data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from operator import mul
from typing import cast

from shapeinfer.analysis.freeing.changes import Operand, as_numbers
from shapeinfer.analysis.freeing.flows import Flow
from shapeinfer.analysis.freeing.places import Batch, Place, quotient
from shapeinfer.analysis.freeing.trial import Trial, declined
from shapeinfer.dims import Dim, eq, if_else, substitute
from shapeinfer.edits import Grid, Repeated
from shapeinfer.engine.axis_maps import AxisMap, Label, Lookup
from shapeinfer.engine.tensor import Value
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Node
from shapeinfer.ops.positions import position as index_along
from shapeinfer.ops.values import strides_of
from shapeinfer.shapes import Shape


def lookup_places(node: Node, flow: Flow, base: Trial, places: Mapping[int, Place], batch: Batch) -> tuple[Label, ...]:
    """Where the batch lies on an axis that a layer indexes: its label in the data, and that in the indices."""
    if not isinstance(flow.record, AxisMap) or flow.record.lookup is None:
        return ()
    indexed = flow.record.lookup.axes
    (data, data_labels), (_, index_labels), *_ = flow.operands.items()
    own = [label for label in index_labels if label is not None and label not in data_labels]
    others = [(labels, places.get(node.inputs[position])) for position, labels in list(flow.operands.items())[1:]]
    held = [labels[place.axis] for labels, place in others if place and labels[place.axis] in own]

    place = places.get(node.inputs[data])
    is_scatter = flow.results[0] == data_labels
    if place is None and is_scatter and held and base.shape(node.inputs[data])[indexed[0]] == batch.old:
        place = Place(indexed[0])  # each sample writes into its own copy of a constant
    if place is None or place.axis not in indexed or place.outer != 1 or not own:
        return ()
    return data_labels[place.axis], (held or own)[0]


def indices_for_samples(
    node: Node, flow: Flow, labels: tuple[Label, ...], base: Trial, places: Mapping[int, Place], batch: Batch
) -> tuple[int, Operand]:
    """The position of the indices, and indices with which each sample reads its own part of the data."""
    assert isinstance(flow.record, AxisMap)
    lookup = flow.record.lookup
    assert lookup is not None
    (data, data_labels), (position, index_labels), *_ = flow.operands.items()
    slot = node.inputs[position]
    data_axis, axis = data_labels.index(labels[0]), index_labels.index(labels[1])
    data_shape, shape = base.shape(node.inputs[data]), base.shape(slot)
    stride = data_shape[data_axis] // batch.old
    count = quotient(shape[axis], batch.old)
    value = with_value(base.slots[slot]).value
    column = lookup.axes.index(data_axis)

    is_usable = places.get(slot, Place(axis)) == Place(axis) and position not in base.changes.operands.get(node, ())
    if batch.old > 1:
        is_usable = is_usable and _stays_in_sample(value, as_numbers(shape), axis, lookup, column, stride, batch.old)
    if count is None or not is_usable:
        raise declined(node, f"its indices {base.label(slot)} may read one sample's data for another")

    new_shape = batch.shape(shape, Place(axis))
    result = base.slots[slot].with_shape(new_shape)
    dtype = result.dtype or "int64"
    depth, last = len(lookup.axes), index_along(len(shape) - 1)
    sample = index_along(axis) // count
    offset = if_else(depth == 1 or eq(last, column), sample * stride, 0)
    counts_from_start = value is not None and all(isinstance(index, int) and index >= 0 for index in value)

    # A formula for all of them lets the inference of the new model check their range.
    if counts_from_start and (columns := _linear_columns(value, shape, depth)):
        within_sample = {str(index_along(axis)): index_along(axis) % count}
        element: Dim = 0
        for number, formula in reversed(list(enumerate(columns))):
            formula = substitute(formula, within_sample) + (sample * stride if number == column else 0)
            element = if_else(number == depth - 1 or eq(last, number), formula, element)
        return position, Operand(Grid(new_shape, element, dtype), result, "indices")

    grid = [size if other == axis else 1 for other, size in enumerate(new_shape)]
    if depth > 1:
        grid[-1] = depth
    indices = Repeated(
        base.names[slot],
        times=tuple(batch.new if slot not in places and other == axis else 1 for other in range(len(shape))),
        offset=Grid(tuple(grid), offset, dtype),
        part=as_numbers((*shape[:axis], count, *shape[axis + 1 :])) if batch.old > 1 else None,
        modulo=None if counts_from_start or batch.old > 1 else tuple(data_shape[other] for other in lookup.axes),
    )
    return position, Operand(indices, result, "indices")


def _linear_columns(value: Value | None, shape: Shape, depth: int) -> list[Dim] | None:
    """Each entry of the index tuples as a formula in its position, where all are made of ranges."""
    sizes = as_numbers(shape if depth == 1 else shape[:-1])
    if not value or sizes is None:
        return None
    formulas: list[Dim] = []
    for column in range(depth):
        entries = cast(Sequence[int], value[column::depth])
        first = entries[0]
        steps = [
            entries[stride] - first if size > 1 else 0 for size, stride in zip(sizes, strides_of(sizes), strict=True)
        ]
        expected = (first + sum(map(mul, steps, place)) for place in product(*map(range, sizes)))
        if list(expected) != list(entries):
            return None
        formulas.append(first + sum(step * index_along(axis) for axis, step in enumerate(steps)))
    return formulas


def _stays_in_sample(
    value: Value | None,
    shape: tuple[int, ...] | None,
    axis: int,
    lookup: Lookup,
    column: int,
    stride: Dim,
    samples: int,
) -> bool:
    """Whether the indices of each sample are those of the first, moved to its own part of the data."""
    if value is None or shape is None or not isinstance(stride, int) or shape[axis] % samples:
        return False
    run = prod(shape[axis:]) // samples  # the elements of one sample that follow one another
    for place, index in enumerate(value):
        sample = place // run % samples
        first = value[place - sample * run]
        if not isinstance(first, int):
            return False
        if place % len(lookup.axes) != column:
            if index != first:
                return False
        elif not 0 <= first < stride or index != first + sample * stride:
            return False
    return True
