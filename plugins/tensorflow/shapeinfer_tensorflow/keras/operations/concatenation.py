"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from shapeinfer import Context, Params, Tensor, get_limits, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Count, Int, SizesPerAxis, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.operations.reshaping import ravel
from shapeinfer_tensorflow.keras.promotion import promoted_as_tensors

_PAIR = example([2, 3], [2, 3])


class AxisParams(Params):
    axis: Int = 0


class JoinParams(Params):
    nullable = ("axis",)

    axis: Int | None = 0


class AppendParams(Params):
    axis: Int | None = None


def _in_one_dtype(tensors: Sequence[Tensor]) -> list[Tensor]:
    dtype = promoted_as_tensors(*tensors)
    return [x.with_dtype(dtype) for x in tensors]


@keras.rule("ops.concatenate", kind="rearrange", params=JoinParams, example=_PAIR)
def concatenate(ctx: Context, params: JoinParams | AppendParams, xs: Tensor, *more: Tensor) -> Tensor:
    """Join tensors along an axis. Without one, they are flattened first."""
    tensors = _in_one_dtype((xs, *more))
    if params.axis is None:
        return ops.concat(ctx, [ravel(ctx, params, x) for x in tensors], 0)
    return ops.concat(ctx, tensors, params.axis)


keras.variant(concatenate, "ops.append", params=AppendParams, inputs=["x1", "x2"])


@keras.rule("ops.stack", kind="rearrange", example=_PAIR)
def stack(ctx: Context, params: AxisParams, x: Tensor, *more: Tensor) -> Tensor:
    """Join tensors of one shape along a new axis."""
    return ops.stack(ctx, _in_one_dtype((x, *more)), params.axis)


@keras.rule("ops.hstack", kind="rearrange", example=_PAIR)
def hstack(ctx: Context, params: Params, xs: Tensor, *more: Tensor) -> Tensor:
    """Join vectors end to end, and other tensors along their second axis."""
    return ops.concat(ctx, _in_one_dtype((xs, *more)), 0 if len(ctx.dims(xs)) == 1 else 1)


@keras.rule("ops.vstack", kind="rearrange", example=_PAIR)
def vstack(ctx: Context, params: Params, xs: Tensor, *more: Tensor) -> Tensor:
    """Join tensors along their first axis. On TensorFlow, that joins vectors end to end."""
    return ops.concat(ctx, _in_one_dtype((xs, *more)), 0)


class SplitParams(Params):
    indices_or_sections: SizesPerAxis
    axis: Int = 0


def _split_at(ctx: Context, x: Tensor, indices: Sequence[int], axis: int) -> list[Tensor]:
    get_limits().check("max_tensors_per_layer", len(indices) + 1, "the number of a layer's outputs")
    if x.shape is None:
        return [x.with_shape(None)] * (len(indices) + 1)
    size = x.shape[shapes.normalize_axis(axis, len(x.shape))]
    return list(ops.split(ctx, x, axis, [stop - start for start, stop in pairwise([0, *indices, size])]))


def _sections(params: SplitParams) -> int:
    count = params.indices_or_sections
    if not isinstance(count, int) or count < 1:
        raise invalid_param("indices_or_sections", "a number of at least 1", count)
    return count


@keras.rule("ops.split", kind="rearrange", example=example([4, 6], indices_or_sections=2))
def split(ctx: Context, params: SplitParams, x: Tensor) -> Sequence[Tensor]:
    """Cut an axis into equal sections, or at a list of indices."""
    if isinstance(params.indices_or_sections, tuple):
        return _split_at(ctx, x, params.indices_or_sections, params.axis)
    return ops.split_evenly(ctx, x, params.axis, _sections(params))


@keras.rule("ops.array_split", kind="rearrange", example=example([5, 6], indices_or_sections=2))
def array_split(ctx: Context, params: SplitParams, x: Tensor) -> Sequence[Tensor]:
    """Cut an axis into sections whose sizes differ by 1 at most."""
    return ops.split_balanced(ctx, x, params.axis, _sections(params))


class UnstackParams(Params):
    num: Count | None = None
    axis: Int = 0


@keras.rule("ops.unstack", kind="rearrange", example=example([2, 3], num=2))
def unstack(ctx: Context, params: UnstackParams, x: Tensor) -> Sequence[Tensor]:
    """The slices along an axis."""
    return ops.unstack(ctx, x, params.axis, params.num)
