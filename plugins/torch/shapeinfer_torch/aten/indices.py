"""Tensors of indices: what PyTorch asks of them, and those that it gives."""

from __future__ import annotations

from collections.abc import Collection

from shapeinfer import Context, InvalidInputsError, Tensor, ops, shapes
from shapeinfer.dims import Dim

INDEX_DTYPES = ("int64", "int32")


def require_dtype(x: Tensor, allowed: Collection[str], what: str = "the index") -> None:
    """Refuse any other dtype. One that isn't known passes."""
    if x.dtype is not None and x.dtype not in allowed:
        expected = " or ".join(allowed)
        message = f"{what} has the wrong dtype: expected {expected}, found {x.dtype}"
        raise InvalidInputsError(message, expected=expected, found=x.dtype)


def require_elements(ctx: Context, index: Tensor, size: Dim) -> None:
    """No index lies on an empty axis, whatever its value."""
    if index.shape is not None:
        ctx.require((size >= 1) | shapes.is_empty(index.shape), "an empty axis can't be indexed", found=size)


def require_from_start(ctx: Context, index: Tensor, size: Dim) -> None:
    """For the operators whose indices can't count from the end. The operations of `ops` check the other limit."""
    require_elements(ctx, index, size)
    if span := ops.span_of(index):
        is_empty = shapes.is_empty(index.shape or ())
        ctx.require((span.low >= 0) | is_empty, "the indices can't be negative", found=span.low)


def with_indices(values: Tensor) -> list[Tensor]:
    """Chosen elements, and where each was found."""
    return [values, values.with_dtype("int64")]


def at_least_vector(x: Tensor) -> Tensor:
    """Most operators read a scalar as a vector of one element."""
    return ops.view(x, (1,)) if x.rank == 0 else x


def flattened(ctx: Context, x: Tensor) -> Tensor:
    return ops.view(x, ctx.dims(x, 1) if x.shape is None else (ctx.product(x.shape),))


def count_classes(ctx: Context, classes: Tensor) -> Dim:
    """One more than the greatest element."""
    classes = flattened(ctx, classes)
    return ctx.dims(ops.segment_reduce(ctx, classes, classes))[0]
