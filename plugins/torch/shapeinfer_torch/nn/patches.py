"""Unfold and Fold, whose arguments are those of their operators."""

from shapeinfer_torch.aten import patches
from shapeinfer_torch.dialects import nn

nn.variant(patches.im2col, "Unfold", inputs=["input"])
nn.variant(patches.col2im, "Fold", inputs=["input"])
