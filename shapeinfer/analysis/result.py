"""What inferring a model answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from shapeinfer.analysis.hints import Hint
from shapeinfer.analysis.named_sizes import size_hints
from shapeinfer.analysis.nearest import Suggestion, nearest_sizes
from shapeinfer.analysis.reinference import inferred_at
from shapeinfer.analysis.summary import Summary, summarize
from shapeinfer.dims import Condition, names_in, symbol
from shapeinfer.engine.result import Findings, findings_json
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidRequestError, ShapeInferError, quote, suggestion
from shapeinfer.graph.structure import Structure
from shapeinfer.graph.walk import Walk
from shapeinfer.shapes import Shape
from shapeinfer.shapes.constraints import SymbolInfo

_T = TypeVar("_T")

_MAX_NAMES_SEARCHED = 20_000
_ATTRIBUTES = (
    "format", "inputs", "outputs", "tensors", "layers", "symbols", "conditions", "problems", "suggestions", "hints",
)  # fmt: skip


class UnknownTensorError(InvalidRequestError, KeyError):
    """Also a KeyError, since results are looked into like mappings."""


def unknown_tensor(name: str, known: Iterable[str]) -> UnknownTensorError:
    hint = suggestion(str(name), islice(known, _MAX_NAMES_SEARCHED))
    return UnknownTensorError(f"the model has no tensor {quote(name)}{hint}", found=name)


class LayerInfo(NamedTuple):
    """A layer, with the names of the tensors that it reads and gives."""

    name: str
    type: str
    kind: str | None
    inputs: tuple[str | None, ...]
    outputs: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"inputs": list(self.inputs), "outputs": list(self.outputs)}


class ModelResult(Findings):
    """Every tensor of a model. `result["name"]` finds one by any of its names, or by its layer's."""

    def __init__(
        self, format: str, walk: Walk, *, _more_hints: Callable[[ModelResult], list[Hint]] | None = None
    ) -> None:
        super().__init__(walk.state)
        self._more_hints = _more_hints  # those that take the model's file, which no analysis has
        self.format = format
        self._walk = walk
        self._graph = walk.graph

    @cached_property
    def symbols(self) -> dict[str, SymbolInfo]:
        """The inputs' names, and the `_` names that the answer uses."""
        known = self._state.symbols
        if not self._state.fresh_count:
            return known
        tensors = set(self.tensors.values())
        if any(tensor.detail for tensor in tensors):
            return known  # a detail may use any of them
        dims = {size for tensor in tensors for size in tensor.shape or ()}
        used = {name for item in (*dims, *(c.predicate for c in self.conditions)) for name in names_in(item)}
        return {name: info for name, info in known.items() if info.cause is None or name in used}

    @cached_property
    def inputs(self) -> dict[str, Tensor]:
        return {origin.name: self._walk.tensor(origin.slot) for origin in self._graph.inputs}

    @cached_property
    def outputs(self) -> dict[str, Tensor]:
        if self._graph.outputs:
            return {name: self._walk.tensor(slot) for name, slot in self._graph.outputs}
        computed = [layer for layer in self.layers if layer.kind != "constant"]
        read = {name for layer in computed if layer.kind != "output" for name in layer.inputs}
        marked = [name for layer in computed if layer.kind == "output" for name in layer.inputs if name]
        unread = [name for layer in computed for name in layer.outputs if name not in read]
        return {name: self.tensors[name] for name in marked + unread}

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        """The inputs, the constants and every layer's outputs, by name."""
        walk, named = self._walk, self._graph.slots
        tensors = dict(zip(named, map(walk.slots.__getitem__, named.values()), strict=True))
        for node, outputs in walk.open_ended.items():
            tensors |= {f"{node.name}:{index}": output for index, output in enumerate(outputs)}
            if not outputs:
                del tensors[f"{node.name}:0"]
        if walk.errors or self._state.conditions or self._state.has_deferred:
            inputs = {name: walk.slots[slot] for name, slot in named.items() if slot in walk.input_slots}
            tensors = _converted(tensors, walk.simplified)
            tensors.update(inputs)
        return tensors

    @cached_property
    def layers(self) -> list[LayerInfo]:
        """The inputs and constants, then the layers in the order of inference."""
        graph = self._graph
        names = graph.names_by_slot()
        layers = [
            LayerInfo(origin.name, origin.type, kind, (), (names[origin.slot],))
            for kind, origins in (("input", graph.inputs), ("constant", graph.constants))
            for origin in origins
        ]
        for node in graph.nodes:
            outputs = [names[slot] for slot in node.output_slots if slot in names]
            if node.open_ended:
                outputs = [f"{node.name}:{index}" for index in range(len(self._walk.open_ended[node]))]
            kind = node.layer.rule.kind if node.layer else None
            layers.append(LayerInfo(node.name, node.type, kind, tuple(map(names.get, node.inputs)), tuple(outputs)))
        return layers

    def bodies(self, layer: str) -> list[ModelResult | None]:
        """The tensors inside a layer's bodies, in the order of its parameters, as last inferred.

        None stands for a body that didn't run.
        """
        return [self._body(body) for body in self._bodies.get(layer, ())]

    def _body(self, body: Structure) -> ModelResult | None:
        return self._body_results.get(body)

    @cached_property
    def _body_results(self) -> dict[object, ModelResult]:
        """One for each body that ran, at any depth, however many layers call it."""
        return {body: _Body(self, walk) for body, walk in self._state.body_walks.items()}

    @cached_property
    def _bodies(self) -> dict[str, tuple[Structure, ...]]:
        return {node.name: node.bodies for node in self._graph.nodes if node.layer}

    @property
    def ok(self) -> bool:
        """Whether no layer failed."""
        return not self._walk.errors

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """Where concrete sizes were refused, the nearest that work."""
        return nearest_sizes(self._walk) if self._walk.errors else []

    @cached_property
    def hints(self) -> list[str]:
        """Advice on the request itself, as where it fixes a name in one input and leaves it open in others.

        Where the model refuses the inputs and `reshape` would make it take them, a hint says so.
        """
        return [hint.text for hint in self._hints]

    @cached_property
    def _hints(self) -> list[Hint]:
        return size_hints(self._walk) + (self._more_hints(self) if self._more_hints else [])

    def allowing_zero(self) -> ModelResult:
        """The same inference, in which each name that starts at 1 may be 0 too."""
        return self._at_zero or self

    @cached_property
    def _at_zero(self) -> ModelResult | None:
        known = self._state.symbols.items()
        lowered = {name: symbol(name, 0, info.max) for name, info in known if info.cause is None and info.min == 1}
        if not lowered:
            return None
        return ModelResult(self.format, inferred_at(self._walk, lowered))

    def summary(self) -> Summary:
        """The bytes of the parameters, of the largest tensor, and of the activations at their peak."""
        return summarize(self._walk)

    def raise_for_errors(self) -> None:
        """Raise the first failed layer's error, if there is one."""
        if self._walk.errors:
            _, error = self._walk.errors[0]
            raise error

    def __getitem__(self, name: str) -> Tensor:
        tensor = self._find(name)
        if tensor is None:
            raise unknown_tensor(name, self.tensors)
        return tensor

    def __contains__(self, name: object) -> bool:
        """Whether `result[name]` gives a tensor."""
        return self._find(name) is not None

    def _find(self, name: object) -> Tensor | None:
        if not isinstance(name, str):
            return None
        slot = self._graph.find(name)
        if slot is not None:
            return self._tensor_in(slot)
        for table in (self.outputs, self.inputs, self.tensors):
            if name in table:
                return table[name]
        return self._first_outputs.get(name)

    def _tensor_in(self, slot: int) -> Tensor | None:
        """None for the slot of a layer that turned out to have no outputs."""
        return None if slot in self._empty_slots else self._walk.tensor(slot)

    @cached_property
    def _empty_slots(self) -> set[int]:
        return {node.outputs.start for node, outputs in self._walk.open_ended.items() if not outputs}

    @cached_property
    def _first_outputs(self) -> dict[str, Tensor]:
        return {layer.name: self.tensors[layer.outputs[0]] for layer in reversed(self.layers) if layer.outputs}

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def select(self, patterns: Iterable[str]) -> dict[str, Tensor]:
        """The tensors that have one of these names, or match one as a pattern with `*`. An empty name selects none."""
        selected: dict[str, Tensor] = {}
        names = self._graph.names_by_slot()
        if isinstance(patterns, str):
            patterns = [patterns]
        for pattern in filter(None, patterns):
            slot = self._graph.find(pattern)
            if slot is not None or "*" not in pattern:
                selected[names.get(slot or 0, pattern)] = self[pattern]
                continue
            glob = pattern.replace("[", "[[]")
            matches = {name for name in self.tensors if fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}:0")}
            selected |= {name: tensor for name, tensor in self.tensors.items() if name in matches}
        return selected

    def to_json(self, tensors: Iterable[str] | None = None) -> dict[str, Any]:
        """The HTTP answer. `tensors` selects some, as `select` does."""
        known: dict[tuple[Shape | None, str | None], dict[str, Any]] = {}  # most tensors look like some other

        def entry(tensor: Tensor) -> dict[str, Any]:
            if tensor.detail:
                return tensor.to_json()
            key = tensor.shape, tensor.dtype
            if key not in known:
                known[key] = tensor.to_json()
            return known[key]

        answer = {
            "format": self.format,
            "inputs": _converted(self.inputs, entry),
            "outputs": _converted(self.outputs, entry),
            "tensors": _converted(self.tensors if tensors is None else self.select(tensors), entry),
            **findings_json(self),
        }
        if self.suggestions:
            answer["suggestions"] = [nearest.to_json() for nearest in self.suggestions]
        if self.hints:
            answer["hints"] = self.hints
        return answer

    def __repr__(self) -> str:
        shapes = {name: tensor.shape for name, tensor in self.outputs.items()}
        return f"ModelResult(outputs={shapes}, conditions={len(self.conditions)}, problems={len(self.problems)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _Detached, (self._answers(),)

    def _answers(self) -> _Answers:
        graph = self._graph
        try:
            at_zero: ModelResult | ShapeInferError | None = self._at_zero
        except ShapeInferError as error:
            at_zero = error
        slots = {*graph.slots.values(), *graph.aliases.values()}
        return _Answers(
            attributes={name: getattr(self, name) for name in _ATTRIBUTES},
            names=Structure(slots=graph.slots, aliases=graph.aliases),
            by_slot={slot: self._tensor_in(slot) for slot in slots},
            bodies={layer: self.bodies(layer) for layer, bodies in self._bodies.items() if bodies},
            summary=self.summary(),
            at_zero=at_zero,
            first_error=self._walk.errors[0][1] if self._walk.errors else None,
        )


class _Body(ModelResult):
    """The tensors inside a body. It can be inferred only as a part of the `whole` model."""

    def __init__(self, whole: ModelResult, walk: Walk) -> None:
        super().__init__(whole.format, walk)
        self._whole = whole
        self.suggestions, self.hints = [], []  # both are about the request, which is the whole model's

    @cached_property
    def conditions(self) -> list[Condition]:
        return self._whole.conditions

    def _body(self, body: Structure) -> ModelResult | None:
        return self._whole._body(body)  # noqa: SLF001

    @cached_property
    def _at_zero(self) -> ModelResult | None:
        whole = self._whole._at_zero  # noqa: SLF001
        return whole and whole._body(self._graph)  # noqa: SLF001


class _Answers(NamedTuple):
    """All that a result can be asked, as plain data."""

    attributes: dict[str, Any]
    names: Structure  # without any layer
    by_slot: dict[int, Tensor | None]
    bodies: dict[str, list[ModelResult | None]]
    summary: Summary
    at_zero: ModelResult | ShapeInferError | None
    first_error: ShapeInferError | None


class _Detached(ModelResult):
    """A result as pickle gives it back. It needs no rule and no file, which the other process may lack."""

    def __init__(self, answers: _Answers) -> None:
        vars(self).update(answers.attributes)
        self._known = answers
        self._graph = answers.names

    def _answers(self) -> _Answers:
        return self._known

    def _tensor_in(self, slot: int) -> Tensor | None:
        return self._known.by_slot[slot]

    def bodies(self, layer: str) -> list[ModelResult | None]:
        return list(self._known.bodies.get(layer, ()))

    @property
    def ok(self) -> bool:
        return self._known.first_error is None

    def raise_for_errors(self) -> None:
        if self._known.first_error:
            raise self._known.first_error

    def allowing_zero(self) -> ModelResult:
        if isinstance(self._known.at_zero, ShapeInferError):
            raise self._known.at_zero
        return self._known.at_zero or self

    def summary(self) -> Summary:
        return self._known.summary


def _converted(tensors: dict[str, Tensor], convert: Callable[[Tensor], _T]) -> dict[str, _T]:
    """Thousands of names share a few objects. Each is converted once, and found by identity, not by its hash."""
    identities = list(map(id, tensors.values()))
    distinct = dict(zip(identities, tensors.values(), strict=True))
    converted = {identity: convert(tensor) for identity, tensor in distinct.items()}
    return dict(zip(tensors, map(converted.__getitem__, identities), strict=True))


def hints_of(result: ModelResult) -> list[Hint]:
    """A result's hints in their parts, for the core's own use."""
    return result._hints  # noqa: SLF001


def walk_of(result: ModelResult) -> Walk:
    """The walk behind a result, for the core's own use."""
    if isinstance(result, _Detached):
        raise InvalidRequestError("a result that was pickled has lost its model: infer again in this process")
    return result._walk  # noqa: SLF001  (private so that users don't see it)
