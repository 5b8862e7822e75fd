"""TensorIterator: a loop over a nested network."""

from __future__ import annotations

from shapeinfer.builtin.dialect import ie
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import quote
from shapeinfer.formats.ir import IteratorParams
from shapeinfer.ops import join_port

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
    fed, parts = params.feed(ctx, inputs)
    iterations = 1 if parts is None else parts
    for edge in params.back_edges:
        fed[edge.to] = fed[edge.to].without_value()
    # Every iteration has the same shapes, since a back edge must keep its input's. So one pass is enough.
    with ctx.repeated(iterations):
        results = params.body.run(ctx, [fed[name] for name in params.body.input_names])
    named = dict(zip(params.body.output_names, results, strict=True))
    for edge in params.back_edges:
        first, later = fed[edge.to].shape, named[edge.tensor].shape
        if first is not None and later is not None:
            ctx.merge_shapes(first, later, f"the back edge from {quote(edge.tensor)} must keep its input's shape")
    return [
        named[port.tensor] if port.axis is None else join_port(named[port.tensor], port.axis, iterations)
        for port in params.output_map
    ]
