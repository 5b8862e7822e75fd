"""Tensors made from sizes and values alone."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.params import Dtype
from shapeinfer_openvino.rules.declaring import (
    Axis,
    Indexed,
    IndexType,
    check_rank,
    const,
    match,
    op,
    same_dtype,
    size_of,
    typed,
)


class Typed(Params):
    output_type: Dtype

    ignored = ("alignment", "global_seed", "op_seed")


class Sampling(Params):
    convert_type: IndexType

    ignored = ("global_seed", "log_probs", "op_seed", "with_replacement")


@op("ShapeOf", 1, "shape", [2, 3, 8], given={"output_type": "i64"})
def shape_of(ctx: Context, params: Indexed, x: Tensor) -> Tensor:
    """A vector whose value is the input's shape."""
    return ops.shape_of(ctx, x, params.output_type)


@op("Range", 4, "generate", const(2), const(23), const(3), given={"output_type": "i32"})
def range_(ctx: Context, params: Typed, start: Tensor, stop: Tensor, step: Tensor) -> Tensor:
    """The numbers from a start up to a stop; for an integer type, all three are made whole first."""
    bounds = [start, stop, step]
    if dtypes.is_integer(params.output_type):
        bounds = [bound if bound.value is None else ops.cast(ctx, bound, "int64") for bound in bounds]
    return ops.arange(ctx, bounds[0], bounds[1], bounds[2], params.output_type)


@op("Range", 1, "generate", const(2), const(23), const(3))
def range_1(ctx: Context, params: Params, start: Tensor, stop: Tensor, step: Tensor) -> Tensor:
    """The numbers from a start up to a stop."""
    return ops.arange(ctx, start, stop, step, same_dtype(start, stop, step))


@op("OneHot", 1, "generate", typed("int64", 2, 5), const(10), const(1.0), const(0.0), given={"axis": -1})
def one_hot(ctx: Context, params: Axis, indices: Tensor, depth: Tensor, on_value: Tensor, off_value: Tensor) -> Tensor:
    """A new axis that marks each index."""
    match(ctx, on_value=(on_value, ""), off_value=(off_value, ""))
    return ops.one_hot(ctx, indices, size_of(ctx, depth, "the depth"), params.axis, same_dtype(on_value, off_value))


@op("Eye", 9, "generate", const(3), const(4), const(0), const([2, 5]), given={"output_type": "f32"})
def eye(
    ctx: Context, params: Typed, rows: Tensor, columns: Tensor, diagonal: Tensor, batch_shape: Tensor | None = None
) -> Tensor:
    """Matrices with ones on a diagonal."""
    ctx.one_element(diagonal, "the diagonal's index")
    check_rank(batch_shape, 1, 1, "the batch shape")
    matrix = size_of(ctx, rows, "the number of rows"), size_of(ctx, columns, "the number of columns")
    batch = () if batch_shape is None else ctx.sizes(batch_shape, "the batch shape")
    return Tensor(None if batch is None else (*batch, *matrix), params.output_type)


@op("RandomUniform", 8, "generate", const([2, 5]), const(0.0), const(1.0), given={"output_type": "f32"})
def random_uniform(ctx: Context, params: Typed, shape: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Random numbers between two bounds."""
    check_rank(shape, 1, 1, "the shape")
    ctx.one_element(low, "the lower bound")
    ctx.one_element(high, "the upper bound")
    return Tensor(ctx.sizes(shape, "the shape"), params.output_type)


@op("Multinomial", 13, "generate", [2, 10], const(4), given={"convert_type": "i32", "with_replacement": True})
def multinomial(ctx: Context, params: Sampling, probabilities: Tensor, num_samples: Tensor) -> Tensor:
    """Draw classes by their probabilities."""
    batch, _ = ctx.dims(probabilities, 2, what="the probabilities")
    return Tensor((batch, size_of(ctx, num_samples, "the number of samples")), params.convert_type)
