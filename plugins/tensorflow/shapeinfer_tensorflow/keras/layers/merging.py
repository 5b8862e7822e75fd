"""Layers that make one tensor of a list."""

from __future__ import annotations

from shapeinfer import Context, InvalidInputsError, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Flag, Int, Ints, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.layers.base import LayerParams, autocast
from shapeinfer_tensorflow.keras.promotion import floating, promoted


def _with_rank(ctx: Context, x: Tensor, rank: int) -> Tensor:
    """Unlike in NumPy, the axes that a tensor lacks come after its batch."""
    dims = ctx.dims(x)
    if len(dims) == rank:
        return x
    batch, *sample = ctx.dims(x, min_rank=1)
    return x.with_shape((batch, *[1] * (rank - len(dims)), *sample))


@keras.rule("Add", kind="elementwise", example=example([2, 5, 8], [2, 8]))
def merge(ctx: Context, params: LayerParams, inputs: Tensor, *more: Tensor) -> Tensor:
    """Combine the elements of tensors. Those of a lower rank get axes after the batch, and then all broadcast."""
    operands = [autocast(params, x) for x in (inputs, *more)]
    dtype = promoted(*operands)
    if any(x.shape is None for x in operands):
        return Tensor(None, dtype)
    rank = max(len(ctx.dims(x)) for x in operands)
    operands = [_with_rank(ctx, x, rank) for x in operands]
    if rank and params.build_config is None:  # only building compares the batches
        batch = ctx.dims(operands[0])[0]
        for x in operands[1:]:
            batch = ctx.merge(batch, ctx.dims(x)[0], "the inputs must have one batch size")
        operands = [x.with_size(0, batch) for x in operands]
    return ops.elementwise(ctx, None, *operands).with_dtype(dtype)


for _name in ("Multiply", "Maximum", "Minimum"):
    keras.variant(merge, _name)
keras.variant(merge, "Subtract", inputs=["inputs", "subtrahend"])


@keras.rule("Average", kind="elementwise", example=merge.example)
def average(ctx: Context, params: LayerParams, inputs: Tensor, *more: Tensor) -> Tensor:
    """The mean of tensors, which broadcast as for Add."""
    total = merge(ctx, params, inputs, *more)
    return total.with_dtype("float64" if total.dtype == "int32" else floating(total.dtype))


class ConcatenateParams(LayerParams):
    axis: Int = -1


@keras.rule("Concatenate", kind="rearrange", example=example([2, 5, 8], [2, 5, 4]))
def concatenate(ctx: Context, params: ConcatenateParams, inputs: Tensor, *more: Tensor) -> Tensor:
    """Join tensors along an axis."""
    operands = [autocast(params, x) for x in (inputs, *more)]
    if not more and params.axis >= 0:
        return operands[0]  # TensorFlow doesn't look at the axis then
    dtype = promoted(*operands)
    return ops.concat(ctx, [x.with_dtype(dtype) for x in operands], params.axis)


class DotParams(LayerParams):
    axes: Ints
    normalize: Flag = False


@keras.rule("Dot", kind="product", example=example([2, 5, 8], [2, 7, 8], axes=2))
def dot(ctx: Context, params: DotParams, inputs: Tensor, other: Tensor) -> Tensor:
    """For each sample, sum the products of two tensors over one axis of each."""
    if len(params.axes) not in (1, 2):
        raise invalid_param("axes", "a number or a pair", list(params.axes))
    operands = [autocast(params, x) for x in (inputs, other)]
    axes = []
    for x, axis in zip(operands, (params.axes[0], params.axes[-1]), strict=True):
        rank = len(ctx.dims(x, min_rank=2))
        axes.append(axis % rank if axis < 0 and len(params.axes) == 1 else shapes.normalize_axis(axis, rank))
    if 0 in axes:
        raise InvalidInputsError("the products can't be summed over the batch", found=list(params.axes))
    product = ops.contraction(ctx, operands[0], operands[1], axes[:1], axes[1:], batch_a=[0], batch_b=[0])
    dims = ctx.dims(product)
    return Tensor(dims if len(dims) > 1 else (*dims, 1), promoted(*operands))
