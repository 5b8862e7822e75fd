"""Loop."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, if_else, is_vague
from shapeinfer.graph import Graph
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.bodies import Body, Signature, Sizes, graph, run
from shapeinfer_onnx.standard.containers import Run, items_of, sequence

# Exporters write the largest int64 for a `while` loop.
_ENDLESS = 1 << 62


class LoopParams(Params):
    body: Body
    signature: SkipJsonSchema[InstanceOf[Signature]] = Signature()


_EXAMPLE = example(
    constant(5), None, [2, 3], body=graph("i go x", "go y z", ("y", "Relu", "x"), ("z", "Transpose", "y"))
)


@onnx.rule("Loop", since=1, kind="control", example=_EXAMPLE, inputs=["M?", "cond?", "*v_initial"], quick=False)
def loop(
    ctx: Context, params: LoopParams, count: Tensor | None = None, cond: Tensor | None = None, *initial: Any
) -> list[Tensor]:
    """Run a graph up to M times while a condition holds; give its carried values, then its stacked outputs."""
    _check_counts(params.body, initial)
    limit = None if count is None else _limit(ctx, count)
    starts = True if cond is None else ops.truth_of(ctx, cond)
    turns = _Turns(ctx, params, initial)
    looped = ops.iterate(ctx, turns.turn, turns.packed(initial), limit, starts)
    outputs = turns.untried() if looped.outputs is None else looped.outputs
    declared = params.signature.outputs[1 + len(initial) :]
    stacked = [_stacked(ctx, one, looped.trips, sizes, bool(declared)) for one, sizes in zip_longest(outputs, declared)]
    return [*turns.unpacked(looped.carried), *stacked]


def _check_counts(body: Graph, initial: Sequence[Tensor | None]) -> None:
    if None in initial:
        raise InvalidInputsError("a carried value is required: found null", field="inputs")
    inputs, outputs, carried = len(body.input_names), len(body.output_names), len(initial)
    if inputs != carried + 2:
        message = f"the body must take a counter, a condition and {carried} carried values: found {inputs} inputs"
        raise InvalidInputsError(message, expected=carried + 2, found=inputs)
    if outputs <= carried:
        message = f"the body must give a condition and {carried} carried values: found {outputs} outputs"
        raise InvalidInputsError(message, expected=f"at least {carried + 1}", found=outputs)


def _limit(ctx: Context, count: Tensor) -> Dim | None:
    limit = ctx.scalar(count, "the trip count")
    if limit is None:
        return ctx.fresh(ctx.cause(count))
    return None if isinstance(limit, int) and limit >= _ENDLESS else limit


def _stacked(ctx: Context, one: Tensor, trips: Dim, declared: Sizes, from_file: bool) -> Tensor:
    """Where no iteration runs, onnxruntime writes 0 for each size that it can't tell from the file alone."""
    if one.shape is None:
        return one.with_shape(None)
    ran = ctx.reduce(trips >= 1)
    fixed = declared if declared is not None and len(declared) == one.rank else (None,) * len(one.shape)
    sizes = []
    for size, told in zip(one.shape, fixed, strict=True):
        if told is None and ran is not True and is_vague(trips):
            size = ctx.fresh("data", 0, size)
        elif told is None and not isinstance(size, int):
            size = if_else(ran, size, 0)
        elif told is None and ran is not True and from_file:
            # onnxruntime's own inference may or may not find it.
            size = if_else(ran, size, ctx.fresh("missing_value", 0, size))
        sizes.append(size)
    return one.with_shape((trips, *sizes))


class _Turns:
    """A Loop's body as `ops.iterate` wants it.

    That follows plain tensors, so each carried sequence also travels as a vector of its length. Once its own
    contents are lost, it is that many elements of a pattern, which widens until every iteration keeps to it.
    """

    def __init__(self, ctx: Context, params: LoopParams, initial: Sequence[Tensor]) -> None:
        self.ctx, self.body, self.initial = ctx, params.body, initial
        self.patterns = {i: items_of(t).common() for i, t in enumerate(initial) if t.dtype == "sequence"}
        # The counter and the condition are scalars, unless the body declares vectors.
        self.counter, self.flag = [(1,) if sizes else () for sizes in (*params.signature.inputs, None, None)[:2]]

    def packed(self, carried: Sequence[Tensor]) -> list[Tensor]:
        lengths = [items_of(carried[index], "a carried sequence").length for index in self.patterns]
        return [*carried, *[Tensor(None if length is None else (length,)) for length in lengths]]

    def unpacked(self, packed: Sequence[Tensor]) -> list[Tensor]:
        carried = list(packed[: len(self.initial)])
        for (index, pattern), counted in zip(self.patterns.items(), packed[len(carried) :], strict=True):
            if carried[index].detail is None:
                carried[index] = sequence([pattern._replace(length=counted.shape[0] if counted.shape else None)])
        return carried

    def turn(self, number: Dim, packed: Sequence[Tensor]) -> ops.Turn:
        lost = any(packed[index].detail is None for index in self.patterns)
        while lost and self._widen(self.body.run(self.ctx, self._inputs(number, packed), None)):
            pass
        results = run(self.ctx, self.body, self._inputs(number, packed))
        self._widen(results)
        end = 1 + len(self.initial)
        return ops.Turn(self.packed(results[1:end]), results[end:], ops.truth_of(self.ctx, results[0]))

    def untried(self) -> list[Tensor]:
        """What an iteration would put out, for a loop that never runs."""
        end, count = 1 + len(self.initial), len(self.body.output_names)
        results = self.body.run(self.ctx, self._inputs(None, self.packed(self.initial)), None) if end < count else None
        return [Tensor(None)] * (count - end) if results is None else results[end:]

    def _inputs(self, number: Dim | None, packed: Sequence[Tensor]) -> list[Tensor]:
        counter = Tensor(self.counter, "int64", None if number is None else (number,))
        return [counter, Tensor(self.flag, "bool", (1,)), *self.unpacked(packed)]

    def _widen(self, results: Sequence[Tensor] | None) -> bool:
        """Whether a pattern had to change to cover an iteration's results."""
        changed = False
        for index, pattern in self.patterns.items() if results else ():
            assert results is not None
            found: Run = items_of(results[1 + index], "a carried sequence").common()
            if found.length != 0:
                self.patterns[index] = (found if pattern.length == 0 else pattern.covering(found))._replace(length=1)
                changed |= self.patterns[index][1:] != pattern[1:]
        return changed
