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


class Site(NamedTuple):
    layer: str | None
    sources: Sources
    captured: Mapping[str, Tensor | None]  # the tensors around the layer that its bodies read by name


SINGLE_LAYER = Site(None, Sources(), {})
