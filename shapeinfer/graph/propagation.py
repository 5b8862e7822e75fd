"""One pass over a graph: every layer's outputs, and every independent error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.core.application import apply
from shapeinfer.core.context import Context
from shapeinfer.core.problem import Problem
from shapeinfer.core.tensor import UNKNOWN, Span, Tensor
from shapeinfer.errors import (
    InvalidInputsError,
    NeedsConcreteError,
    ShapeInferError,
    TooLargeError,
    UnknownDomainError,
    UnknownTypeError,
)
from shapeinfer.graph.declared import Dispute, reconcile, warn_of
from shapeinfer.graph.graph import Graph, Node
from shapeinfer.graph.ordering import producers
from shapeinfer.ops.values import listed

# What a failed layer leaves. Its readers are skipped, so that one fault is one problem.
FAILED = Tensor(None, detail="failed")
_MAX_SHAPES_SHOWN = 6
_MAY_BE_RANDOM = ("control", "generate", "state", "other")


class Walk:
    """Fills `slots`, which starts with the graph's inputs and constants.

    Unless an input was changed, declared shapes are compared with ours, and stand in for unknown ones.
    """

    def __init__(self, graph: Graph, ctx: Context, slots: list[Any], *, prefix: str = "") -> None:
        self.graph, self.ctx, self.slots = graph, ctx, slots
        self.declared = graph._declared if ctx._trust_declared else {}
        self.prefix = prefix
        self.errors: list[tuple[Node, ShapeInferError]] = []
        self.open_ended: dict[Node, tuple[Tensor, ...]] = {}
        self.given: dict[str, Tensor] = {}  # a whole model's inputs, and the constants that a request replaced
        self._known: dict[tuple[Any, ...], tuple[Tensor, ...]] = {}
        # The same layer on the very same tensors gives the same sizes, even where data decides them.
        self._repeated: dict[tuple[Any, ...], tuple[Tensor, ...]] = {}
        self._disputes: list[Dispute] = []
        self._node: Node | None = None
        self._made_by: list[int] = []
        self._data_slots: set[int] = set()
        self._constant_slots: set[int] = set()
        self._opaque_slots: set[int] = set()
        self.input_slots = {origin.slot for origin in graph._inputs}

    def run(self) -> None:
        ctx, slots, known, declared = self.ctx, self.slots, self._known, self.declared
        fetch = slots.__getitem__
        ctx._is_computed, ctx._follows_sizes = self._is_computed, self._follows_sizes
        for node in self.graph._nodes:
            # Real networks repeat themselves, so most layers have been seen with the same inputs.
            key = (node.layer, *map(fetch, node.inputs))
            outputs = known.get(key)
            if outputs is None or (declared and node.outputs.start in declared):
                outputs = self._infer(node, key, outputs)
            if node.open_ended:
                if len(outputs) < node.outputs.stop - node.outputs.start > 1:
                    # An equal layer's result, of which the model used fewer outputs.
                    outputs = self._infer(node, key, None, again=True)
                outputs = self._fit_open_ended(node, outputs)
            slots[node.outputs] = outputs
        warn_of(ctx, self._disputes)

    def _infer(
        self, node: Node, key: tuple[Any, ...], outputs: tuple[Tensor, ...] | None, *, again: bool = False
    ) -> tuple[Tensor, ...]:
        ctx, inputs = self.ctx, key[1:]
        count: int = node.outputs.stop - node.outputs.start
        ctx._layer, self._node = self.prefix + node.name, node
        facts, conditions, problems, names = ctx._facts, len(ctx._conditions), len(ctx._problems), ctx._fresh_count
        if outputs is None and not again:
            outputs = self._repeated.get((node.layer, node.inputs))
        if outputs is None:
            if node.layer is not None and FAILED in inputs:
                return (FAILED,) * count
            try:
                outputs = self._apply(node, inputs, count)
            except TooLargeError:
                raise
            except ShapeInferError as error:
                # A failed layer leaves no facts behind.
                ctx._facts = facts
                del ctx._conditions[conditions:]
                self._forget_names(names)
                outputs = (self._report(node, inputs, error),) * count
                if FAILED in outputs or FAILED in inputs:
                    return (FAILED,) * count
            else:
                # One name is one size, so a result with new names can't serve another layer.
                if ctx._fresh_count == names and len(ctx._problems) == problems:
                    self._known[key] = outputs
                elif len(ctx._problems) == problems and node.layer and node.layer.rule.kind not in _MAY_BE_RANDOM:
                    self._repeated[node.layer, node.inputs] = outputs
        if self.declared and not node.open_ended:
            told = [self.declared.get(slot) for slot in range(node.outputs.start, node.outputs.stop)]
            outputs = reconcile(ctx, outputs, told, problems, names, len(ctx._conditions) > conditions, self._disputes)
        return outputs

    def _apply(self, node: Node, inputs: tuple[Any, ...], count: int) -> tuple[Tensor, ...]:
        if node.layer is None:
            assert node.fault is not None
            fault = node.fault
            raise type(fault)(fault.message, expected=fault.expected, found=fault.found)
        if node.captures:
            own = len(inputs) - len(node.captures)
            self.ctx._captured = dict(zip(node.captures, inputs[own:], strict=True))
            inputs = inputs[:own]
        self.ctx._values_are_data = False
        outputs = apply(node.layer, self.ctx, inputs)
        if len(outputs) == count or (node.open_ended and (len(outputs) > count or count == 1)):
            return outputs
        if len(outputs) > count:
            return outputs[:count]
        if outputs and all(output is UNKNOWN for output in outputs):
            return (UNKNOWN,) * count
        message = f"{node.type}: it gives {len(outputs)} outputs, but the model uses {count}"
        raise InvalidInputsError(message, expected=len(outputs), found=count)

    def _fit_open_ended(self, node: Node, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        self.open_ended[node] = outputs
        return outputs[: node.outputs.stop - node.outputs.start] or (UNKNOWN,)

    def _forget_names(self, keep: int) -> None:
        for number in range(keep + 1, self.ctx._fresh_count + 1):
            self.ctx._symbols.pop(f"_{number}", None)

    def _report(self, node: Node, inputs: Sequence[Tensor | None], error: ShapeInferError) -> Tensor:
        """Record why a layer has no outputs, and give what stands for them."""
        ctx = self.ctx
        ctx._may_hide_conditions = True
        if isinstance(error, UnknownTypeError | UnknownDomainError | NeedsConcreteError):
            code = error.code if isinstance(error, NeedsConcreteError) else UnknownTypeError.code
            ctx.warn(code, error.message)
            return UNKNOWN
        shapes = ["null" if t is None else "?" if t.shape is None else str(list(t.shape)) for t in inputs]
        shapes = shapes[: len(shapes) - len(node.captures)]
        if shapes and node.layer is not None:
            more = ", ..." if len(shapes) > _MAX_SHAPES_SHOWN else ""
            error.message += f" (inputs: {', '.join(shapes[:_MAX_SHAPES_SHOWN])}{more})"
        error.layer = ctx._layer
        self.errors.append((node, error))
        ctx._problems.append(Problem("error", error.code, ctx._layer, error.message))
        return FAILED

    def _is_computed(self, tensor: Tensor) -> bool:
        """Whether an input of the current layer comes from the network's data, so that no request could supply it."""
        slots = [slot for slot in (self._node.inputs if self._node else ()) if self.slots[slot] is tensor]
        if not self.prefix and self.input_slots.intersection(slots):
            return False
        if not self._made_by:
            self._made_by = producers(self.graph._nodes, len(self.slots))
        return not slots or self._reaches_data(slots[0])

    def _follows_sizes(self, tensor: Tensor) -> bool:
        """Whether an input of the current layer may have a value once the sizes are numbers."""
        starts = [slot for slot in (self._node.inputs if self._node else ()) if self.slots[slot] is tensor]
        if not self._made_by:
            self._made_by = producers(self.graph._nodes, len(self.slots))
        pending, seen = starts[:1], set[int]()
        while pending:
            slot = pending.pop()
            if not slot or slot in seen or isinstance(self.slots[slot].content, Span):
                continue
            seen.add(slot)
            if (value := listed(self.slots[slot])) is not None and None not in value:
                continue
            if self._made_by[slot] < 0 or slot in self._opaque_slots:
                self._opaque_slots.add(starts[0])
                return False
            pending += self.graph._nodes[self._made_by[slot]].inputs[::-1]
        return bool(starts)

    def _reaches_data(self, start: int) -> bool:
        """Follow the unknown values back: to data, or else only to constants that are missing."""
        pending, seen = [start], set[int]()
        while pending:
            slot = pending.pop()
            if not slot or slot in seen or slot in self._constant_slots or self.graph._initial[slot] is not None:
                continue
            seen.add(slot)
            if type(value := self.slots[slot].content) is tuple and None not in value:
                continue
            reads = self.graph._nodes[self._made_by[slot]].inputs if self._made_by[slot] >= 0 else ()
            if not reads or slot in self._data_slots:
                self._data_slots.add(start)
                return True
            pending += reads[::-1]
        self._constant_slots |= seen
        return False
