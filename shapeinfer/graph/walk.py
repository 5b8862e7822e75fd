"""One pass over a graph: every layer's outputs, and every independent error."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from shapeinfer.engine.call_rule import apply
from shapeinfer.engine.context import Context
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.scopes import Mark
from shapeinfer.engine.tensor import UNKNOWN, Tensor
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
from shapeinfer.graph.provenance import Provenance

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
        self.input_slots = {origin.slot for origin in graph._inputs}
        self._provenance = Provenance(graph, slots, set() if prefix else self.input_slots)

    def run(self) -> None:
        ctx, slots, known, declared = self.ctx, self.slots, self._known, self.declared
        fetch = slots.__getitem__
        ctx._sources = self._provenance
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
        ctx._layer, self._provenance.node = self.prefix + node.name, node
        mark = Mark(ctx)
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
                mark.go_back()
                outputs = (self._report(node, inputs, error),) * count
                if FAILED in outputs or FAILED in inputs:
                    return (FAILED,) * count
            else:
                # One name is one size, so a result with new names can't serve another layer.
                quiet = len(ctx._problems) == mark.problems
                if quiet and ctx._fresh_count == mark.names and not ctx._depends_on_place:
                    self._known[key] = outputs
                elif quiet and node.layer and node.layer.rule.kind not in _MAY_BE_RANDOM:
                    self._repeated[node.layer, node.inputs] = outputs
        if self.declared and not node.open_ended:
            told = [self.declared.get(slot) for slot in range(node.outputs.start, node.outputs.stop)]
            outputs = reconcile(ctx, inputs, outputs, told, mark, self._disputes)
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
        self.ctx._values_are_data = self.ctx._depends_on_place = False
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
