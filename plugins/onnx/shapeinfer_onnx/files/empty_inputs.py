"""Declarations that hold for an empty input too, though formulas take each name to be at least 1.

onnxruntime folds a declared number into a constant, and shares one buffer between tensors that are declared alike.
So a size that is wrong for an empty cache changes the model's outputs, or stops it.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from itertools import product
from typing import cast

from shapeinfer import ModelResult, Tensor
from shapeinfer.dims import Dim, evaluate, holds, is_vague, names_in
from shapeinfer.shapes import Shape

_SAMPLES = (0, 1, 2, 64)
_MAX_SAMPLED_NAMES = 4


class Emptiness:
    """Corrects a result's tensors by `at_zero`, which is its `allowing_zero`."""

    def __init__(self, at_zero: ModelResult) -> None:
        self._at_zero = at_zero
        self._size = cache(self._chosen)

    def corrected(self, name: str, tensor: Tensor) -> Tensor:
        other = self._at_zero.tensors.get(name)
        if tensor.shape is None or other is None or (other.shape is None and other.dtype is None):
            return tensor
        if other.shape is None or tensor.rank != other.rank:
            return tensor.with_shape(None)
        return tensor._replace(shape=cast(Shape, tuple(map(self._size, tensor.shape, other.shape))))

    def _chosen(self, own: Dim, general: Dim) -> Dim | None:
        names = names_in(own) | names_in(general)
        if str(own) == str(general):
            return own
        if is_vague(own, general):  # the two results number these apart
            return None if isinstance(own, int) else own
        if len(names) > _MAX_SAMPLED_NAMES:
            return general
        # Mostly the general formula is the same size, spelt at length.
        needed = [c.predicate for c in self._at_zero.conditions if names_in(c.predicate) <= names]
        for sample in product(_SAMPLES, repeat=len(names)):
            sizes = dict(zip(names, sample, strict=True))
            with suppress(ZeroDivisionError):
                runs = 0 in sample and all(holds(predicate, sizes) for predicate in needed)
                if runs and evaluate(general, sizes) != evaluate(own, sizes):
                    return general
        return own
