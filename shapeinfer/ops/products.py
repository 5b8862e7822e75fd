"""Matrix products in their several forms, and functions of square matrices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import Literal

from shapeinfer import dtypes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Element, Tensor, Value, as_dim
from shapeinfer.ops import values
from shapeinfer.ops.axis_maps import combining
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.index_checks import require_between
from shapeinfer.ops.promotion import first_dtype
from shapeinfer.ops.reals import WHOLE_IN_FLOAT32
from shapeinfer.ops.scalars import compute, convert
from shapeinfer.shapes import Shape, broadcast_to, normalize_axes
from shapeinfer.shapes.einsum import Summation, label_axes, parse_equation
from shapeinfer.shapes.products import product_and_inner_size

_MAX_FOLDED_PRODUCTS = 128


@described_by(combining.matrix_product)
def matrix_product(
    ctx: Context,
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    *,
    transpose_a: bool = False,
    transpose_b: bool = False,
    with_value: bool = False,
) -> Tensor:
    """NumPy's `matmul`, plus a bias.

    `a` is `[..., rows, inner]` and `b` is `[..., inner, columns]`. Their leading axes broadcast, and either may be a
    vector. A transpose swaps the last two axes, and leaves a vector as it is. `bias` must broadcast to the product.
    `with_value` follows the value of a few whole numbers, for a layer that has no bias and no scale.
    """
    dtype = first_dtype(a, b, bias)
    if a.shape is None or b.shape is None:
        return _unknown_product(ctx, dtype)
    shape, inner = product_and_inner_size(ctx, a.shape, b.shape, transpose_a, transpose_b)
    if bias is not None and bias.shape is not None:
        broadcast_to(ctx, bias.shape, shape, "the bias")
    ctx.count_macs(*shape, inner)
    if not with_value or bias is not None or a.content is None or b.content is None:
        return Tensor(shape, dtype)
    rows, columns = _whole_vectors(a, -2 if transpose_a else -1), _whole_vectors(b, -1 if transpose_b else -2)
    if not rows or not columns or prod(b.shape[:-2]) != 1 or len(rows) * prod(b.shape) > _MAX_FOLDED_PRODUCTS:
        return Tensor(shape, dtype)
    return Tensor(shape, dtype, tuple([_dot(ctx, row, column, dtype) for row in rows for column in columns]))


def _whole_vectors(x: Tensor, axis: int) -> list[Value] | None:
    """The rows or the columns of small matrices of whole numbers. A vector is its own only one."""
    value, sizes = values.listed(x), values.small(x.shape)
    if not value or not sizes:
        return None
    dims = tuple(map(as_dim, value))
    if None in dims:
        return None
    return values.lanes(dims, sizes, [max(len(sizes) + axis, 0)])


def _dot(ctx: Context, row: Value, column: Value, dtype: str | None) -> Element:
    """The sum of products. None where floats may round it, since their order of summation is the engine's choice."""
    total: Element = 0
    magnitude: Element = 0
    for left, right in zip(row, column, strict=True):
        term = compute(ctx, "multiply", (left, right), "int64")
        total = compute(ctx, "add", (total, term), "int64")
        magnitude = compute(ctx, "add", (magnitude, compute(ctx, "abs", (term,), "int64")), "int64")
    if dtypes.is_float(dtype):
        if not isinstance(magnitude, Dim) or (is_exact := magnitude <= WHOLE_IN_FLOAT32) is False:
            return None
        state_of(ctx).exact_only_while(is_exact)
    return convert(ctx, total, dtype or "int64")


def linear(
    ctx: Context,
    x: Tensor,
    weights: Tensor | Dim,
    bias: Tensor | None = None,
    *,
    kernel_layout: Literal["OI", "IO"] = "OI",
    flatten_from: int | None = None,
) -> Tensor:
    """A linear, dense or fully connected layer: `[..., inputs]` becomes `[..., outputs]`.

    `weights` is a matrix: `[outputs, inputs]` with the `kernel_layout` "OI", and `[inputs, outputs]` with "IO".
    For a layer that takes any number of inputs, give the number of outputs in its place. `bias` is `[outputs]`.
    With `flatten_from`, an axis counted from the start, the inputs are all elements from that axis on.
    """
    inputs: Dim | None = None
    if not isinstance(weights, Tensor):
        outputs = weights
    elif kernel_layout == "OI":
        outputs, inputs = ctx.dims(weights, 2, what="the weight matrix")
    else:
        inputs, outputs = ctx.dims(weights, 2, what="the weight matrix")
    (outputs,) = ctx.require_shape(bias, (outputs,), "the bias")
    if x.shape is None:
        if flatten_from is None:
            return _unknown_product(ctx, x.dtype)
        samples = ctx.dims(x, flatten_from)
        ctx.count_macs(*samples, inputs, outputs)
        return x.with_shape((*samples, outputs))
    ctx.require_rank(x, min_rank=(flatten_from or 0) + 1)
    axis = -1 if flatten_from is None else flatten_from
    samples, features = x.shape[:axis], x.shape[axis:]
    if inputs is not None:
        features = (ctx.merge(ctx.product(features), inputs, "the weights must fit the input's features"),)
    ctx.count_macs(*samples, *features, outputs)
    return x.with_shape((*samples, outputs))


def grouped_product(
    ctx: Context,
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None = None,
    *,
    offsets: Tensor | None = None,
    indices: Tensor | None = None,
    kernel_layout: Literal["OI", "IO"] = "OI",
) -> Tensor:
    """`linear` with a matrix for each group of rows, as in a mixture of experts.

    `weights` is `[groups, outputs, inputs]`, or `[groups, inputs, outputs]` with the `kernel_layout` "IO".
    `bias` is `[groups, outputs]`. The rows are grouped in one of three ways:

    - By default `x` is `[groups, rows, inputs]`, and the result `[groups, rows, outputs]`.
    - `offsets`, `[groups]`, says where each group ends in `x`, `[rows, inputs]`. The result is `[rows, outputs]`.
    - `indices`, `[rows, k]`, names `k` groups for each row of `x`. The result is `[rows, k, outputs]`.
    """
    groups, *matrix = ctx.dims(weights, 3, what="the weights")
    if indices is not None:
        rows, inputs = ctx.dims(x, 2)
        shape = (*_chosen_groups(ctx, indices, rows, groups), inputs)
    elif offsets is not None:
        shape = ctx.dims(x, 2)
        (ends,) = ctx.dims(offsets, 1, what="the vector of offsets")
        groups = ctx.merge(groups, ends, "each group must have an offset")
    else:
        own_groups, rows, inputs = ctx.dims(x, 3)
        shape = (ctx.merge(own_groups, groups, "each group must have a matrix"), rows, inputs)
    vectors = Tensor(shape, first_dtype(x, weights))
    output = linear(ctx, vectors, weights.with_shape(matrix), kernel_layout=kernel_layout)
    ctx.require_shape(bias, (groups, ctx.dims(output)[-1]), "the bias")
    return output


def _chosen_groups(ctx: Context, indices: Tensor, rows: Dim, groups: Dim) -> Shape:
    """The shape of the indices, which must name groups."""
    indexed_rows, count = ctx.dims(indices, 2, what="the group indices")
    rows = ctx.merge(rows, indexed_rows, "each row needs its group indices")
    require_between(ctx, indices, 0, groups - 1, f"the indices must name one of {groups} groups")
    return rows, count


def contraction(
    ctx: Context,
    a: Tensor,
    b: Tensor,
    axes_a: Sequence[int],
    axes_b: Sequence[int],
    *,
    batch_a: Sequence[int] = (),
    batch_b: Sequence[int] = (),
) -> Tensor:
    """Sum products over pairs of axes, as NumPy's `tensordot` and XLA's `dot_general` do.

    `axes_a` pairs up with `axes_b`, and `batch_a` with `batch_b`. Paired sizes must be equal, and an axis may count
    from the end. The result has the batch axes, then the other axes of `a`, then those of `b`.
    """
    dtype = first_dtype(a, b)
    if a.shape is None or b.shape is None:
        return _unknown_product(ctx, dtype)
    shared_a, inner_a, outer_a = _sizes_by_role(a.shape, batch_a, axes_a)
    shared_b, inner_b, outer_b = _sizes_by_role(b.shape, batch_b, axes_b)
    inner = ctx.merge_shapes(inner_a, inner_b, "the contracting sizes must agree")
    batch = ctx.merge_shapes(shared_a, shared_b, "the batch sizes must agree")
    shape = (*batch, *outer_a, *outer_b)
    ctx.count_macs(*shape, *inner)
    return Tensor(shape, dtype)


def _sizes_by_role(shape: Shape, batch: Sequence[int], summed: Sequence[int]) -> tuple[Shape, Shape, Shape]:
    """The sizes of the batch axes, of the summed axes and of the others."""
    named = normalize_axes((*batch, *summed), len(shape))
    batch_sizes = tuple([shape[axis] for axis in batch])
    summed_sizes = tuple([shape[axis] for axis in summed])
    other_sizes = tuple([size for axis, size in enumerate(shape) if axis not in named])
    return batch_sizes, summed_sizes, other_sizes


@described_by(combining.einsum)
def einsum(ctx: Context, operands: Sequence[Tensor], equation: str, *, broadcasts: str | None = None) -> Tensor:
    """Einstein summation, as NumPy's `einsum` gives it.

    Sizes broadcast between operands. Where `broadcasts` is given, only those of its letters and of an ellipsis do.
    The result's rank is known unless an operand of unknown rank has an ellipsis.
    Multiply-accumulates are those of taking the operands in order; a step that sums over no shared axis has none.
    """
    dtype = first_dtype(*operands)
    terms, output = parse_equation(equation, len(operands))
    shapes = []
    for term, operand in zip(terms, operands, strict=True):
        if operand.shape is not None:
            shapes.append(operand.shape)
        elif term.ellipsis:
            return _unknown_product(ctx, dtype)
        else:
            shapes.append(ctx.dims(operand, len(term.letters)))
    summation = label_axes(ctx, terms, output, shapes, broadcasts)
    _count_steps(ctx, summation)
    return Tensor(summation.shape, dtype)


def _count_steps(ctx: Context, summation: Summation) -> None:
    first, *others = [set(labels) for labels in summation.operands]
    later_uses = Counter(summation.output)
    for labels in others:
        later_uses.update(labels)
    if not others:
        ctx.count_macs(0)
    so_far = first
    for labels in others:
        later_uses.subtract(labels)
        # An axis that only one side has, and that nothing later needs, is summed away before the product.
        kept = {label for label in so_far | labels if later_uses[label]}
        summed = (so_far & labels) - kept
        if summed:
            ctx.count_macs(*[size for label, size in summation.sizes.items() if label in kept or label in summed])
        else:
            ctx.count_macs(0)
        so_far = kept


def _unknown_product(ctx: Context, dtype: str | None) -> Tensor:
    ctx.count_macs(None)
    return Tensor(None, dtype)


def inverse(ctx: Context, x: Tensor) -> Tensor:
    """The inverse of each matrix in `[..., n, n]`, or any other function that keeps a square matrix's shape."""
    if x.shape is not None:
        rows, columns = ctx.dims(x, min_rank=2)[-2:]
        ctx.merge(rows, columns, "the matrices must be square")
    return x.without_value()


def determinant(ctx: Context, x: Tensor) -> Tensor:
    """The determinant, or any other one number, of each matrix in `[..., n, n]`. The result is `[...]`."""
    ctx.count_macs(None)  # the work depends on the algorithm
    shape = inverse(ctx, x).shape
    return x.with_shape(None if shape is None else shape[:-2])
