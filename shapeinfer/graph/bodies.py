"""Inferring a graph inside a layer: a branch, a loop body or a function."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Truth
from shapeinfer.engine.context import Context
from shapeinfer.engine.scopes import conditionally
from shapeinfer.engine.tensor import UNKNOWN, Tensor
from shapeinfer.errors import InvalidInputsError, ShapeInferError, quote
from shapeinfer.graph.graph import Graph
from shapeinfer.graph.walk import Walk
from shapeinfer.limits import get_limits


def run_body(graph: Graph, ctx: Context, inputs: Sequence[Tensor | None], when: Truth | None) -> list[Tensor] | None:
    return conditionally(ctx, when, lambda: _outputs(graph, ctx, inputs))


def _outputs(graph: Graph, ctx: Context, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    if len(inputs) != len(graph._inputs):
        message = f"the body has the wrong number of inputs: expected {len(inputs)}, found {len(graph._inputs)}"
        raise InvalidInputsError(message, expected=len(inputs), found=len(graph._inputs))
    ctx._expanded_layers += len(graph._nodes) + 1
    get_limits().check("max_expanded_layers", ctx._expanded_layers, "the number of layers inferred inside bodies")
    slots = list(graph._initial)
    for origin, tensor in zip(graph._inputs, inputs, strict=True):
        slots[origin.slot] = tensor
    for name, slot in graph._captures.items():
        slots[slot] = ctx._captured.get(name, UNKNOWN)
    if error := _walk(graph, ctx, slots):
        raise error
    return [slots[slot] or UNKNOWN for _, slot in graph._outputs or ()]


def _walk(graph: Graph, ctx: Context, slots: list[Tensor | None]) -> ShapeInferError | None:
    """Fill the slots, and give the body's errors as one error of the layer around it."""
    outer = ctx._layer, ctx.num_outputs, ctx.version, ctx._channels_first, ctx._captured, ctx._sources
    first_problem = len(ctx._problems)
    walk = ctx._body_walks[graph] = Walk(graph, ctx, slots, prefix=f"{ctx._layer or 'body'}/")
    try:
        walk.run()
    finally:
        ctx._layer, ctx.num_outputs, ctx.version, ctx._channels_first, ctx._captured, ctx._sources = outer
    # A loop walks its body many times; its warnings count once.
    warnings = dict.fromkeys(problem for problem in ctx._problems[first_problem:] if problem.severity != "error")
    del ctx._problems[first_problem:]
    if warnings:
        earlier = set(ctx._problems[-200:])
        ctx._problems += [problem for problem in warnings if problem not in earlier]
    if not walk.errors:
        return None
    first = walk.errors[0][1]
    message = "; ".join(f"in layer {quote(node.name)} of its body, {error.message}" for node, error in walk.errors[:3])
    return type(first)(message, expected=first.expected, found=first.found)
