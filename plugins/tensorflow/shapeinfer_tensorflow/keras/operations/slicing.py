"""Taking a part of a tensor."""

from __future__ import annotations

import re
from types import EllipsisType
from typing import Annotated, Any, TypeAlias

from pydantic import PlainValidator, WithJsonSchema

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Int, Ints, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.promotion import summing

_Item: TypeAlias = ops.Cut | ops.Pick | EllipsisType | None
_NUMBER = r"\s*(-?[0-9]{1,18})?\s*"
_SLICE = re.compile(rf"{_NUMBER}:{_NUMBER}(?::{_NUMBER})?")
_EXPECTED = "numbers, slices such as '1:-1', '...' and None"


def _is_bound(value: Any) -> bool:
    return value is None or (type(value) is int and abs(value) < 2**63)


def _item(given: Any) -> _Item:
    match given.strip() if isinstance(given, str) else given:
        case None | "None":
            return None
        case "..." | {"class_name": "__ellipsis__"}:
            return ...
        case int(position) if _is_bound(position):
            return ops.Pick(position)
        case str(text) if re.fullmatch(r"-?[0-9]{1,18}", text):
            return ops.Pick(int(text))
        case str(text) if bounds := _SLICE.fullmatch(text):
            start, stop, step = (None if bound is None else int(bound) for bound in bounds.groups())
        case {"class_name": "__slice__", "config": {"start": start, "stop": stop, "step": step}}:
            pass
        case _:
            raise invalid_param("key", _EXPECTED, given)
    if not all(map(_is_bound, (start, stop, step))) or step == 0:
        raise invalid_param("key", "slices with whole bounds, and steps other than 0", given)
    return ops.Cut(start, stop, step or 1)


def _key(given: Any) -> tuple[_Item, ...]:
    if isinstance(given, str):
        given = given.split(",")
    return tuple(map(_item, given if isinstance(given, list | tuple) else [given]))


class GetItemParams(Params):
    key: Annotated[Any, PlainValidator(_key), WithJsonSchema({"type": ["string", "array"], "description": _EXPECTED})]


@keras.rule("ops.get_item", kind="rearrange", example=example([2, 8, 4], key=":, 1:-1, 0"))
def get_item(ctx: Context, params: GetItemParams, x: Tensor) -> Tensor:
    """`x[key]`. The key is a list, or is written as between the brackets."""
    return ops.index(ctx, x, params.key)


class SliceParams(Params):
    shape: Ints


@keras.rule("ops.slice", kind="rearrange", example=example([4, 8], constant([0, 2]), shape=[-1, 3]))
def slice_block(ctx: Context, params: SliceParams, inputs: Tensor, start_indices: Tensor) -> Tensor:
    """A block of the sizes `shape`, in which -1 is all that follows the start."""
    if any(size < -1 for size in params.shape):
        raise invalid_param("shape", "sizes, or -1", list(params.shape))
    dims = ctx.dims(inputs, len(params.shape))
    starts = ctx.sizes(start_indices, "start_indices", len(dims))
    sizes = [own - start if size == -1 else size for own, start, size in zip(dims, starts, params.shape, strict=True)]
    return ops.crop(ctx, inputs.with_shape(dims), range(len(dims)), starts, sizes)


@keras.rule("ops.slice_update", kind="rearrange", example=example([4, 8], constant([0, 2]), [2, 3]))
def slice_update(ctx: Context, params: Params, inputs: Tensor, start_indices: Tensor, updates: Tensor) -> Tensor:
    """The input with a block replaced. A block that starts too late is moved back."""
    return ops.update_slice(ctx, inputs, updates, start_indices)


class DiagonalParams(Params):
    offset: Int = 0
    axis1: Int = 0
    axis2: Int = 1


@keras.rule("ops.diagonal", kind="rearrange", example=example([4, 5, 2]))
def diagonal(ctx: Context, params: DiagonalParams, x: Tensor) -> Tensor:
    """A diagonal of two axes, which a last axis replaces."""
    return ops.diagonal(ctx, x, params.offset, params.axis1, params.axis2)


@keras.rule("ops.trace", kind="reduction", example=example([4, 5, 2]))
def trace(ctx: Context, params: DiagonalParams, x: Tensor) -> Tensor:
    """The sum of a diagonal of two axes."""
    return ops.reduce(ctx, diagonal(ctx, params, x), [-1], keep_dims=False).with_dtype(summing(x.dtype))


class TriangleParams(Params):
    k: Int = 0


@keras.rule("ops.tril", kind="elementwise", example=example([2, 4, 4]))
def triangle(ctx: Context, params: TriangleParams, x: Tensor) -> Tensor:
    """Matrices with zeros on one side of a diagonal."""
    ctx.require_rank(x, min_rank=2)
    return x.without_value()


keras.variant(triangle, "ops.triu")
