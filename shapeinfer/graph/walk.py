"""One pass over a graph: every layer's outputs, and every independent error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from shapeinfer.dims import Expr
from shapeinfer.engine.cases import has_cases, resolved, without_cases
from shapeinfer.engine.context import Context
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.records import UNKNOWN_COST, Record
from shapeinfer.engine.site import SINGLE_LAYER, Site, Sources
from shapeinfer.engine.state import Mark, State
from shapeinfer.engine.tensor import UNKNOWN, Cases, Tensor
from shapeinfer.errors import (
    InvalidInputsError,
    NeedsConcreteError,
    ShapeInferError,
    TooLargeError,
    UnknownDomainError,
    UnknownTypeError,
)
from shapeinfer.graph.cases import Inputs, for_each_case
from shapeinfer.graph.declared import Declarations
from shapeinfer.graph.deferred import call_layer, with_value_on_demand
from shapeinfer.graph.provenance import Provenance
from shapeinfer.graph.structure import Node, Structure

# What a failed layer leaves. Its readers are skipped, so that one fault is one problem.
FAILED = Tensor(None, detail="failed")
_MAX_SHAPES_SHOWN = 6
# Layers of these kinds may give other sizes for the very same inputs.
_MAY_BE_RANDOM = ("control", "generate", "state", "other")
# These say that the outputs can't be told, not that the layer fails.
_NO_ANSWER = (UnknownTypeError, UnknownDomainError, NeedsConcreteError)


# A layer's outputs, and the records that it left.
_Answer: TypeAlias = tuple[tuple[Tensor, ...], tuple[Record, ...]]


class Walk:
    """Fills `slots`, which starts with the graph's inputs and constants. `prefix` names the layer around a body."""

    def __init__(
        self, graph: Structure, state: State, slots: list[Any], *, prefix: str = "", outer: Sources | None = None
    ) -> None:
        self.graph = graph
        self.state = state
        self.slots = slots
        self.prefix = prefix
        self.input_slots = {origin.slot for origin in graph.inputs}
        self.given: dict[str, Tensor] = {}  # a whole model's inputs, and the constants that a request replaced
        self.as_declared: set[str] = set()  # those of the inputs that have the shape which the file gives them
        self.sizes: dict[str, int] = {}  # the sizes that a request gave by name
        self.named: dict[str, Tensor] = {}  # where there are any, `given` as it was with those names
        self.errors: list[tuple[Node, ShapeInferError]] = []
        self.records: dict[Node, tuple[Record, ...]] = {}
        self.open_ended: dict[Node, tuple[Tensor, ...]] = {}  # all their outputs, read or not
        self.cases: dict[int, Tensor] = {}  # after the run, the tensors whose cases are still open, by slot
        # Real networks repeat themselves, so most layers have been seen with equal inputs.
        self._by_tensors: dict[tuple[Any, ...], _Answer] = {}
        # An answer with new `_` names is reused only for the same input slots: inputs that merely look alike may
        # give different sizes, which must not share a name.
        self._by_slots: dict[tuple[Any, ...], _Answer] = {}
        self._provenance = Provenance(graph, slots, set() if prefix else self.input_slots, outer)
        self._declarations = Declarations(graph.declared if state.inputs_as_declared else {}, state, self._provenance)

    def run(self) -> None:
        slots, known, declared = self.slots, self._by_tensors, self._declarations.by_slot
        fetch = slots.__getitem__
        for node in self.graph.nodes:
            key = (node.layer, *map(fetch, node.inputs))
            answer = known.get(key)
            first, end = node.output_slots.start, node.output_slots.stop
            # The usual layer is a known one with one output, of which the file declares nothing. It needs no visit.
            if answer is None or node.open_ended or first in declared or end - first > 1:
                answer = self._visit(node, key, answer)
            slots[first:end], records = answer
            if records:
                self.records[node] = records
        if self.state.has_cases:
            self._settle_cases()
        self._declarations.warn_of_differences()

    def _settle_cases(self) -> None:
        """Leave no cases for the analyses: a tensor is the one case that the conditions allow, or what all share."""
        facts = self.state.facts
        for slot, tensor in enumerate(self.slots):
            if has_cases(tensor):
                remaining = resolved(tensor, facts)
                self.slots[slot] = without_cases(remaining)
                if has_cases(remaining):
                    self.cases[slot] = remaining
        for node, outputs in self.open_ended.items():
            self.open_ended[node] = tuple(without_cases(resolved(output, facts)) for output in outputs)

    def tensor(self, slot: int) -> Tensor:
        """A tensor as answers give it. Inputs stay as they were written."""
        tensor: Tensor = self.slots[slot]
        return tensor if slot in self.input_slots else self.simplified(tensor)

    def follows_sizes(self, slot: int) -> bool:
        """Whether the sizes alone decide a tensor's elements, known or not."""
        return self._provenance.slot_follows_sizes(slot)

    def simplified(self, tensor: Tensor) -> Tensor:
        """A tensor in the light of all conditions: `16*(H//16)` is `H` once a later layer needs `H % 16 == 0`."""
        if tensor is FAILED:
            return UNKNOWN
        tensor = with_value_on_demand(tensor)
        if not self.state.conditions or not tensor.shape or Expr not in map(type, tensor.shape):
            return tensor
        shape = tuple(map(self.state.facts.simplify, tensor.shape))
        return tensor if shape == tensor.shape else tensor._replace(shape=shape)

    def _visit(self, node: Node, key: tuple[Any, ...], known: _Answer | None) -> _Answer:
        """A layer's answer, with exactly one output for each of its slots. `known` is that for equal inputs."""
        mark = Mark(self.state)
        answer = known or self._by_slots.get((node.layer, node.inputs))
        # A remembered answer with too few outputs is inferred again, which reports that.
        if answer is None or not _has_enough(node, answer[0]):
            answer = self._infer(node, key, mark)
        outputs, records = answer
        if node.open_ended:
            self.open_ended[node] = outputs
            outputs = outputs[: len(node.output_slots)] or (UNKNOWN,)
        elif self._declarations.tell_of(node) and FAILED not in outputs:
            outputs = self._declarations.reconcile(self.prefix + node.name, node, key[1:], outputs, mark)
        return outputs, records

    def _infer(self, node: Node, key: tuple[Any, ...], mark: Mark) -> _Answer:
        inputs = key[1:]
        if node.layer is not None and FAILED in inputs:
            return (FAILED,) * len(node.output_slots), ()
        try:
            outputs = self._call_by_cases(node, inputs) if self.state.has_cases else self._call(node, inputs)
        except TooLargeError:
            raise
        except ShapeInferError as error:
            mark.go_back()  # a failed layer leaves no facts behind
            output = self._report(node, inputs, error)
            records = UNKNOWN_COST if output is UNKNOWN else ()
            return (FAILED if FAILED in inputs else output,) * len(node.output_slots), records
        answer = outputs, mark.take_records()
        # A layer with a warning is inferred each time, so that each gets its own.
        if node.layer is not None and not mark.has_new_problems():
            if not mark.has_new_names() and not self._provenance.was_followed and not any(map(_is_untyped, inputs)):
                self._by_tensors[key] = answer
            elif node.layer.rule.kind not in _MAY_BE_RANDOM:
                self._by_slots[node.layer, node.inputs] = answer
        return answer

    def _call_by_cases(self, node: Node, inputs: tuple[Any, ...]) -> tuple[Tensor, ...]:
        if node.layer is None:
            return self._call(node, inputs)
        # A captured tensor keeps its cases, which the walk of the body follows.
        count = len(inputs) - len(node.captures)
        own = [tensor and resolved(tensor, self.state.facts) for tensor in inputs[:count]]

        def infer(case: Inputs) -> tuple[Tensor, ...]:
            return self._call_in_case(node, (*case, *inputs[count:]))

        if not any(map(has_cases, own)):
            return infer(own)
        outputs = for_each_case(Context(self.state, SINGLE_LAYER._replace(layer=self.prefix + node.name)), own, infer)
        for body in node.bodies:
            self.state.body_walks.pop(body, None)  # it holds only for the last case
        return outputs

    def _call_in_case(self, node: Node, inputs: tuple[Any, ...]) -> tuple[Tensor, ...]:
        # Provenance finds a rule's inputs by their slots, so those hold this case's tensors for the call.
        before = {slot: self.slots[slot] for slot in node.inputs}
        for slot, tensor in zip(node.inputs, inputs, strict=True):
            self.slots[slot] = tensor
        mark = Mark(self.state)
        try:
            return self._call(node, tuple(self.slots[slot] for slot in node.inputs))
        except _NO_ANSWER as error:
            # This must not rule the case out, as a failure does.
            mark.go_back()
            self.state.records += UNKNOWN_COST
            return (self._report(node, inputs, error),) * len(node.output_slots)
        finally:
            for slot, tensor in before.items():
                self.slots[slot] = tensor

    def _call(self, node: Node, inputs: tuple[Any, ...]) -> tuple[Tensor, ...]:
        if node.layer is None:
            fault = node.fault
            assert fault is not None
            # A copy, since equal layers share their fault and the report adds to it.
            raise type(fault)(fault.message, expected=fault.expected, found=fault.found)
        captured = {}
        if node.captures:
            own = len(inputs) - len(node.captures)
            inputs, captured = inputs[:own], dict(zip(node.captures, inputs[own:], strict=True))
        self._provenance.move_to(node)
        site = Site(self.prefix + node.name, self._provenance, captured)
        outputs = call_layer(node.layer, self.state, site, inputs)

        count = len(node.output_slots)
        if len(outputs) == count:
            return outputs
        if _has_enough(node, outputs):
            return outputs if node.open_ended else outputs[:count]
        if outputs and all(output is UNKNOWN for output in outputs):
            return (UNKNOWN,) * count
        message = f"{node.type}: it gives {len(outputs)} outputs, but the model uses {count}"
        raise InvalidInputsError(message, expected=len(outputs), found=count)

    def _report(self, node: Node, inputs: Sequence[Tensor | None], error: ShapeInferError) -> Tensor:
        """Record why a layer has no outputs, and give the tensor that takes their place."""
        name = self.prefix + node.name
        self.state.complete = False
        if isinstance(error, UnknownTypeError | UnknownDomainError):
            self.state.warn(UnknownTypeError.code, name, error.message)
            return UNKNOWN
        if isinstance(error, NeedsConcreteError):
            self.state.warn(error.code, name, error.message)
            return UNKNOWN
        own = inputs[: len(inputs) - len(node.captures)]
        if own and node.layer is not None:
            shown = ", ".join(map(_shape_text, own[:_MAX_SHAPES_SHOWN]))
            more = ", ..." if len(own) > _MAX_SHAPES_SHOWN else ""
            error.message += f" (inputs: {shown}{more})"
        if node.module:
            error.message += f", in module {node.module}"
        if node.source_line:
            error.message += f", at {node.source_line}"
        error.layer = name
        self.errors.append((node, error))
        self.state.problems.append(Problem("error", error.code, name, error.message))
        return FAILED


def _has_enough(node: Node, outputs: Sequence[Tensor]) -> bool:
    """An open-ended layer has one slot even where nothing reads it, so its rule may give no output at all."""
    count = len(node.output_slots)
    return len(outputs) >= count or (node.open_ended and count == 1)


def _is_untyped(tensor: Tensor | None) -> bool:
    """Whether a value has no dtype. Then 7 and 7.0 are equal as keys, though one halves to 3 and the other to 3.5."""
    return tensor is not None and tensor.dtype is None and type(tensor.content) is tuple


def _shape_text(tensor: Tensor | None) -> str:
    if tensor is None:
        return "null"
    if isinstance(cases := tensor.detail, Cases) and tensor.shape is None:
        return f"{_shape_text(cases.then)} or {_shape_text(cases.otherwise)}"
    return "?" if tensor.shape is None else str(list(tensor.shape))
