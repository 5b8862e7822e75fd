"""Scan and SequenceMap: a graph run once for each slice of tensors, or each element of sequences."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import partial, reduce
from typing import Any

from shapeinfer import Context, InvalidInputsError, InvalidParamsError, Params, Tensor, get_limits, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, is_vague
from shapeinfer.formats import Body
from shapeinfer.graph import Graph
from shapeinfer.ops import Run, SequenceInfo
from shapeinfer.params import Count, Ints
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.bodies import graph
from shapeinfer_onnx.standard.sequences import TWO_ITEMS


class BatchedScanParams(Params):
    body: Body
    num_scan_inputs: Count
    ignored = ("directions",)


class ScanParams(Params):
    body: Body
    num_scan_inputs: Count
    scan_input_axes: Ints | None = None
    scan_output_axes: Ints | None = None
    ignored = ("scan_input_directions", "scan_output_directions")


class MapParams(Params):
    body: Body


_RUNNING_SUM = graph("sum x", "next next", ("next", "Add", "sum x"))


@onnx.rule(
    "Scan", since=9, kind="control", example=example([4], [10, 4], body=_RUNNING_SUM, num_scan_inputs=1), quick=False
)
def scan(ctx: Context, params: ScanParams, *initial_state_and_scan_inputs: Any) -> list[Tensor]:
    """Run a graph on each slice of the last inputs; give its final states, then its stacked outputs."""
    states, scanned = _states_and_scanned(params.body, initial_state_and_scan_inputs, params.num_scan_inputs)
    input_axes = shapes.per_axis(params.scan_input_axes, len(scanned), "scan_input_axes", 0)
    count = len(params.body.output_names) - len(states)
    output_axes = shapes.per_axis(params.scan_output_axes, count, "scan_output_axes", 0)
    return ops.scan(ctx, partial(params.body.run, ctx), states, scanned, input_axes, output_axes)


@onnx.rule(
    "Scan",
    since=8,
    kind="control",
    example=example(None, [2, 4], [2, 10, 4], body=_RUNNING_SUM, num_scan_inputs=1),
    quick=False,
)
def batched_scan(
    ctx: Context, params: BatchedScanParams, sequence_lens: Tensor | None = None, *initial_state_and_scan_inputs: Any
) -> list[Tensor]:
    """Scan each entry of a batch along axis 1. Shorter sequences are padded."""
    _states_and_scanned(params.body, initial_state_and_scan_inputs, params.num_scan_inputs)
    sizes = [ctx.dims(x, min_rank=1)[0] for x in initial_state_and_scan_inputs if x.shape is not None]
    if sequence_lens is not None:
        sizes += ctx.dims(sequence_lens, 1, what="sequence_lens")
    batch = _agreed(ctx, sizes, "the inputs must have one batch size")
    entries = [x.with_shape(x.shape and x.shape[1:]) for x in initial_state_and_scan_inputs]
    states, scanned = _states_and_scanned(params.body, entries, params.num_scan_inputs)
    axes = [0] * (len(params.body.output_names) - len(states))
    # Where lengths are given, the data decides how many steps each entry takes.
    with ctx.repeated(batch if sequence_lens is None else None):
        outputs = ops.scan(ctx, partial(params.body.run, ctx), states, scanned, [0] * len(scanned), axes)
    return [x.with_shape(None if x.shape is None else (batch, *x.shape)) for x in outputs]


def _states_and_scanned(body: Graph, inputs: Sequence[Any], count: int) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
    if None in inputs:
        raise InvalidInputsError("a state or a scan input is required: found null", field="inputs")
    if count > len(inputs):
        message = f"num_scan_inputs is too large: expected at most {len(inputs)}, found {count}"
        raise InvalidParamsError(message, expected=len(inputs), found=count, field="params.num_scan_inputs")
    states, outputs = len(inputs) - count, len(body.output_names)
    if outputs < states:
        message = f"the body must give each state: expected at least {states} outputs, found {outputs}"
        raise InvalidInputsError(message, expected=states, found=outputs)
    return inputs[:states], inputs[states:]


def _agreed(ctx: Context, sizes: Sequence[Dim], reason: str) -> Dim:
    return reduce(lambda a, b: ctx.merge(a, b, reason), sizes) if sizes else ctx.fresh("unknown_rank")


@onnx.rule(
    "SequenceMap",
    since=17,
    kind="control",
    example=example(TWO_ITEMS, [3], body=graph("x bias", "y", ("y", "Add", "x bias"))),
    quick=False,
)
def sequence_map(ctx: Context, params: MapParams, input_sequence: Tensor, *additional_inputs: Any) -> list[Tensor]:
    """Run a graph on each element of sequences. Inputs that are tensors go to every run."""
    if None in additional_inputs:
        raise InvalidInputsError("an additional input is required: found null", field="inputs")
    inputs = [input_sequence, *additional_inputs]
    mapped = {i: SequenceInfo.of(x) for i, x in enumerate(inputs) if i == 0 or x.dtype == "sequence"}
    lengths = [length for items in mapped.values() if (length := items.length) is not None]
    total = _agreed(ctx, lengths, "the sequences must have one length") if lengths else None
    if total is not None and any(None in (run.shape or ()) for items in mapped.values() for run in items.runs):
        return _mapped_by_position(ctx, params.body, inputs, mapped, total)
    outputs: list[list[Run]] = [[] for _ in params.body.output_names]
    for length, runs in _aligned(list(mapped.values()), total):
        by_input = dict(zip(mapped, runs, strict=True))
        with ctx.repeated(length):
            results = _mapped(ctx, params.body, inputs, by_input, length)
        # A size without a formula may differ from one element to the next, which a second pass shows.
        sizes = [size for result in results for size in result.shape or () if size is not None]
        if length != 1 and is_vague(*sizes):
            with ctx.repeated(0):
                again = _mapped(ctx, params.body, inputs, by_input, length)
            results = list(map(Run.covering, results, again))
        for output, result in zip(outputs, results, strict=False):
            output.append(result.with_length(length))
    return [ops.sequence(runs) for runs in outputs]


def _mapped_by_position(
    ctx: Context, body: Graph, inputs: Sequence[Tensor], mapped: Container[int], length: Dim
) -> list[Tensor]:
    """A loop over the positions, for sequences in which neighbours differ: their sizes may follow from the position."""

    def turn(number: Dim, carried: Sequence[Tensor]) -> ops.Turn:
        position = Tensor((), "int64", (number,))
        fed = [ops.sequence_at(ctx, x, position) if index in mapped else x for index, x in enumerate(inputs)]
        return ops.Turn((), body.run(ctx, fed))

    outputs = ops.iterate(ctx, turn, (), length, collect=True).outputs
    return [ops.sequence(())] * len(body.output_names) if outputs is None else list(outputs)


def _aligned(sequences: Sequence[SequenceInfo], total: Dim | None) -> list[tuple[Dim | None, Sequence[Run]]]:
    """The sequences cut into parts in which the elements of each look alike: a part's length, and its runs."""
    if len({tuple(run.length for run in items.runs) for items in sequences}) == 1:
        parts = list(zip(*[items.runs for items in sequences], strict=True))
        if len(sequences) == 1 or len(parts) == 1 or total is not None:
            return [(runs[0].length, runs) for runs in parts]
    listed = [runs for items in sequences if (runs := items.listed(get_limits().max_loop_iterations)) is not None]
    if len(listed) == len(sequences):
        return [(1, runs) for runs in zip(*listed, strict=True)]
    return [(total, [items.common() for items in sequences])]


def _mapped(ctx: Context, body: Graph, inputs: Sequence[Tensor], runs: dict[int, Run], length: Dim | None) -> list[Run]:
    fed = [runs[index].one(ctx) if index in runs else tensor for index, tensor in enumerate(inputs)]
    results = body.run(ctx, fed, None if length is None else length >= 1)
    return [Run.of(result.without_value()) for result in results or [Tensor(None)] * len(body.output_names)]
