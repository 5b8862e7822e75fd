"""Branches and loops over nested networks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, GetPydanticSchema, ValidationInfo, WithJsonSchema, model_validator

from shapeinfer import (
    Context,
    InvalidInputsError,
    Params,
    Tensor,
    ops,
    shapes,
)
from shapeinfer.dims import Dim, Truth, is_vague, names_in, negate
from shapeinfer.formats import body_parameter
from shapeinfer.formats.ir import IteratorParams
from shapeinfer.graph import Graph
from shapeinfer.params import Flag, Size, Sizes
from shapeinfer_openvino.rules.declaring import DOMAIN, const, op, typed


def _read_body(body: Any, info: ValidationInfo) -> Graph:
    return body_parameter(body, info, info.data.get(str(info.field_name).replace("body", "outputs"), ()))


_Body = Annotated[
    Graph,
    GetPydanticSchema(lambda _, handler: handler(Any)),  # or pydantic would take it apart as a dataclass
    AfterValidator(_read_body),
    WithJsonSchema({"type": "object", "description": "A JSON graph whose inputs are a list of names."}),
]


class Branches(Params):
    """For each body: which of the layer's inputs feeds each of its own, and which of its tensors are the outputs."""

    then_inputs: Sizes = ()
    then_outputs: tuple[str, ...]
    else_inputs: Sizes = ()
    else_outputs: tuple[str, ...]
    then_body: _Body
    else_body: _Body

    @model_validator(mode="after")
    def _check_outputs(self) -> Branches:
        if not self.then_outputs or len(self.then_outputs) != len(self.else_outputs):
            counts = f"{len(self.then_outputs)} and {len(self.else_outputs)}"
            raise ValueError(f"both bodies must have the same number of outputs, and at least one: found {counts}")
        return self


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


def _input(inputs: Sequence[Tensor | None], index: int) -> Tensor:
    tensor = inputs[index] if index < len(inputs) else None
    if tensor is None:
        raise InvalidInputsError(f"input {index} feeds a body, but it isn't given", field="inputs")
    return tensor


def _layer(name: str, type: str, *inputs: str, **params: Any) -> dict[str, Any]:
    return {"name": name, "type": type, "domain": DOMAIN, "params": params, "inputs": list(inputs)}


_IF = {
    "then_body": {"inputs": ["x"], "layers": [_layer("y", "Relu", "x")]},
    "then_inputs": [1],
    "then_outputs": ["y"],
    "else_body": {"inputs": ["x"], "layers": [_layer("y", "Concat", "x", "x", axis=1)]},
    "else_inputs": [1],
    "else_outputs": ["y"],
}


@op("If", 8, "control", typed("bool"), [2, 8], given=_IF)
def if_(ctx: Context, params: Branches, condition: Tensor, *inputs: Tensor | None) -> list[Tensor]:
    """The outputs of one of two nested networks."""
    test, given = ops.truth_of(ctx, condition), (condition, *inputs)
    then = params.then_body.run(ctx, [_input(given, index) for index in params.then_inputs], test)
    otherwise = params.else_body.run(
        ctx, [_input(given, index) for index in params.else_inputs], None if test is None else negate(test)
    )
    if then is None or otherwise is None:
        ctx.require(then is not None or otherwise is not None, "neither branch can run")
        return then or otherwise or []
    pairs = list(zip(then, otherwise, strict=True))
    if test is None or is_vague(test):
        # Where data decides, OpenVINO makes a vector of a scalar and a vector.
        pairs = [(_as_vector(a), _as_vector(b)) if {a.rank, b.rank} == {0, 1} else (a, b) for a, b in pairs]
    return [ops.join(ctx, a, b, test) for a, b in pairs]


def _as_vector(x: Tensor) -> Tensor:
    return ops.view(x, x.shape or (1,))


def _feed(ctx: Context, params: IteratorParams, inputs: Sequence[Tensor | None]) -> tuple[dict[str, Tensor], list[Dim]]:
    """The body's inputs in the first iteration, and the number of parts of each that is cut."""
    fed, counts = {}, []
    for port in params.input_map:
        fed[port.to] = x = _input(inputs, port.input)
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


_STEP = {
    "body": {"inputs": ["step", "state"], "layers": [_layer("sum", "Add", "step", "state")]},
    "input_map": [{"input": 0, "to": "step", "axis": 1}, {"input": 1, "to": "state"}],
    "output_map": [{"from": "sum", "axis": 1}, {"from": "sum"}],
    "back_edges": [{"from": "sum", "to": "state"}],
}


@op("TensorIterator", 1, "control", [2, 10, 8], [2, 1, 8], given=_STEP)
def tensor_iterator(ctx: Context, params: Iterating, *inputs: Tensor | None) -> list[Tensor]:
    """Run a nested network once for each part of its iterated inputs."""
    fed, counts = _feed(ctx, params, inputs)
    iterations = counts[0] if counts else params.iterations
    for count in counts[1:]:
        iterations = ctx.merge(iterations, count, "the iterated inputs must give the same number of iterations")
    return _repeat(ctx, params, fed, iterations, True)


_GROWTH = {
    "body": {"inputs": ["i", "row", "rows"], "layers": [_layer("more", "Concat", "rows", "row", axis=0)]},
    "input_map": [{"input": 2, "to": "row"}, {"input": 3, "to": "rows"}],
    "output_map": [{"from": "more"}],
    "back_edges": [{"from": "more", "to": "rows"}],
    "current_iteration": "i",
}


@op("Loop", 5, "control", const(10), const(1, "bool"), [1, 8], [3, 8], given=_GROWTH)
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
