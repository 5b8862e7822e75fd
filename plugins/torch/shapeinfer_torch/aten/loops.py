"""`torch.while_loop`, `scan` and `map`."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, Truth
from shapeinfer.formats import Body
from shapeinfer.params import Count, Size, invalid_param
from shapeinfer_torch.dialects import aten

_TEST = {"inputs": ["go", "x"], "layers": [], "outputs": ["go"]}
_STEP = {"inputs": ["go", "x"], "layers": [], "outputs": ["go", "x"]}
_SAME = {"inputs": ["x"], "layers": [], "outputs": ["x"]}


class WhileLoopParams(Params):
    cond_graph: Body
    body_graph: Body


@aten.rule(
    "while_loop",
    kind="control",
    quick=False,
    example=example(typed("bool"), [2, 3], cond_graph=_TEST, body_graph=_STEP),
)
def while_loop(ctx: Context, params: WhileLoopParams, *inputs: Tensor) -> list[Tensor]:
    """Run a graph on its own outputs while another gives true. Inputs beyond those outputs stay as they are."""
    if len(params.cond_graph.output_names) != 1:
        raise invalid_param("cond_graph", "a graph with one output", len(params.cond_graph.output_names))
    count = len(params.body_graph.output_names)
    initial, additional = inputs[:count], inputs[count:]
    if len(initial) < count or None in inputs:
        raise invalid_param("body_graph", "a graph with an input for each of its outputs", count)

    def goes_on(carried: Sequence[Tensor]) -> Truth | None:
        (flag,) = params.cond_graph.run(ctx, [*carried, *additional])
        return ops.truth_of(ctx, flag)

    def turn(number: Dim, carried: Sequence[Tensor]) -> ops.Turn:
        following = params.body_graph.run(ctx, [*carried, *additional])
        return ops.Turn(following, proceed=goes_on(following))

    return list(ops.iterate(ctx, turn, initial, None, goes_on(initial)).carried)


class ScanParams(Params):
    body_graph: Body
    num_carried: Size = 0
    num_scanned: Count = 1


@aten.rule("scan", kind="control", quick=False, aliases=["map_impl"], example=example([5, 3], body_graph=_SAME))
def scan(ctx: Context, params: ScanParams, *inputs: Tensor) -> list[Tensor]:
    """Run a graph on each slice along axis 0. The inputs are the carried ones, the scanned ones, and any others."""
    carried, end = params.num_carried, params.num_carried + params.num_scanned
    stacked = len(params.body_graph.output_names) - carried
    if len(inputs) < end or None in inputs:
        raise invalid_param("num_scanned", "at most the number of inputs after the carried ones", params.num_scanned)
    if stacked < 0:
        raise invalid_param("body_graph", "a graph with an output for each carried input", carried + stacked)

    def body(tensors: Sequence[Tensor]) -> Sequence[Tensor]:
        return params.body_graph.run(ctx, [*tensors, *inputs[end:]])

    return ops.scan(ctx, body, inputs[:carried], inputs[carried:end], [0] * params.num_scanned, [0] * stacked)
