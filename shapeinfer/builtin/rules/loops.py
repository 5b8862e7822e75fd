"""TensorIterator: a loop over a nested network."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.builtin.dialect import ie
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, quote
from shapeinfer.formats.ir import IteratorParams
from shapeinfer.ops import join_port, slice_port

_EXAMPLE = example(
    [2, 10, 4],
    [2, 8],
    body={
        "inputs": ["step", "state"],
        "layers": [
            {"name": "row", "type": "Flatten", "params": {"axis": 1}, "inputs": ["step"]},
            {"name": "cell", "type": "GRUCell", "params": {"hidden_size": 8}, "inputs": ["row", "state"]},
            {"name": "out", "type": "Reshape", "params": {"dim": [0, 1, 8]}, "inputs": ["cell"]},
        ],
    },
    input_map=[{"input": 0, "to": "step", "axis": 1}, {"input": 1, "to": "state"}],
    output_map=[{"from": "out", "axis": 1}, {"from": "cell"}],
    back_edges=[{"from": "cell", "to": "state"}],
)


# Not quick, since the body may hold any plugin's rules.
@ie.rule("TensorIterator", kind="control", quick=False, example=_EXAMPLE)
def tensor_iterator(ctx: Context, params: IteratorParams, *inputs: Tensor | None) -> list[Tensor]:
    """Run a nested network once for each part of its iterated inputs."""
    fed, iterations = _body_inputs(ctx, params, inputs)
    # Every iteration has the same shapes, since a back edge must keep its input's. So one pass is enough.
    results = params.body.run(ctx, [fed[name] for name in params.body.input_names])
    assert results is not None
    named = dict(zip(params.body.output_names, results, strict=True))
    for edge in params.back_edges:
        first, later = fed[edge.to].shape, named[edge.tensor].shape
        if first is None or later is None:
            ctx.incomplete()
        else:
            ctx.merge_shapes(first, later, f"the back edge from {quote(edge.tensor)} must keep its input's shape")
    return [
        named[port.tensor] if port.axis is None else join_port(named[port.tensor], port.axis, iterations)
        for port in params.output_map
    ]


def _body_inputs(
    ctx: Context, params: IteratorParams, inputs: Sequence[Tensor | None]
) -> tuple[dict[str, Tensor], Dim]:
    changing = {edge.to for edge in params.back_edges}
    fed: dict[str, Tensor] = {}
    iterations: Dim | None = None
    for port in params.input_map:
        x = inputs[port.input] if port.input < len(inputs) else None
        if x is None:
            message = f"input {port.input} feeds the body's {quote(port.to)}, but it isn't given"
            raise InvalidInputsError(message, field="inputs")
        if port.axis is not None:
            x, count = slice_port(
                ctx, x, port.axis, start=port.start, end=port.end, stride=port.stride, part_size=port.part_size
            )
            reason = "the iterated inputs must give the same number of iterations"
            iterations = count if iterations is None else ctx.merge(iterations, count, reason)
        fed[port.to] = x.without_value() if port.to in changing else x
    return fed, 1 if iterations is None else iterations
