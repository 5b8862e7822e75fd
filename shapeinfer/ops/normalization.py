"""Operations that keep the shape, and rescale elements along axes."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.ops.axis_maps import combining, images
from shapeinfer.ops.axis_maps.recording import described_by
from shapeinfer.ops.unknown_axes import check_axes
from shapeinfer.shapes import Shape, broadcast_to, normalize_axis
from shapeinfer.shapes.axis_layout import CHANNELS_FIRST, axis_layout


@described_by(combining.normalize)
def normalize(ctx: Context, x: Tensor, axes: Sequence[int] | Tensor) -> Tensor:
    """A tensor rescaled along axes, without weights: a softmax, an Lp norm, or a mean and variance normalization.

    The axes may repeat, and may be an input whose value isn't known.
    """
    check_axes(ctx, axes, x.rank)
    return x.without_value()


@described_by(images.batch_norm)
def batch_norm(
    ctx: Context,
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    mean: Tensor | None = None,
    variance: Tensor | None = None,
    *,
    layout: str = CHANNELS_FIRST,
) -> Tensor:
    """Normalize each channel over the batch. The other inputs are `[channels]`, and may be left out."""
    channels = _channels(ctx, x, layout, scale=scale, bias=bias, mean=mean, variance=variance)
    return _with_channels(x, layout, channels)


@described_by(images.instance_norm)
def instance_norm(
    ctx: Context, x: Tensor, scale: Tensor | None = None, bias: Tensor | None = None, *, layout: str = CHANNELS_FIRST
) -> Tensor:
    """Normalize each channel of each sample, which must have a spatial axis. `scale` and `bias` are `[channels]`."""
    ctx.require_rank(x, min_rank=axis_layout(layout).other_axes + 1)
    return batch_norm(ctx, x, scale, bias, layout=layout)


@described_by(images.group_norm)
def group_norm(
    ctx: Context, x: Tensor, scale: Tensor | None, bias: Tensor | None, groups: Dim, *, layout: str = CHANNELS_FIRST
) -> Tensor:
    """Normalize equal groups of channels in each sample. `scale` and `bias` are `[channels]`, or None."""
    channels = _channels(ctx, x, layout, scale=scale, bias=bias)
    if channels is not None:
        ctx.exact_div(channels, groups, "channels")
    return _with_channels(x, layout, channels)


@described_by(combining.layer_norm)
def layer_norm(
    ctx: Context, x: Tensor, scale: Tensor | None, bias: Tensor | None, axis: int, *, broadcast: bool = False
) -> tuple[Tensor, Tensor]:
    """Normalize over the axes from `axis` on, by the mean and the variance or by the root mean square.

    It gives the result, and a statistic such as the mean, in which those axes have size 1.
    `scale` and `bias` have the sizes of those axes, or are None. With `broadcast`, they need only broadcast to `x`.
    """
    if x.shape is None:
        return x.without_value(), x.without_value()
    axis = normalize_axis(axis, len(x.shape))
    kept, normalized = x.shape[:axis], x.shape[axis:]
    for weights, what in ((scale, "the scale"), (bias, "the bias")):
        if not broadcast:
            normalized = ctx.require_shape(weights, normalized, what)
        elif weights is not None and weights.shape is not None:
            broadcast_to(ctx, weights.shape, x.shape, what)
    ones = (1,) * len(normalized)
    return x.with_shape(kept + normalized), x.with_shape(kept + ones)


def _channels(ctx: Context, x: Tensor, layout: str, **vectors: Tensor | None) -> Dim | None:
    """The number of channels, for each of which every vector must have an entry. None where no input tells it."""
    axes = axis_layout(layout)
    shape: Shape | None = None
    if x.shape is not None:
        shape = (ctx.dims(x, axes.rank, min_rank=axes.other_axes)[axes.channel_axis],)
    for name, vector in vectors.items():
        if vector is None or vector.shape is None or vector.shape == shape:
            continue
        if shape is None:
            shape = ctx.dims(vector, 1, what=f"the {name}")
        else:
            shape = ctx.require_shape(vector, shape, f"the {name}")
    return None if shape is None else shape[0]


def _with_channels(x: Tensor, layout: str, channels: Dim | None) -> Tensor:
    return x.without_value() if channels is None else x.with_size(axis_layout(layout).channel_axis, channels)
