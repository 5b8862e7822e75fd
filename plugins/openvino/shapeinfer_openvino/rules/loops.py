"""Loops over nested networks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import model_validator

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, Truth, eq, if_else, is_vague
from shapeinfer.errors import quote
from shapeinfer.formats.ir import IteratorParams
from shapeinfer.ops import SequenceInfo
from shapeinfer.params import Flag, Size
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.bodies import example_layer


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


def _repeat(
    ctx: Context, params: Iterating | Looping, fed: Mapping[str, Tensor], limit: Dim | None, starts: Truth | None
) -> list[Tensor]:
    """The outputs of a loop whose body gets `fed` in its first iteration."""
    condition = params.execution_condition if isinstance(params, Looping) else None
    ports = params.output_map[:-1] if condition else params.output_map  # `Looping` put the condition last
    edges = params.back_edges

    def body_inputs(number: Dim, carried: Sequence[Tensor]) -> list[Tensor]:
        inputs = dict(fed)
        for edge, tensor in zip(edges, carried, strict=True):
            inputs[edge.to] = tensor
        if isinstance(params, Looping) and (counter := params.current_iteration):
            shape = (1,) if params.iteration_is_vector else ()
            inputs[counter] = Tensor(shape, inputs[counter].dtype, (number,))
        return [inputs[name] for name in params.body.input_names]

    def turn(number: Dim, carried: Sequence[Tensor]) -> ops.Turn:
        results = params.body.run(ctx, body_inputs(number, carried))
        named = dict(zip(params.body.output_names, results, strict=True))
        proceed = ops.truth_of(ctx, named[condition]) if condition else True
        return ops.Turn([named[edge.tensor] for edge in edges], [named[port.tensor] for port in ports], proceed)

    initial = [fed[edge.to] for edge in edges]
    looped = ops.iterate(ctx, turn, initial, limit, starts, collect=True)
    if isinstance(params, Iterating):
        _warn_of_resized_states(ctx, [edge.to for edge in edges], initial, looped)
    collected = looped.outputs
    if collected is None:
        # No iteration runs, but an empty output still has the other sizes of its parts.
        with ctx.repeated(0):
            results = params.body.run(ctx, body_inputs(0, initial), None)
        named = dict(zip(params.body.output_names, results or (), strict=False))
        collected = [ops.sequence([named.get(port.tensor, Tensor(None)).without_value()]) for port in ports]

    ran = ctx.reduce(looped.trips >= 1)
    carried = {edge.tensor: tensor for edge, tensor in zip(edges, looped.carried, strict=True)}
    outputs = []
    for port, parts in zip(ports, collected, strict=True):
        if port.axis is not None:
            output = _joined(ctx, parts, port.axis, ran)
        elif port.tensor in carried:
            output = carried[port.tensor]
        else:
            output = _last(ctx, parts, ran)
        outputs.append(_with_start(ctx, output, starts, is_joined=port.axis is not None))
    return outputs


def _warn_of_resized_states(ctx: Context, names: Sequence[str], initial: Sequence[Tensor], looped: ops.Looped) -> None:
    """OpenVINO infers a TensorIterator's body only once, so it doesn't follow a state that grows or shrinks."""
    if ctx.decide(looped.trips <= 1):
        return
    for name, first, last in zip(names, initial, looped.carried, strict=True):
        if first.shape is None or last.shape is None or first.shape == last.shape:
            continue
        if ctx.decide(eq(ctx.product(first.shape), ctx.product(last.shape))) is False:
            change = f"the state {quote(name)} goes from {list(first.shape)} to {list(last.shape)}"
            ctx.warn("ambiguous", f"{change}, but OpenVINO may keep the first iteration's shapes; use a Loop")


def _last(ctx: Context, parts: Tensor, ran: Truth) -> Tensor:
    """What the last iteration puts out."""
    if ran is True:
        return ops.sequence_at(ctx, parts, Tensor((), "int64", (-1,)))
    part = SequenceInfo.of(parts).common().one(ctx)
    return part.with_shape(part.shape and [_unless_skipped(ctx, size, ran) for size in part.shape])


def _joined(ctx: Context, parts: Tensor, axis: int, ran: Truth) -> Tensor:
    """What all iterations put out, joined along an axis."""
    common = SequenceInfo.of(parts).common()
    if common.shape is None:
        return Tensor(None, common.dtype)
    is_scalar = not common.shape  # scalars are joined into a vector
    joined = ops.concat_sequence(ctx, parts, axis, new_axis=is_scalar, allow_empty=True)
    axis = shapes.normalize_axis(axis, len(ctx.dims(joined)))
    sizes = []
    for other, size in enumerate(ctx.dims(joined)):
        if other != axis:
            sizes.append(_unless_skipped(ctx, size, ran))
        else:
            sizes.append(0 if ran is False else size)
    return joined.with_shape(sizes)


def _unless_skipped(ctx: Context, size: Dim, ran: Truth) -> Dim:
    """After no iteration, a size that is dynamic in the body is 0, and one that `reshape` has fixed stays."""
    if ran is True or isinstance(size, int):
        return size
    if is_vague(ran):
        return ctx.fresh("data", 0, size)
    return if_else(ran, size, ctx.fresh("missing_value", 0, size))


def _with_start(ctx: Context, output: Tensor, starts: Truth | None, *, is_joined: bool) -> Tensor:
    """OpenVINO has shapes of its own for a loop whose first condition it can fold to false."""
    if starts is None or starts is True:
        return output
    if is_joined:
        if starts is False:
            return output.with_shape((0,))
        return output if output.rank == 1 else output.with_shape(None)
    if not output.shape:
        return output
    # `reshape` empties the first axis, which a run of the dynamic model doesn't.
    first = output.shape[0]
    return output.with_size(0, if_else(starts, first, ctx.fresh("missing_value", 0, first)))


_STEP: dict[str, Any] = {
    "body": {"inputs": ["step", "state"], "layers": [example_layer("sum", "Add", "step", "state")]},
    "input_map": [{"input": 0, "to": "step", "axis": 1}, {"input": 1, "to": "state"}],
    "output_map": [{"from": "sum", "axis": 1}, {"from": "sum"}],
    "back_edges": [{"from": "sum", "to": "state"}],
}


@openvino.rule("TensorIterator", since=1, kind="control", example=example([2, 10, 8], [2, 1, 8], **_STEP), quick=False)
def tensor_iterator(ctx: Context, params: Iterating, *inputs: Tensor | None) -> list[Tensor]:
    """Run a nested network once for each part of its iterated inputs."""
    fed, parts = params.feed(ctx, inputs, inclusive=True)
    return _repeat(ctx, params, fed, params.iterations if parts is None else parts, True)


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
    fed, parts = params.feed(ctx, (trip_count, condition, *inputs), inclusive=True, shortest=True)
    limit = ctx.scalar(trip_count, "the trip count")
    starts = ops.truth_of(ctx, condition)
    endless = None if limit is None else ctx.decide(limit < 0)
    if endless:
        limit = parts
    elif endless is None:
        # The trip count may be anything, and 0 too.
        limit = None
        if starts is not False:
            starts = None
    return _repeat(ctx, params, fed, limit, starts)
