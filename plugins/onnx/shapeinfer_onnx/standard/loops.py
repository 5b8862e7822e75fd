"""Loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from shapeinfer import Context, InvalidInputsError, Params, ShapeMismatchError, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, Truth, if_else, is_vague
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
        # Beside each output goes its element count, which is all that onnxruntime compares between iterations.
        counts = [Tensor(None if x.shape is None else (ctx.product(x.shape),)) for x in results[end:]]
        return ops.Turn(results[1:end], [*results[end:], *counts], ops.truth_of(ctx, results[0]))

    looped = ops.iterate(ctx, turn, carried, limit, starts, collect=True)
    if looped.outputs is None:
        firsts = _outputs_without_iteration(ctx, params, carried)
    else:
        firsts = _first_outputs(ctx, looped.outputs)
    stacked = []
    for index, first in enumerate(firsts, end):
        stacked.append(_stacked(ctx, first, looped.trips, _declaration(params.signature, index, carried)))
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
    with ctx.repeated(0):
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


def _first_outputs(ctx: Context, collected: Sequence[Tensor]) -> list[Tensor]:
    """What the first iteration gives to stack. `collected` has each output's sequence, then those of their counts."""
    count = len(collected) // 2
    firsts = []
    for outputs, counts in zip(collected[:count], collected[count:], strict=True):
        if SequenceInfo.of(counts).common().shape is not None:
            try:
                ops.concat_sequence(ctx, counts, 0, new_axis=True, allow_empty=True)
            except ShapeMismatchError as error:
                message = "an output that is stacked must have as many elements in every iteration"
                raise ShapeMismatchError(message, expected=error.expected, found=error.found) from error
        # Not `sequence_at`, which would require the loop to run.
        first = ops.sequence([run.with_length(1) for run in SequenceInfo.of(outputs).runs[:1]])
        firsts.append(SequenceInfo.of(first).common().one(ctx))
    return firsts


class _Declaration(NamedTuple):
    """What onnxruntime has to go by for a stacked output after no iteration."""

    sizes: Sizes
    from_file: bool = False
    has_ranked_sources: bool = True  # the carried values that the output is computed from have a declared rank
    has_true_sources: bool = True  # and they are as declared


def _declaration(signature: Signature, index: int, carried: Sequence[Tensor]) -> _Declaration:
    if index >= len(signature.outputs):
        return _Declaration(None)
    sources = []
    for position, tensor in enumerate(carried, 2):
        if position in signature.sources[index] and tensor.shape is not None:
            sources.append((signature.inputs[position], tensor.shape))
    is_ranked = all(declared is not None for declared, _ in sources)
    is_true = all(declared is None or _is_as_declared(shape, declared) for declared, shape in sources)
    return _Declaration(signature.outputs[index], True, is_ranked, is_true)


def _is_as_declared(shape: Sequence[Dim], declared: Sequence[int | None]) -> bool:
    return len(shape) == len(declared) and all(own in (None, size) for size, own in zip(shape, declared, strict=True))


def _stacked(ctx: Context, first: Tensor, trips: Dim, declaration: _Declaration) -> Tensor:
    """Where no iteration runs, onnxruntime goes by the file alone, and writes 0 for each size that it can't tell."""
    ran = ctx.reduce(trips >= 1)
    if first.shape is None:
        return first.with_shape(None)
    if ran is True:
        return first.with_shape((trips, *first.shape))
    declared = declaration.sizes
    if declared is None:
        if not declaration.has_ranked_sources:
            return first.with_shape(None)  # without a rank to go by, it gives the shape [0]
        declared = (None,) * len(first.shape)
    if len(declared) != len(first.shape):
        return first.with_shape(None)

    is_stale = not declaration.has_true_sources or not _is_as_declared(first.shape, declared)
    sizes = []
    for size, declared_size in zip(first.shape, declared, strict=True):
        if is_stale:
            # It gives the file's sizes, or 0 for all where its own inference contradicts them.
            most = None
            if declaration.has_true_sources:
                most = ctx.maximum(size, declared_size or 0)
            sizes.append(_unless_skipped(ctx, ran, size, most))
        elif declared_size is not None:
            sizes.append(size)
        elif not isinstance(size, int) and not is_vague(trips):
            sizes.append(if_else(ran, size, 0))
        elif declaration.from_file or is_vague(trips):
            # onnxruntime's own inference may or may not find it.
            sizes.append(_unless_skipped(ctx, ran, size, size))
        else:
            sizes.append(size)
    return first.with_shape((trips, *sizes))


def _unless_skipped(ctx: Context, ran: Truth, size: Dim, most: Dim | None) -> Dim:
    """`size` where the loop runs, and a name for anything up to `most` elsewhere."""
    if is_vague(ran):
        return ctx.fresh("data", 0, most)
    return if_else(ran, size, ctx.fresh("missing_value", 0, most))
