"""Tensors made from sizes and values alone."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Dtype
from shapeinfer_openvino.dialect import openvino
from shapeinfer_openvino.rules.attributes import Indexed, IndexType

# `Model.reshape` counts a range's steps in float64, and the CPU plugin in float32 where the sizes are dynamic.
_RANGE_PRECISIONS = ("float64", "float32")


class Typed(Params):
    output_type: Dtype


class Sampling(Params):
    convert_type: IndexType

    ignored = ("global_seed", "log_probs", "op_seed", "with_replacement")


@openvino.rule("ShapeOf", since=1, kind="shape", example=example([2, 3, 8], output_type="i64"))
def shape_of(ctx: Context, params: Indexed, x: Tensor) -> Tensor:
    """A vector whose value is the input's shape."""
    return ops.shape_of(ctx, x, params.output_type)


@openvino.rule(
    "Range", since=4, kind="generate", example=example(constant(2), constant(23), constant(3), output_type="i32")
)
def range_(ctx: Context, params: Typed, start: Tensor, stop: Tensor, step: Tensor) -> Tensor:
    """The numbers from a start up to a stop; for an integer type, all three are made whole first."""
    if dtypes.is_integer(params.output_type):
        start, stop, step = _whole(ctx, start), _whole(ctx, stop), _whole(ctx, step)
    return ops.arange(ctx, start, stop, step, params.output_type, precisions=_RANGE_PRECISIONS)


def _whole(ctx: Context, bound: Tensor) -> Tensor:
    # A bound without a value stays the same tensor, so that the walk can tell where it comes from.
    return bound if bound.value is None else ops.cast(ctx, bound, "int64")


@openvino.rule("Range", since=1, kind="generate", example=example(constant(2), constant(23), constant(3)))
def range_1(ctx: Context, params: Params, start: Tensor, stop: Tensor, step: Tensor) -> Tensor:
    """The numbers from a start up to a stop."""
    return ops.arange(ctx, start, stop, step, ops.same_dtype(start, stop, step), precisions=_RANGE_PRECISIONS)


@openvino.rule(
    "Eye",
    since=9,
    kind="generate",
    example=example(constant(3), constant(4), constant(0), constant([2, 5]), output_type="f32"),
)
def eye(
    ctx: Context, params: Typed, rows: Tensor, columns: Tensor, diagonal: Tensor, batch_shape: Tensor | None = None
) -> Tensor:
    """Matrices with ones on a diagonal."""
    ctx.one_element(diagonal, "the diagonal's index")
    ctx.require_rank(batch_shape, 1, what="the batch shape")
    height = ctx.size(rows, "the number of rows")
    width = ctx.size(columns, "the number of columns")
    batch = () if batch_shape is None else ctx.sizes(batch_shape, "the batch shape")
    return ops.eye(ctx, height, width, params.output_type, batch=batch)


@openvino.rule(
    "RandomUniform",
    since=8,
    kind="generate",
    example=example(constant([2, 5]), constant(0.0), constant(1.0), output_type="f32"),
    ignored=["alignment", "global_seed", "op_seed"],
)
def random_uniform(ctx: Context, params: Typed, shape: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Random numbers between two bounds."""
    ctx.one_element(low, "the lower bound")
    ctx.one_element(high, "the upper bound")
    return ops.fill(ctx, shape, None, params.output_type)


@openvino.rule(
    "Multinomial",
    since=13,
    kind="generate",
    example=example([2, 10], constant(4), convert_type="i32", with_replacement=True),
)
def multinomial(ctx: Context, params: Sampling, probabilities: Tensor, num_samples: Tensor) -> Tensor:
    """Draw classes by their probabilities."""
    return ops.multinomial(ctx, probabilities, ctx.size(num_samples, "the number of samples"), params.convert_type)
