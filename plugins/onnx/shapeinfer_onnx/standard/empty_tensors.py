"""Tensors without elements, for which onnxruntime skips many of its checks."""

from collections.abc import Sequence

from shapeinfer.dims import Dim, Truth, any_of, eq


def is_empty(shape: Sequence[Dim]) -> Truth:
    return any_of([eq(size, 0) for size in shape])
