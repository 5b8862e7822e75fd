"""Inferring a model again, with other sizes in its inputs."""

from __future__ import annotations

from collections.abc import Mapping

from shapeinfer.dims import Dim
from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.graph.walk import Walk


def specs_of(inputs: Mapping[str, Tensor], sizes: Mapping[str, Dim] | None = None) -> dict[str, TensorSpec]:
    """The inputs as a walk takes them, with `sizes` in place of those names."""
    return {name: spec_at(tensor, sizes or {}) for name, tensor in inputs.items()}


def inferred_at(walk: Walk, sizes: Mapping[str, Dim]) -> Walk:
    """A new walk of the same graph and inputs, with `sizes` in place of those names."""
    return walk_graph(walk.graph, specs_of(walk.given, sizes))
