"""All that a viewer shows of an inference: each layer with its module, attributes, cost and bodies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import isfinite, prod
from typing import Any

from shapeinfer.analysis.attributes import attribute_texts, named_bodies
from shapeinfer.analysis.cost.module_paths import ModulePath, path_of, within
from shapeinfer.analysis.cost.modules import dim_json
from shapeinfer.analysis.cost.parameters import Parameters
from shapeinfer.analysis.cost.schedule import Schedule
from shapeinfer.analysis.cost.work import Work
from shapeinfer.analysis.pins import find_pins, pin_details
from shapeinfer.analysis.result import ModelResult, hints_of, walk_of
from shapeinfer.analysis.usual_sizes import working_example
from shapeinfer.dims import Dim, Expr, names_in, substitute
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.engine.records import BodyRun, Branches, Record, Repeated
from shapeinfer.engine.tensor import UNKNOWN, Tensor
from shapeinfer.errors import TooLargeError, UnreadableModelError
from shapeinfer.graph.structure import Node, Structure
from shapeinfer.graph.walk import Walk

_MOST_ELEMENTS = 64
_MOST_INNER_TENSORS = 100_000  # a function is listed for each of its calls, which may nest

_Json = dict[str, Any]


def details_of(result: ModelResult) -> _Json:
    walk = walk_of(result)
    names = {name for name, info in result.symbols.items() if info.cause is None}
    needs = [condition.predicate for condition in result.conditions if names_in(condition.predicate) <= names]
    example = working_example(walk, needs)
    lister = _Lister(walk, _costs(walk, example or {}))
    pins = [pin_details(pin) for pin in find_pins(walk)]
    hints = [{"code": hint.code, "finding": hint.finding} for hint in hints_of(result)]
    return {"example": example, "pins": pins, "hints": hints, **lister.graph(walk.graph, walk, "", ())}


def _costs(walk: Walk, example: Mapping[str, int]) -> dict[tuple[Node, str], _Json]:
    """By a layer and its full name. A layer that only calls a function has none: the function's layers have."""
    try:
        schedule = Schedule(walk)
    except TooLargeError:
        return {}
    parameters = Parameters(walk.state.facts)
    counts = parameters.by_step(schedule)

    @cache
    def figure(name: str, count: Dim) -> _Json:
        found = {name: dim_json(count)} if count != 0 else {}
        if isinstance(count, Expr):
            with suppress(ZeroDivisionError, TooComplexError):
                if isinstance(number := substitute(count, example), int):
                    found[f"example_{name}"] = number
        return found

    costs = {}
    for index, step in enumerate(schedule.steps):
        if not step.records and index not in counts:
            continue
        work = Work(walk.state.facts)  # one for each layer, so that its gaps are this layer's
        cost = figure("macs", work.of(step.records, step.name)) | figure("parameters", counts.get(index, 0))
        gaps = {"macs": bool(work.gaps), "parameters": step.name in parameters.gaps}
        if incomplete := [name for name, has_gap in gaps.items() if has_gap]:
            cost["incomplete"] = incomplete
        costs[step.node, step.name] = cost
    return costs


class _Lister:
    def __init__(self, walk: Walk, costs: Mapping[tuple[Node, str], _Json]) -> None:
        self._state = walk.state
        self._costs = costs
        self._room = _MOST_INNER_TENSORS
        self._tensor_json = cache(_tensor_json)  # most tensors look like some other

    def graph(self, graph: Structure, walk: Walk | None, prefix: str, module: ModulePath) -> _Json:
        """Without a walk, the graph didn't run: only its constants have shapes."""
        result = ModelResult("", walk or self._not_run(graph))
        names = graph.names_by_slot()
        outer = [
            {"name": name, "type": "Outer", "kind": "input", "inputs": [], "outputs": [name]} for name in graph.captures
        ]
        layers = [layer.to_json() for layer in result.layers]
        for node, layer in zip(graph.nodes, layers[len(layers) - len(graph.nodes) :], strict=True):
            layer |= self._layer(node, walk, prefix + node.name, within(module, path_of(node)))
        constants = {names[origin.slot] for origin in graph.constants} | graph.captures.keys()  # those may be too
        return {
            "layers": outer + layers,
            "tensors": {name: self._tensor_json(tensor, name in constants) for name, tensor in result.tensors.items()},
            "outputs": [names[slot] for _, slot in graph.outputs if slot in names] or list(result.outputs),
        }

    def _not_run(self, graph: Structure) -> Walk:
        walk = Walk(graph, self._state, [tensor or UNKNOWN for tensor in graph.initial])
        walk.open_ended = {node: (UNKNOWN,) * len(node.output_slots) for node in graph.nodes if node.open_ended}
        return walk

    def _layer(self, node: Node, walk: Walk | None, name: str, module: ModulePath) -> _Json:
        found = {
            "module": ".".join(module),
            "source_line": node.source_line,
            "attributes": attribute_texts(node),
            "bodies": [self._body(node, walk, name, module, *each) for each in named_bodies(node)],
        }
        return {key: value for key, value in found.items() if value} | self._costs.get((node, name), {})

    def _body(self, node: Node, walk: Walk | None, name: str, module: ModulePath, label: str, body: Structure) -> _Json:
        runs = [run for run in _runs(walk.records.get(node, ()) if walk else ()) if run.graph is body]
        latest = self._state.body_walks.get(body)
        if walk and not runs and latest and latest.errors and latest.prefix == f"{walk.prefix}{node.name}/":
            runs = [latest]  # a failed layer leaves no records
        self._room -= len(body.initial)
        if self._room < 0:
            return {"name": label}
        first = next(iter(runs), None)
        shapes = {tuple(tensor and tensor.shape for tensor in run.slots) for run in runs}
        failed = [failed.name for failed, _ in first.errors] if first else []
        return {"name": label, "runs": len(shapes), "failed": failed, **self.graph(body, first, f"{name}/", module)}


def _runs(records: Iterable[Record]) -> Iterator[Walk]:
    for record in records:
        match record:
            case BodyRun(walk):
                yield walk
            case Repeated(inner):
                yield from _runs(inner)
            case Branches(_, then, otherwise):
                yield from _runs((*then, *otherwise))


def _tensor_json(tensor: Tensor, is_constant: bool) -> _Json:
    """A constant's value is read from the file. Others' are given where the walk has them, and never computed."""
    value = _small_value(tensor) if is_constant or type(tensor.content) is tuple else None
    return tensor.to_json() if value is None else tensor.to_json() | {"value": value}


def _small_value(tensor: Tensor) -> Sequence[int | float | str] | None:
    shape = tensor.shape
    count = None if shape is None else prod(shape)
    if not isinstance(count, int) or count > _MOST_ELEMENTS:
        return None
    try:
        value = tensor.value
    except UnreadableModelError:
        return None  # no rule needed it, so it is no problem of the model's shapes
    if value is None or not all(isinstance(element, int | float | Expr) for element in value):
        return None
    return [
        each if isinstance(each, int) or (isinstance(each, float) and isfinite(each)) else str(each) for each in value
    ]
