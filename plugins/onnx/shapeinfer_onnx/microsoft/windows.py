"""The place of the channels, which convolutions and pools may have last."""

from __future__ import annotations

from shapeinfer import Params, Tensor
from shapeinfer.params import Flag


class LayoutParams(Params):
    channels_last: Flag = False


def channels_first(x: Tensor, moved: bool = True) -> Tensor:
    """Where `moved`, the tensor with its last axis second."""
    dims = x.shape
    return x.with_shape((dims[0], dims[-1], *dims[1:-1]) if moved and dims and len(dims) > 2 else dims)


def channels_last(x: Tensor, moved: bool = True) -> Tensor:
    """Where `moved`, the tensor with its second axis last."""
    dims = x.shape
    return x.with_shape((dims[0], *dims[2:], dims[1]) if moved and dims and len(dims) > 2 else dims)
