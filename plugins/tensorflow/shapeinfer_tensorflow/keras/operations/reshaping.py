"""Functions that keep the elements in their order, under another shape."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Ints, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import Axes

_GROUP = re.compile(r"\w+|\([\w\s]*\)")


class ReshapeParams(Params):
    newshape: Ints


@keras.rule("ops.reshape", kind="rearrange", example=example([2, 3, 4], newshape=[-1, 4]))
def reshape(ctx: Context, params: ReshapeParams, x: Tensor) -> Tensor:
    """Give the whole tensor another shape, in which one size may be -1."""
    return ops.reshape(ctx, x, params.newshape, zero_copies=False, skip_zeros=True)


@keras.rule("ops.ravel", kind="rearrange", example=example([2, 3, 4]))
def ravel(ctx: Context, params: Params, x: Tensor) -> Tensor:
    """All elements as a vector."""
    return ops.view(x, (ctx.fresh("unknown_rank") if x.shape is None else ctx.product(x.shape),))


class ExpandDimsParams(Params):
    axis: Ints


@keras.rule("ops.expand_dims", kind="rearrange", example=example([2, 3], axis=1))
def expand_dims(ctx: Context, params: ExpandDimsParams, x: Tensor) -> Tensor:
    """Insert axes of size 1."""
    return ops.unsqueeze(ctx, x, params.axis)


class SqueezeParams(Params):
    axis: Axes = None


@keras.rule("ops.squeeze", kind="rearrange", example=example([2, 1, 3], axis=1))
def squeeze(ctx: Context, params: SqueezeParams, x: Tensor) -> Tensor:
    """Remove some axes of size 1, or all."""
    return ops.squeeze(ctx, x, params.axis, empty_axes="all")


class RearrangeParams(Params):
    pattern: Annotated[str, Field(max_length=1000)]
    axes_lengths: dict[str, Count] = {}


@keras.rule("ops.rearrange", kind="rearrange", example=example([2, 3, 4], pattern="b h w -> b (w h)"))
def rearrange(ctx: Context, params: RearrangeParams, tensor: Tensor) -> Tensor:
    """Split, reorder and merge axes by a pattern of einops. `axes_lengths` has the sizes that splitting needs."""
    before, arrow, after = params.pattern.partition("->")
    inputs, outputs = ([group.strip("()").split() for group in _GROUP.findall(side)] for side in (before, after))
    names = sorted(name for group in inputs for name in group)
    if not arrow or len(set(names)) < len(names) or names != sorted(name for group in outputs for name in group):
        raise invalid_param("pattern", "each axis once on both sides of '->'", params.pattern)
    sizes: dict[str, Dim] = {}
    for group, size in zip(inputs, ctx.dims(tensor, len(inputs)), strict=True):
        parts = [params.axes_lengths.get(name, -1) if len(group) > 1 else -1 for name in group]
        sizes.update(zip(group, shapes.reshape(ctx, (size,), parts, zero_copies=False), strict=True))
    return tensor.with_shape(ctx.product([sizes[name] for name in group]) for group in outputs)
