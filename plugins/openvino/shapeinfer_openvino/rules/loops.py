"""Loops over nested networks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import model_validator

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, Truth, names_in
from shapeinfer.formats.ir import IteratorParams
from shapeinfer.params import Flag, Size
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.bodies import body_input, example_layer


class Iterating(IteratorParams):
    iterations: Size = 1  # where no input is cut into parts


class Looping(IteratorParams):
    current_iteration: str | None = None
    iteration_is_vector: Flag = False
    execution_condition: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _map_special_ports(cls, given: Any) -> Any:
        """The counter is fed as if by the trip count, whose dtype it has, and the condition is a last output."""
        entries = {
            "input_map": {"input": 0, "to": given.get("current_iteration")},
            "output_map": {"from": given.get("execution_condition")},
        }
        for name, entry in entries.items():
            if None not in entry.values() and isinstance(given.get(name), list | tuple):
                given = {**given, name: [*given[name], entry]}
        return given


def _feed(ctx: Context, params: IteratorParams, inputs: Sequence[Tensor | None]) -> tuple[dict[str, Tensor], list[Dim]]:
    """The body's inputs in the first iteration, and the number of parts of each that is cut."""
    fed, counts = {}, []
    for port in params.input_map:
        fed[port.to] = x = body_input(inputs, port.input)
        if port.axis is not None:
            fed[port.to], count = ops.slice_port(
                ctx,
                x,
                port.axis,
                start=port.start,
                end=port.end,
                stride=port.stride,
                part_size=port.part_size,
                inclusive=True,
            )
            counts.append(count)
    return fed, counts


def _repeat(
    ctx: Context, params: Iterating | Looping, fed: Mapping[str, Tensor], limit: Dim | None, starts: Truth | None
) -> list[Tensor]:
    counter = params.current_iteration if isinstance(params, Looping) else None
    condition = params.execution_condition if isinstance(params, Looping) else None
    ports, edges = params.output_map[: -1 if condition else None], params.back_edges

    def run(number: Dim, carried: Sequence[Tensor], when: Truth | None = True) -> dict[str, Tensor] | None:
        now = {**fed, **{edge.to: tensor for edge, tensor in zip(edges, carried, strict=True)}}
        if counter and isinstance(params, Looping):
            now[counter] = Tensor((1,) * params.iteration_is_vector, now[counter].dtype, (number,))
        results = params.body.run(ctx, [now[name] for name in params.body.input_names], when)
        return None if results is None else dict(zip(params.body.output_names, results, strict=True))

    def turn(number: Dim, carried: Sequence[Tensor]) -> ops.Turn:
        named = run(number, carried) or {}
        proceed = ops.truth_of(ctx, named[condition]) if condition else True
        return ops.Turn([named[edge.tensor] for edge in edges], [named[port.tensor] for port in ports], proceed)

    initial = [fed[edge.to] for edge in edges]
    looped = ops.iterate(ctx, turn, initial, limit, starts)
    parts = looped.outputs
    if parts is None:  # an empty output still has the other sizes of its parts
        named = run(0, initial, None) or {}
        parts = [named.get(port.tensor, Tensor(None)).without_value() for port in ports]
    last = {edge.tensor: tensor for edge, tensor in zip(edges, looped.carried, strict=True)}
    known = {name for tensor in fed.values() for size in tensor.shape or () for name in names_in(size)}
    return [
        last.get(port.tensor, part) if port.axis is None else _joined(ctx, part, port.axis, looped.trips, known)
        for port, part in zip(ports, parts, strict=True)
    ]


def _joined(ctx: Context, part: Tensor, axis: int, trips: Dim, known: set[str]) -> Tensor:
    if part.shape is None:
        return part
    shape = list(part.shape or (1,))
    axis = shapes.normalize_axis(axis, len(shape))
    if any(name[0] == "_" for name in names_in(shape[axis]) - known):
        # Parts that differ in length add up to no multiple of one.
        shape[axis], trips = ctx.fresh("data", 0, shape[axis] * trips), 1
    return ops.join_port(part.with_shape(shape), axis, trips)


_STEP: dict[str, Any] = {
    "body": {"inputs": ["step", "state"], "layers": [example_layer("sum", "Add", "step", "state")]},
    "input_map": [{"input": 0, "to": "step", "axis": 1}, {"input": 1, "to": "state"}],
    "output_map": [{"from": "sum", "axis": 1}, {"from": "sum"}],
    "back_edges": [{"from": "sum", "to": "state"}],
}


@openvino.rule("TensorIterator", since=1, kind="control", example=example([2, 10, 8], [2, 1, 8], **_STEP), quick=False)
def tensor_iterator(ctx: Context, params: Iterating, *inputs: Tensor | None) -> list[Tensor]:
    """Run a nested network once for each part of its iterated inputs."""
    fed, counts = _feed(ctx, params, inputs)
    iterations = counts[0] if counts else params.iterations
    for count in counts[1:]:
        iterations = ctx.merge(iterations, count, "the iterated inputs must give the same number of iterations")
    return _repeat(ctx, params, fed, iterations, True)


_GROWTH: dict[str, Any] = {
    "body": {"inputs": ["i", "row", "rows"], "layers": [example_layer("more", "Concat", "rows", "row", axis=0)]},
    "input_map": [{"input": 2, "to": "row"}, {"input": 3, "to": "rows"}],
    "output_map": [{"from": "more"}],
    "back_edges": [{"from": "more", "to": "rows"}],
    "current_iteration": "i",
}


@openvino.rule(
    "Loop",
    since=5,
    kind="control",
    example=example(constant(10), constant(1, "bool"), [1, 8], [3, 8], **_GROWTH),
    quick=False,
)
def loop(ctx: Context, params: Looping, trip_count: Tensor, condition: Tensor, *inputs: Tensor | None) -> list[Tensor]:
    """Run a nested network while a condition holds, up to a trip count; -1 is no limit."""
    fed, counts = _feed(ctx, params, (trip_count, condition, *inputs))
    limit, starts = ctx.scalar(trip_count, "the trip count"), ops.truth_of(ctx, condition)
    endless = None if limit is None else ctx.decide(limit < 0)
    if endless:
        limit = ctx.minimum(*counts) if counts else None
    elif endless is None:
        limit, starts = None, False if starts is False else None
    return _repeat(ctx, params, fed, limit, starts)
