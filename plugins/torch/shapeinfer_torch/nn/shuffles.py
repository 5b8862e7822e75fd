"""The pixel and channel shuffles, whose arguments are those of their operators."""

from shapeinfer_torch.aten import shuffles
from shapeinfer_torch.dialects import nn

nn.variant(shuffles.pixel_shuffle, "PixelShuffle", inputs=["input"])
nn.variant(shuffles.pixel_unshuffle, "PixelUnshuffle", inputs=["input"])
nn.variant(shuffles.channel_shuffle, "ChannelShuffle", inputs=["input"])
