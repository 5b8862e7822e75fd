"""Repeating a tensor."""

from __future__ import annotations

from typing import Literal

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.params import invalid_param
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Word


class Broadcasting(Params):
    mode: Word[Literal["numpy", "explicit", "none", "bidirectional"] | None] = None


@openvino.rule("Broadcast", since=1, kind="rearrange", example=example([8, 1], constant([2, 8, 6]), mode="numpy"))
def broadcast(
    ctx: Context, params: Broadcasting, x: Tensor, shape: Tensor, axes_mapping: Tensor | None = None
) -> Tensor:
    """Repeat the input up to a shape."""
    ctx.require_rank(shape, 1, what="the target shape")
    target = ctx.sizes(shape, "the target shape")
    if (ctx.version or 3) < 3:
        if params.mode == "bidirectional":
            raise invalid_param("mode", "numpy or explicit before opset 3", params.mode)
    elif params.mode is not None:
        is_explicit = params.mode in ("explicit", "none")
        if is_explicit != (axes_mapping is not None):
            message = "a third input, which maps the axes, goes with the explicit mode alone"
            raise InvalidInputsError(message, field="inputs")
    if axes_mapping is None or params.mode in ("numpy", "bidirectional"):
        return ops.expand(ctx, x, target, both_ways=params.mode == "bidirectional")
    return _explicit_broadcast(ctx, x, target, axes_mapping)


def _explicit_broadcast(ctx: Context, x: Tensor, target: shapes.Shape | None, axes_mapping: Tensor) -> Tensor:
    """The mapping names, for each axis of the input, its axis in the target."""
    mapping = ctx.ints(axes_mapping, "the axes mapping")
    if target is None or mapping is None or x.shape is None:
        return x.with_shape(target)
    dims = x.shape
    if mapping and not dims:
        dims = (1,)  # a scalar may be mapped as a vector
    shapes.check_length(mapping, len(dims), "the axes mapping")
    sizes = dict(zip(shapes.normalize_axes(mapping, len(target)), dims, strict=True))
    ctx.require(list(mapping) == sorted(sizes), "the axes mapping must count up from 0", found=mapping)
    aligned = ops.view(x, [sizes.get(axis, 1) for axis in range(len(target))])
    return ops.expand(ctx, aligned, target, both_ways=False)


@openvino.rule("Tile", since=1, kind="rearrange", example=example([8, 6], constant([2, 1, 3])))
def tile(ctx: Context, params: Params, x: Tensor, repeats: Tensor) -> Tensor:
    """Repeat the input along each axis. The shorter of the shape and the repeats gets leading 1s."""
    ctx.require_rank(repeats, 1, what="the list of repeats")
    given = ctx.entries(repeats, "the repeats")
    counts = None
    if given is not None:
        # A negative count gives an empty axis.
        counts = [ctx.fresh(ctx.cause(repeats)) if count is None else ctx.maximum(count, 0) for count in given]
    return ops.tile(ctx, x, counts, leading_ones=True)
