"""Layers that merge axes, or make several of one."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from shapeinfer import (
    Context,
    Params,
    Tensor,
    ops,
)
from shapeinfer.dialect import example
from shapeinfer.params import Int, Ints
from shapeinfer_torch.aten import reshaping
from shapeinfer_torch.dialects import nn


class FlattenParams(reshaping.FlattenParams):
    start_dim: Int = 1


nn.variant(reshaping.flatten, "Flatten", params=FlattenParams, inputs=["input"], example=example([2, 3, 4, 4]))


class UnflattenParams(Params):
    dim: Int
    unflattened_size: Annotated[Ints, Field(min_length=1)]


@nn.rule("Unflatten", kind="rearrange", example=example([2, 12], dim=1, unflattened_size=[3, 4]))
def unflatten(ctx: Context, params: UnflattenParams, input: Tensor) -> Tensor:
    """Make several axes of one. One of their sizes may be -1."""
    return ops.unflatten(ctx, input, params.dim, params.unflattened_size)
