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


class EmptyInputs:
    """Corrects a result's tensors by `at_zero`: the same model, inferred with names that may be 0."""

    def __init__(self, at_zero: ModelResult) -> None:
        self._at_zero = at_zero
        self._size = cache(self._choose_size)

    def corrected(self, name: str, tensor: Tensor) -> Tensor:
        other = self._at_zero.tensors.get(name)
        if tensor.shape is None or other is None or (other.shape is None and other.dtype is None):
            return tensor
        if other.shape is None or tensor.rank != other.rank:
            return tensor.with_shape(None)
        return tensor._replace(shape=cast(Shape, tuple(map(self._size, tensor.shape, other.shape))))

    def _choose_size(self, usual: Dim, general: Dim) -> Dim | None:
        """The size to declare: `usual` holds for names from 1, and `general` from 0. None leaves it open."""
        if str(usual) == str(general):
            return usual
        if is_vague(usual, general):
            # Each result invents its own names for sizes that have no formula, so these can't be compared.
            return None if isinstance(usual, int) else usual
        # Mostly the general formula is a longer way to write the same size. Then the shorter one is kept.
        names = names_in(usual) | names_in(general)
        if len(names) > _MAX_SAMPLED_NAMES:
            return general
        conditions = [each.predicate for each in self._at_zero.conditions if names_in(each.predicate) <= names]
        for sample in product(_SAMPLES, repeat=len(names)):
            if 0 not in sample:
                continue
            sizes = dict(zip(names, sample, strict=True))
            with suppress(ZeroDivisionError):
                model_runs = all(holds(condition, sizes) for condition in conditions)
                if model_runs and evaluate(general, sizes) != evaluate(usual, sizes):
                    return general
        return usual
