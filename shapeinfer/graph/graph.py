"""A network as readers and rules hold it, and how it is inferred as a layer's body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import overload

from shapeinfer.dims import Truth
from shapeinfer.engine.cases import give
from shapeinfer.engine.context import Context, UnknownRankError, site_of
from shapeinfer.engine.records import BodyRun
from shapeinfer.engine.scopes import conditionally
from shapeinfer.engine.state import Mark, State, state_of
from shapeinfer.engine.tensor import UNKNOWN, Tensor
from shapeinfer.errors import InvalidInputsError, ShapeInferError, quote
from shapeinfer.graph.deferred import with_value
from shapeinfer.graph.structure import Structure
from shapeinfer.graph.walk import Walk
from shapeinfer.limits import get_limits
from shapeinfer.ops.summaries import INDEX_DTYPES

_MAX_ERRORS_SHOWN = 3
_RECENT_PROBLEMS = 200


class Graph:
    """Made by `GraphBuilder`. A rule with a body holds one among its parameters, and calls `run`."""

    def __init__(self, _structure: Structure) -> None:
        self._structure = _structure

    @property
    def input_names(self) -> tuple[str, ...]:
        """The inputs, in the order in which `run` takes them."""
        return self._structure.input_names

    @property
    def output_names(self) -> tuple[str, ...]:
        """The outputs that were named when the graph was built."""
        return tuple(name for name, _ in self._structure.outputs)

    @overload
    def run(self, ctx: Context, inputs: Sequence[Tensor | None]) -> list[Tensor]: ...
    @overload
    def run(self, ctx: Context, inputs: Sequence[Tensor | None], when: Truth | None) -> list[Tensor] | None: ...

    def run(self, ctx: Context, inputs: Sequence[Tensor | None], when: Truth | None = True) -> list[Tensor] | None:
        """The outputs of this graph as the body of the layer that `ctx` is at.

        `when` says at which sizes the body runs: its conditions hold only there. None means that data decides.
        The answer is None where the body can't run; with `when=True` that is an error instead.
        """
        return conditionally(ctx, when, lambda: _run_body(self._structure, ctx, inputs))

    def __repr__(self) -> str:
        return f"<Graph of {len(self._structure.nodes)} layers>"


def structure_of(graph: Graph) -> Structure:
    """A graph's insides, for the core's own use."""
    return graph._structure  # noqa: SLF001  (private so that plugins don't see it)


def _run_body(body: Structure, ctx: Context, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    if len(inputs) != len(body.inputs):
        message = f"the body has the wrong number of inputs: expected {len(inputs)}, found {len(body.inputs)}"
        raise InvalidInputsError(message, expected=len(inputs), found=len(body.inputs))
    state, site = state_of(ctx), site_of(ctx)
    passes = state.count_passes()
    if not passes.allow_pass(site.layer, body):
        raise UnknownRankError  # `call_rule` says why
    state.expanded_layers += len(body.nodes) + 1
    get_limits().check("max_expanded_layers", state.expanded_layers, "the number of layers inferred inside bodies")

    slots = list(body.initial)
    for origin, tensor in zip(body.inputs, inputs, strict=True):
        slots[origin.slot] = tensor
    for name, slot in body.captures.items():
        slots[slot] = site.captured.get(name, UNKNOWN)

    mark = Mark(state)
    walk = Walk(body, state, slots, prefix=f"{site.layer or 'body'}/", outer=site.sources)
    state.body_walks[body] = walk
    with passes.through(site.layer, body):
        walk.run()
    _keep_new_warnings(state, mark)
    if walk.errors:
        raise _as_one_error(walk)
    state.records.append(BodyRun(walk))
    for _, slot in body.outputs:
        dtype = (slots[slot] or UNKNOWN).dtype
        if dtype in INDEX_DTYPES and walk.follows_sizes(slot):
            site.sources.note_output_from_sizes(dtype)
    return [give(ctx, walk.cases.get(slot) or with_value(slots[slot] or UNKNOWN)) for _, slot in body.outputs]


def _keep_new_warnings(state: State, mark: Mark) -> None:
    """A loop walks its body many times, but each warning counts once. The errors go to the layer around the body."""
    warnings = dict.fromkeys(problem for problem in mark.take_problems() if problem.severity != "error")
    if warnings:
        earlier = set(state.problems[-_RECENT_PROBLEMS:])
        state.problems += [problem for problem in warnings if problem not in earlier]


def _as_one_error(walk: Walk) -> ShapeInferError:
    shown = walk.errors[:_MAX_ERRORS_SHOWN]
    message = "; ".join(f"in layer {quote(node.name)} of its body, {error.message}" for node, error in shown)
    _, first = shown[0]
    return type(first)(message, expected=first.expected, found=first.found)
