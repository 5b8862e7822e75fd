"""The plan for a model that has no sizes baked in."""

from __future__ import annotations

from collections.abc import Mapping

from shapeinfer.analysis.plan import Plan
from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.graph.structure import Structure


def plan_freeing(graph: Structure, specs: Mapping[str, TensorSpec]) -> Plan:
    return Plan((), {})
