"""The axes of the operations that compute: on each element, along axes, and in products."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.engine.axis_maps import AxisMap, Labels
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.axis_maps.labels import aligned, numbered, rank_of
from shapeinfer.ops.unknown_axes import EmptyAxes, read_axes, read_axis
from shapeinfer.shapes import normalize_axes, normalize_axis
from shapeinfer.shapes.einsum import label_axes, parse_equation


def elementwise(inputs: Sequence[object], result: Tensor) -> AxisMap:
    labels = numbered(result)
    return AxisMap(aligned(labels, *inputs), (labels,), broadcasts=True)


def cast(x: Tensor, result: Tensor) -> AxisMap:
    return elementwise([x], result)


def clip(x: Tensor, low: object, high: object, result: Tensor) -> AxisMap:
    return elementwise([x, low, high], result)


def where(condition: Tensor, then: Tensor, otherwise: Tensor, result: Tensor) -> AxisMap:
    return elementwise([condition, then, otherwise], result)


def normalize(ctx: Context, x: Tensor, axes: Sequence[int] | Tensor) -> AxisMap | None:
    listed = read_axes(ctx, axes)
    if listed is None:
        return None
    labels = numbered(x)
    return AxisMap(((x, labels),), (labels,), mixed=frozenset(normalize_axes(listed, rank_of(x), repeats=True)))


def accumulate(ctx: Context, x: Tensor, axis: int | Tensor) -> AxisMap | None:
    along = read_axis(ctx, axis, x.rank)
    return None if along is None else normalize(ctx, x, [along])


def layer_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, axis: int) -> AxisMap:
    labels = numbered(x)
    normalized = range(normalize_axis(axis, rank_of(x)), rank_of(x))
    results = labels, numbered(x, normalized)
    return AxisMap(aligned(labels, x, scale, bias), results, mixed=frozenset(normalized), broadcasts=True)


def reduce(
    ctx: Context, x: Tensor, axes: Sequence[int] | Tensor | None, keep_dims: bool, empty_axes: EmptyAxes
) -> AxisMap | None:
    listed = read_axes(ctx, axes)
    if listed is None:
        return None
    rank = rank_of(x)
    reduced = range(rank) if not listed and empty_axes == "all" else normalize_axes(listed, rank, repeats=True)
    result = tuple(label for label in numbered(x, reduced) if keep_dims or label is not None)
    return AxisMap(((x, numbered(x)),), (result,), mixed=frozenset(reduced))


def arg_reduce(ctx: Context, x: Tensor, axis: int | Tensor | None, keep_dims: bool) -> AxisMap | None:
    axes = () if axis is None else axis if isinstance(axis, Tensor) else [axis]
    return reduce(ctx, x, axes, keep_dims, "all")


def top_k_with_indices(x: Tensor, axis: int) -> AxisMap:
    labels = numbered(x, [normalize_axis(axis, rank_of(x))])
    return AxisMap(((x, labels),), (labels, labels))


def matrix_product(a: Tensor, b: Tensor, bias: Tensor | None, transpose_a: bool, transpose_b: bool) -> AxisMap:
    def labels(x: Tensor, matrix: Labels, transposed: bool) -> Labels:
        if x.rank == 1:
            return ("inner",)
        return (*range(2 - rank_of(x), 0), *(matrix[::-1] if transposed else matrix))

    left = labels(a, ("rows", "inner"), transpose_a)
    right = labels(b, ("inner", "columns"), transpose_b)
    leading = range(2 - max(rank_of(a), rank_of(b)), 0)
    result = (*leading, *(label for label in ("rows", "columns") if label in left + right))
    operands = (a, left), (b, right), *aligned(result, bias)
    return AxisMap(operands, (result,), mixed=frozenset(["inner"]), broadcasts=True)


def einsum(ctx: Context, operands: Sequence[Tensor], equation: str) -> AxisMap:
    terms, output = parse_equation(equation, len(operands))
    summation = label_axes(ctx, terms, output, [ctx.dims(operand) for operand in operands])
    labeled = tuple(zip(operands, map(tuple, summation.operands), strict=True))
    summed = frozenset(summation.sizes.keys() - set(summation.output))
    return AxisMap(labeled, (tuple(summation.output),), mixed=summed, broadcasts=True)


def rnn(
    x: Tensor,
    states: Sequence[Tensor | None],
    lengths: Tensor | None,
    layout: str,
    output_layout: str | None,
    state_layout: str,
) -> AxisMap:
    def labels(letters: str) -> Labels:
        return tuple(letter if letter in "TN" else None for letter in letters)

    given = (x, tuple(layout)), (lengths, ("N",)), *((state, labels(state_layout)) for state in states)
    operands = tuple((tensor, own) for tensor, own in given if tensor is not None)
    results = labels(output_layout or layout), *[labels(state_layout)] * len(states)
    return AxisMap(operands, results, mixed=frozenset("TC"), fixed=frozenset("C"))
