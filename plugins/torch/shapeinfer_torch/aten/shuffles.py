"""Moving elements among the channels, and between them and the spatial axes."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count
from shapeinfer_torch.arguments import SymInt
from shapeinfer_torch.aten.windows import require_at_least
from shapeinfer_torch.dialects import aten


class PixelShuffleParams(Params):
    upscale_factor: Count


class PixelUnshuffleParams(Params):
    downscale_factor: Count


class ChannelShuffleParams(Params):
    groups: SymInt


@aten.rule("pixel_shuffle", kind="rearrange", example=example([2, 12, 8, 8], upscale_factor=2))
def pixel_shuffle(ctx: Context, params: PixelShuffleParams, self: Tensor) -> Tensor:
    """Move blocks of channels into the height and the width."""
    return ops.depth_to_space(ctx, self, params.upscale_factor)


@aten.rule("pixel_unshuffle", kind="rearrange", example=example([2, 3, 8, 8], downscale_factor=2))
def pixel_unshuffle(ctx: Context, params: PixelUnshuffleParams, self: Tensor) -> Tensor:
    """Move blocks of the height and the width into the channels."""
    return ops.space_to_depth(ctx, self, params.downscale_factor)


@aten.rule("channel_shuffle", kind="rearrange", example=example([2, 12, 8, 8], groups=3))
def channel_shuffle(ctx: Context, params: ChannelShuffleParams, self: Tensor) -> Tensor:
    """Interleave equal groups of channels."""
    require_at_least(ctx, [params.groups], 1, "groups")
    ctx.require_rank(self, min_rank=3)
    return ops.shuffle_channels(ctx, self, params.groups)


aten.variant(channel_shuffle, "native_channel_shuffle")
