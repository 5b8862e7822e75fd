"""Where in a graph a rule is called."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from shapeinfer.engine.tensor import Tensor


class Sources:
    """What a graph can tell of an input that has no value. For a single layer, that is nothing."""

    def is_computed(self, tensor: Tensor) -> bool:
        """Whether it comes from the network's data, so that no request could supply it."""
        return False

    def fault_behind(self, tensor: Tensor) -> str | None:
        """Why a constant that it comes from can't be read, where that is so."""
        return None

    def follows_sizes(self, tensor: Tensor) -> bool:
        """Whether it may have a value once the sizes are numbers."""
        return False

    def varies_with_sizes(self, tensor: Tensor) -> bool:
        """Whether it follows from the sizes, or is data that was added to a range of positions or the like."""
        return False

    def feeds_from_sizes(self, tensor: Tensor) -> bool:
        """Whether a tensor that this layer hands to its body may follow from the sizes."""
        return False

    def note_output_from_sizes(self, dtype: str | None) -> None:
        """Say that a body of this layer makes an output of this dtype from the sizes alone."""


class Site(NamedTuple):
    layer: str | None
    sources: Sources
    captured: Mapping[str, Tensor | None]  # the tensors around the layer that its bodies read by name


SINGLE_LAYER = Site(None, Sources(), {})
