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
from shapeinfer.formats import Body
from shapeinfer.graph import Graph
from shapeinfer.ops import SequenceInfo
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.bodies import Signature, Sizes, graph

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
    carried = [_with_runs(tensor) for tensor in initial]
    end = 1 + len(carried)  # the body gives its condition, then the carried values, then the outputs to stack

    def turn(number: Dim, carried: Sequence[Tensor]) -> ops.Turn:
        results = params.body.run(ctx, _body_inputs(params, number, carried))
        return ops.Turn(results[1:end], results[end:], ops.truth_of(ctx, results[0]))

    looped = ops.iterate(ctx, turn, carried, limit, starts)
    outputs = _outputs_without_iteration(ctx, params, carried) if looped.outputs is None else looped.outputs
    declared = params.signature.outputs[end:]
    stacked = [_stacked(ctx, one, looped.trips, sizes, bool(declared)) for one, sizes in zip_longest(outputs, declared)]
    return [*looped.carried, *stacked]


def _with_runs(tensor: Tensor) -> Tensor:
    """A sequence from a request has only a list of items, which `ops.iterate` doesn't follow."""
    return tensor._replace(detail=SequenceInfo.of(tensor)) if tensor.dtype == "sequence" else tensor


def _body_inputs(params: LoopParams, number: Dim | None, carried: Sequence[Tensor]) -> list[Tensor]:
    # The counter and the condition are scalars, unless the body declares vectors.
    counter_sizes, flag_sizes, *_ = (*params.signature.inputs, None, None)
    counter = Tensor((1,) if counter_sizes else (), "int64", None if number is None else (number,))
    flag = Tensor((1,) if flag_sizes else (), "bool", (1,))
    return [counter, flag, *carried]


def _outputs_without_iteration(ctx: Context, params: LoopParams, carried: Sequence[Tensor]) -> list[Tensor]:
    """What an iteration would give to stack, for a loop that never runs."""
    count = len(params.body.output_names) - 1 - len(carried)
    if not count:
        return []
    results = params.body.run(ctx, _body_inputs(params, None, carried), None)
    return [Tensor(None)] * count if results is None else results[-count:]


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
    if declared is None or len(declared) != len(one.shape):
        declared = (None,) * len(one.shape)
    sizes = []
    for size, declared_size in zip(one.shape, declared, strict=True):
        if declared_size is not None or ran is True:
            sizes.append(size)
        elif is_vague(trips):
            sizes.append(ctx.fresh("data", 0, size))
        elif not isinstance(size, int):
            sizes.append(if_else(ran, size, 0))
        elif from_file:
            # onnxruntime's own inference may or may not find it.
            sizes.append(if_else(ran, size, ctx.fresh("missing_value", 0, size)))
        else:
            sizes.append(size)
    return one.with_shape((trips, *sizes))
