"""Whether two models are one. What can't be known of a model is no difference from itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from shapeinfer.analysis.result import ModelResult
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.graph import Graph, structure_of
from shapeinfer.graph.structure import Node, Structure


def gives_answer(result: ModelResult, saved: Mapping[str, Any]) -> bool:
    """Whether a result says just what an answer does, down to each tensor that the answer lists."""
    answer = result.to_json()
    listed = saved.get("tensors", {}).items()
    return _claims(answer) == _claims(saved) and all(answer["tensors"].get(name) == tensor for name, tensor in listed)


def leaves_only_data_open(result: ModelResult) -> bool:
    """Whether a result says all that sizes can tell. Any other may be the answer of models that differ in anything."""
    return (
        all(problem.code != "unknown_type" for problem in result.problems)
        and all(info.cause in (None, "data", "rounding") for info in result.symbols.values())
        and all(tensor.shape is not None or tensor.detail is not None for tensor in result.tensors.values())
    )


def _claims(answer: Mapping[str, Any]) -> tuple[object, ...]:
    """An answer without its wording."""
    symbols = {name: (info["min"], info["max"], info.get("cause")) for name, info in answer["symbols"].items()}
    conditions = {condition["expr"] for condition in answer["conditions"]}
    unknown = {problem["layer"] for problem in answer["problems"] if problem["code"] == "unknown_type"}
    return answer["format"], answer["inputs"], answer["outputs"], symbols, conditions, unknown


def same_layers(one: Structure, other: Structure) -> bool:
    """Whether all that a rule can read is the same. A layer without a rule has no parameters to compare."""
    return (
        len(one.nodes) == len(other.nodes)
        and _boundary(one) == _boundary(other)
        and all(map(_same_node, one.nodes, other.nodes))
        and _same(one.initial, other.initial)
    )


def _boundary(graph: Structure) -> tuple[object, ...]:
    """Which name goes with which slot. Layers that read the same slots may otherwise read different tensors."""
    inputs = [(origin.name, origin.slot) for origin in graph.inputs]
    return inputs, graph.overridable, graph.captures, graph.outputs


def _same_node(one: Node, other: Node) -> bool:
    if one.layer is None or other.layer is None:
        return False
    is_wired_alike = (one.inputs, one.captures, one.outputs) == (other.inputs, other.captures, other.outputs)
    # One rule may serve several versions of a type, and treat them differently.
    is_one_type = one.layer.rule is other.layer.rule and one.layer.version == other.layer.version
    return is_wired_alike and is_one_type and _same(one.layer.params, other.layer.params)


def _same(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, Graph):
        return same_layers(structure_of(one), structure_of(other))
    if isinstance(one, Tensor):
        return (one.shape, one.dtype, one.value) == (other.shape, other.dtype, other.value)
    if isinstance(one, BaseModel):
        return _same(list(one), list(other))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return (one == other) is True  # an array gives no plain answer, and counts as different
