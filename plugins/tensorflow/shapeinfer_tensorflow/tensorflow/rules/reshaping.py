"""Operations that keep the elements in their order, and those that tell a shape."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Ints
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, PartialShape, int32


@tensorflow.rule("Reshape", kind="rearrange", example=example([2, 3, 4], int32([-1, 4])))
def reshape(ctx: Context, params: Attributes, tensor: Tensor, shape: Tensor) -> Tensor:
    """The same elements in another shape. One size may be -1, and takes what is left."""
    ctx.require_rank(shape, 0, 1, what="the shape")
    target = ctx.entries(shape, "the shape")
    if target is not None and tensor.shape is not None and 0 in target and target.count(-1) == 1:
        # Beside a 0, the -1 takes the quotient of the other sizes, even where that leaves something over.
        given = ctx.product(ctx.maximum(size, 1) for size in target if size is not None)
        rest = None if None in target else ctx.product(ctx.maximum(size, 1) for size in tensor.shape) // given
        target = tuple(rest if size == -1 else size for size in target)
    return ops.reshape(ctx, tensor, target, zero_copies=False, skip_zeros=True)


class SqueezeParams(Attributes):
    squeeze_dims: Ints = ()

    slips = {"axis": "squeeze_dims"}


@tensorflow.rule("Squeeze", kind="rearrange", example=example([2, 1, 3], squeeze_dims=[1]))
def squeeze(ctx: Context, params: SqueezeParams, x: Tensor) -> Tensor:
    """Remove the listed axes of size 1, or all of them."""
    return ops.squeeze(ctx, x, params.squeeze_dims, empty_axes="all")


@tensorflow.rule("ExpandDims", kind="rearrange", example=example([2, 3], int32(1)))
def expand_dims(ctx: Context, params: Attributes, x: Tensor, dim: Tensor) -> Tensor:
    """Insert an axis of size 1."""
    ctx.one_element(dim, "the axis")
    return ops.unsqueeze(ctx, x, dim if dim.shape is not None else dim.with_shape(()))


class EnsureShapeParams(Attributes):
    shape: PartialShape = None


@tensorflow.rule("EnsureShape", kind="identity", example=example([2, 3], shape=[-1, 3]))
def ensure_shape(ctx: Context, params: EnsureShapeParams, x: Tensor) -> Tensor:
    """The input, which must fit a shape in which -1 is any size."""
    if params.shape is None:
        return x
    sizes = list(ctx.dims(x, len(params.shape)))
    for axis, wanted in enumerate(params.shape):
        if wanted != -1:
            sizes[axis] = ctx.merge(wanted, sizes[axis], f"axis {axis} must have the size {wanted}")
    return x if tuple(sizes) == x.shape else ops.view(x, sizes)


class ShapeParams(Attributes):
    out_type: Dtype = "int32"


@tensorflow.rule("Shape", kind="shape", example=example([2, 3]))
def shape_of(ctx: Context, params: ShapeParams, x: Tensor) -> Tensor:
    """A vector of the input's sizes."""
    return ops.shape_of(ctx, x, params.out_type)


@tensorflow.rule("ShapeN", kind="shape", example=example([2, 3], [4]))
def shape_n(ctx: Context, params: ShapeParams, first: Tensor, *others: Tensor) -> list[Tensor]:
    """The shape of each input."""
    return [ops.shape_of(ctx, x, params.out_type) for x in (first, *others)]


@tensorflow.rule("Size", kind="shape", example=example([2, 3]))
def size_of(ctx: Context, params: ShapeParams, x: Tensor) -> Tensor:
    """The number of the input's elements."""
    return ops.size_of(ctx, x, params.out_type)


@tensorflow.rule("Rank", kind="shape", example=example([2, 3]))
def rank_of(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """The number of the input's axes."""
    return Tensor((), "int32", None if x.rank is None else (x.rank,))
