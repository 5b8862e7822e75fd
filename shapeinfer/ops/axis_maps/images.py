"""The axes of the operations on images, which have a batch, channels and spatial axes."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.engine.axis_maps import AxisMap, Extent, Label, Labels, Target
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.axis_maps.labels import aligned, numbered, rank_of
from shapeinfer.ops.unknown_axes import read_axes
from shapeinfer.shapes import normalize_axes
from shapeinfer.shapes.axis_layout import axis_layout
from shapeinfer.shapes.convolution import PerAxis, Window, explicit_pads, spell_out

_CHANNELS = frozenset(["channels"])


def _labels(x: Tensor, layout: str, channels: Label = "channels", *, spatial: bool = False) -> Labels:
    """With `spatial`, those axes have their numbers for labels."""
    roles = axis_layout(layout)
    labels: list[Label] = list(numbered(x)) if spatial else [None] * rank_of(x)
    labels[roles.channel_axis] = channels
    if roles.batch_axis is not None:
        labels[roles.batch_axis] = "batch"
    return tuple(labels)


def _filtered(x: Tensor, layout: str) -> AxisMap:
    return AxisMap(((x, _labels(x, layout)),), (_labels(x, layout, None),), mixed=_CHANNELS, fixed=_CHANNELS)


def _uneven_pads(window: Window, axes: Sequence[int]) -> tuple[Extent, ...]:
    """Uneven pads are how exporters write "same" padding for one size."""
    pads = zip(axes, *explicit_pads(window, len(axes)), strict=True)
    return tuple(Extent("pad", axis, (before, after)) for axis, before, after in pads if before != after)


def transposed_convolution(ctx: Context, x: Tensor, output_size: object, layout: str, result: Tensor) -> AxisMap:
    is_stated = output_size is not None and not isinstance(output_size, Tensor)
    axes = axis_layout(layout).spatial_axes(rank_of(x)) if is_stated else ()
    return _filtered(x, layout)._replace(
        extents=tuple(Extent("size", axis, (ctx.dims(result)[axis],)) for axis in axes)
    )


def convolution(x: Tensor, window: Window, layout: str, batch_groups: int) -> AxisMap | None:
    if batch_groups != 1:
        return None
    axes = axis_layout(layout).spatial_axes(rank_of(x))
    return _filtered(x, layout)._replace(extents=_uneven_pads(window, axes))


def deformable_convolution(x: Tensor, offsets: Tensor, mask: Tensor | None, layout: str) -> AxisMap:
    plain = _filtered(x, layout)
    return plain._replace(operands=plain.operands + aligned(plain.results[0], offsets, mask))


def adaptive_pool(x: Tensor, layout: str) -> AxisMap:
    labels = _labels(x, layout)
    return AxisMap(((x, labels),), (labels,))


def pool(x: Tensor, kernel_size: PerAxis, window: Window, layout: str) -> AxisMap:
    axes = axis_layout(layout).spatial_axes(rank_of(x))
    kernel = spell_out(window, "kernel_size", kernel_size, len(axes))
    strides = spell_out(window, "strides", window.strides, len(axes))
    extents = (Extent("pool", axis, (size, stride)) for axis, size, stride in zip(axes, kernel, strides, strict=True))
    return adaptive_pool(x, layout)._replace(extents=(*extents, *_uneven_pads(window, axes)))


def moved_blocks(x: Tensor, spatial: int, layout: str | None) -> AxisMap:
    """Blocks move between the channels and the spatial axes."""
    rank = rank_of(x)
    labels = numbered(x, range(rank - spatial - 1, rank)) if layout is None else _labels(x, layout, None)
    return AxisMap(((x, labels),), (labels,))


def batch_norm(
    x: Tensor, scale: Tensor | None, bias: Tensor | None, mean: Tensor | None, variance: Tensor | None, layout: str
) -> AxisMap | None:
    if mean is None or variance is None:
        return None  # the statistics may be those of the batch
    labels = _labels(x, layout, spatial=True)
    return AxisMap(((x, labels), *aligned(("channels",), scale, bias, mean, variance)), (labels,))


def instance_norm(x: Tensor, scale: Tensor | None, bias: Tensor | None, layout: str) -> AxisMap:
    labels = _labels(x, layout, spatial=True)
    spatial = frozenset(labels) - {"batch", "channels"}
    return AxisMap(((x, labels), *aligned(("channels",), scale, bias)), (labels,), mixed=spatial)


def group_norm(x: Tensor, layout: str) -> AxisMap:
    labels = _labels(x, layout, spatial=True)
    return AxisMap(((x, labels),), (labels,), mixed=frozenset(labels) - {"batch"}, fixed=_CHANNELS)


def resize(
    ctx: Context, x: Tensor, sizes: object, scales: object, axes: Sequence[int] | Tensor | None, result: Tensor
) -> AxisMap | None:
    listed = range(rank_of(x)) if axes is None else read_axes(ctx, axes)
    stated = scales if sizes is None else sizes
    if listed is None or not isinstance(stated, Tensor) or len(stated.value or ()) != len(listed):
        return None
    resized = tuple(normalize_axes(listed, rank_of(x)))
    target = None
    if sizes is None:
        changed = [axis for axis, scale in zip(resized, stated.value or (), strict=True) if scale != 1]
    else:
        changed = [axis for axis in resized if ctx.dims(x)[axis] != ctx.dims(result)[axis]]
        target = Target(ctx.entries(stated, "the sizes") or (), resized, resamples=True)
    labels = numbered(x, changed)
    return AxisMap(((x, labels),), (labels,), target=target)


def grid_sample(x: Tensor, grid: Tensor, layout: str, result: Tensor) -> AxisMap:
    places = axis_layout(layout).spatial_axes(rank_of(result))
    operands = (x, _labels(x, layout)), (grid, ("batch", *places, None))
    return AxisMap(operands, (_labels(result, layout, spatial=True),))


def affine_grid(theta: Tensor, size: object, result: Tensor) -> AxisMap | None:
    if not isinstance(size, Tensor):
        return None
    rank = rank_of(result)
    # The list is the shape of the images. In the grid, the coordinates stand where that has channels.
    entries = tuple(entry if isinstance(entry, int) else None for entry in size.value or ())
    target = Target(entries, (0, rank - 1, *range(1, rank - 1)), resamples=True)
    return AxisMap(((theta, (0, None, None)),), (numbered(result, range(1, rank)),), target=target)
