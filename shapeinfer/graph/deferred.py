"""Values that no rule follows and a dialect's evaluator can compute. They are computed only where they are needed.

Most are not: they end in the network's data, as a table of sines does. So a layer is first inferred without them, and
again with them if its answer then lacks something.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import prod

from shapeinfer import time_budget
from shapeinfer.dims import Expr, names_in
from shapeinfer.engine.call_rule import call_rule, context_for
from shapeinfer.engine.layer import Layer, given_params
from shapeinfer.engine.site import Site, Sources
from shapeinfer.engine.state import Mark, State
from shapeinfer.engine.tensor import Element, Stored, Tensor, Value
from shapeinfer.errors import ShapeInferError
from shapeinfer.ops import reals
from shapeinfer.ops.values import listed, small


class _Call:
    """A layer with its inputs, kept so that it can be inferred again with their values."""

    def __init__(self, layer: Layer, inputs: Sequence[Tensor | None], site: Site, fresh_count: int) -> None:
        self.layer = layer
        self.inputs = inputs
        self.site = Site(site.layer, Sources(), {})
        self.fresh_count = fresh_count  # the names up to this one may occur in the inputs
        self.outputs: Sequence[Tensor] | None = None


class Deferred(Stored):
    """The value of a call's output. To a rule, each of its elements is unknown."""

    def __init__(self, call: _Call, index: int, count: int) -> None:
        super().__init__(lambda: (None,) * count)
        self.call = call
        self._index = index
        self._count = count

    def computed(self) -> Value | Stored | None:
        """The content to put in its place."""
        _compute(self.call)
        outputs = self.call.outputs or ()
        if self._index >= len(outputs):
            return None
        output = outputs[self._index]
        value = listed(output)
        if value is None or len(value) != self._count:
            return None
        return output.content if isinstance(output.content, Stored) else value

    @cached_property
    def on_demand(self) -> Stored:
        """The content to give to a user, which computes the value when it is read."""
        return Stored(lambda: Tensor(None, None, self.computed()).value)


def call_layer(layer: Layer, state: State, site: Site, inputs: Sequence[Tensor | None]) -> tuple[Tensor, ...]:
    """`call_rule`, with the deferred values of the inputs where they matter, and deferred values for the outputs."""
    if state.has_deferred and any(map(_is_deferred, inputs)):
        # To walk a body twice would take twice as long at each level of nesting.
        if layer.rule.kind != "control":
            outputs = _if_nothing_lacks(layer, state, site, inputs)
            if outputs is not None:
                return _deferring(_Call(layer, inputs, site, state.fresh_count), state, outputs)
        deferred = [index for index, tensor in enumerate(inputs) if _is_deferred(tensor)]
        inputs = [tensor and with_value(tensor) for tensor in inputs]
        if layer.rule.kind != "control" and not all(_is_known(inputs[index]) for index in deferred):
            state.complete = False
    outputs = call_rule(layer, context_for(layer, state, site), inputs)
    if not _can_evaluate(layer, inputs) or all(map(_is_settled, outputs)):
        return outputs
    return _deferring(_Call(layer, inputs, site, state.fresh_count), state, outputs)


def _deferring(call: _Call, state: State, outputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
    """The outputs, with a deferred value for each that the call may tell more of."""
    can_evaluate = _can_evaluate(call.layer, call.inputs)
    deferred = list(outputs)
    for index, output in enumerate(outputs):
        sizes = small(output.shape)
        if sizes is None or 0 in sizes or output.detail is not None or _is_settled(output):
            continue
        # A rule that follows values gives a value with unknown elements, and may do better once it has all inputs.
        if can_evaluate or output.value is not None:
            deferred[index] = output._replace(content=Deferred(call, index, prod(sizes)))
            state.has_deferred = True
    return tuple(deferred)


def _is_settled(output: Tensor) -> bool:
    """Whether an output has its whole value, or its own way to it."""
    content = output.content
    return None not in content if type(content) is tuple else isinstance(content, Stored)


def _is_known(tensor: Tensor | None) -> bool:
    value = None if tensor is None else tensor.value
    return value is not None and all(isinstance(element, int | float | Expr) for element in value)


def with_value(tensor: Tensor) -> Tensor:
    """The tensor with its deferred value computed. Where there is none, it stays the tensor that the walk knows."""
    if isinstance(tensor.content, Deferred) and (content := tensor.content.computed()) is not None:
        return tensor._replace(content=content)
    return tensor


def with_value_on_demand(tensor: Tensor) -> Tensor:
    """The tensor as answers give it: reading its value computes a deferred one."""
    if isinstance(tensor.content, Deferred):
        return tensor._replace(content=tensor.content.on_demand)
    return tensor


def _is_deferred(tensor: Tensor | None) -> bool:
    return tensor is not None and type(tensor.content) is Deferred


def _can_evaluate(layer: Layer, inputs: Sequence[Tensor | None]) -> bool:
    """Whether there is an evaluator, and each input is small and has numbers for its elements or may get them."""
    if layer.rule.evaluator is None:
        return False
    for tensor in inputs:
        if tensor is None:
            continue
        if tensor.content is None or small(tensor.shape) is None:
            return False
        if type(tensor.content) is tuple and not _are_numbers(tensor.content):
            return False
    return bool(inputs)


def _are_numbers(value: Value | None) -> bool:
    return value is not None and all(isinstance(element, int | float) for element in value)


def _if_nothing_lacks(
    layer: Layer, state: State, site: Site, inputs: Sequence[Tensor | None]
) -> tuple[Tensor, ...] | None:
    """The outputs without the deferred values. None where those might tell more, and then the state is as it was."""
    mark = Mark(state)
    was_complete, state.complete = state.complete, True
    try:
        outputs = call_rule(layer, context_for(layer, state, site), inputs)
    except ShapeInferError:
        outputs = None
    if outputs is None or not state.complete or mark.new_names() or mark.new_problems():
        mark.go_back()
        return None
    state.complete = was_complete
    return outputs


def _compute(wanted: _Call) -> None:
    """Fill in the outputs of a call, after those of the calls before it. A chain may be too long for recursion."""
    pending = [wanted]
    while pending:
        call = pending[-1]
        sources = [tensor.content for tensor in call.inputs if tensor is not None]
        earlier = [source.call for source in sources if isinstance(source, Deferred) and source.call.outputs is None]
        if earlier:
            pending += earlier
            continue
        if call.outputs is None:
            call.outputs = _outputs_with_values(call)
        pending.pop()


def _outputs_with_values(call: _Call) -> Sequence[Tensor]:
    """The rule's outputs, with the evaluator's values where it gives none. The inference's own state is left alone."""
    state = State()
    state.fresh_count = call.fresh_count
    mark = Mark(state)
    ctx = context_for(call.layer, state, call.site)
    inputs = [tensor and with_value(tensor) for tensor in call.inputs]
    try:
        outputs = call_rule(call.layer, ctx, inputs)
    except ShapeInferError:
        return ()
    if state.conditions or state.exact_while:
        return ()  # these values hold only at some sizes, which nothing would record

    rule = call.layer.rule
    lacks_value = any(output.value is None or None in output.value for output in outputs)
    if rule.evaluator and lacks_value and all(tensor is None or _are_numbers(listed(tensor)) for tensor in inputs):
        evaluated = time_budget.uninterrupted(rule.evaluator)(ctx, rule.name, given_params(call.layer), inputs)
        # Where the evaluator and the rule differ on a shape or a dtype, it doesn't compute what the engine does.
        if evaluated is not None and _described(evaluated) == _described(outputs[: len(evaluated)]):
            outputs = tuple(evaluated)
    return [_without_names(output, mark.new_names()) for output in outputs]


def _described(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [tensor.without_value() for tensor in tensors]


def _without_names(tensor: Tensor, names: set[str]) -> Tensor:
    """These names, given to rounded floats, mean nothing to the inference. The layer that needs a size names it."""
    value = tensor.value
    if not names or value is None:
        return tensor

    def unnamed(element: Element) -> Element:
        if isinstance(element, Expr) and names_in(element) & names:
            return reals.opaque((element >= 0) is True)
        return element

    return tensor._replace(content=tuple(map(unnamed, value)))
