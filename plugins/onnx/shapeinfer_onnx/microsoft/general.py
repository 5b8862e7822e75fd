"""Operators for which the standard has, or once had, no counterpart, and that converters write."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.params import Count, Flag, Int
from shapeinfer_onnx.declare import constant, example, ignoring, typed
from shapeinfer_onnx.microsoft.declare import contrib, require_rank
from shapeinfer_onnx.standard import resizing
from shapeinfer_onnx.standard.common import expect_shape, is_empty


class HashParams(Params):
    positive: Flag = True
    ignored = ("seed",)


class UnfoldParams(Params):
    size: Count
    step: Count = 1
    dim: Int = -1


grid_sample = contrib(
    "GridSample",
    "resize",
    example([1, 3, 8, 8], [1, 4, 5, 2]),
    summary="The standard's GridSample, for opsets before 16.",
    params=resizing.grid_sample.params,
)(resizing.grid_sample.function)


@contrib("Inverse", "product", example([5, 3, 3]))
def inverse(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """The inverse of each square matrix."""
    if X.shape is not None:
        rows, columns = ctx.dims(X, min_rank=2)[-2:]
        ctx.merge(rows, columns, "the matrices must be square")
    return X.without_value()


@contrib("ExpandDims", "rearrange", example([2, 3], constant(-1, "int32")))
def expand_dims(ctx: Context, params: Params, X: Tensor, axis: Tensor) -> Tensor:
    """Insert an axis of size 1."""
    ctx.one_element(axis, "the axis")
    return ops.unsqueeze(ctx, X, ctx.ints(axis, "the axis"))


@contrib("Range", "generate", example(constant(0), constant(10)))
def arange(ctx: Context, params: Params, start: Tensor, limit: Tensor, delta: Tensor | None = None) -> Tensor:
    """The standard's Range, with a step of 1 by default."""
    return ops.arange(ctx, start, limit, delta or Tensor((), start.dtype, (1,)))


@contrib("Unique", "sparse", example([10]), outputs=3)
def unique(ctx: Context, params: Params, x: Tensor) -> list[Tensor]:
    """A vector's distinct elements, the place of each element among them, and their counts."""
    (length,) = ctx.dims(x, 1)
    count = ctx.fresh("data", ctx.minimum(length, 1), length)
    return [x.with_shape((count,)), Tensor((length,), "int64"), Tensor((count,), "int64")]


@contrib("UnfoldTensor", "window", example([2, 10], size=4, step=2))
def unfold(ctx: Context, params: UnfoldParams, input: Tensor) -> Tensor:
    """The windows along an axis, with their elements on a new last axis."""
    if input.shape is None:
        return input.with_shape(None)
    shape = list(input.shape)
    axis = shapes.normalize_axis(params.dim, len(shape), "dim")
    shape[axis] = shapes.window_count(ctx, shape[axis], params.size, params.step)
    return input.with_shape((*shape, params.size))


@contrib(
    "CropAndResize",
    "resize",
    example([1, 3, 8, 8], [5, 4], typed("int32", 5), constant([2, 2], "int32")),
    params=ignoring("extrapolation_value", "mode"),
)
def crop_and_resize(
    ctx: Context, params: Params, X: Tensor, rois: Tensor, batch_indices: Tensor, crop_size: Tensor
) -> Tensor:
    """Cut boxes out of images, and resize them to one size."""
    boxes, _ = expect_shape(ctx, rois, (ctx.dims(batch_indices, 1, what="batch_indices")[0], 4), "the boxes")
    sizes = ctx.sizes(crop_size if crop_size.shape else Tensor((2,)), "crop_size") or ()
    expect_shape(ctx, crop_size, (2,), "crop_size")
    return X.with_shape((boxes, ctx.dims(X, 4)[1], *(sizes or [ctx.fresh(ctx.cause(crop_size)) for _ in range(2)])))


@contrib("MurmurHash3", "elementwise", example(typed("string", 5)))
def murmur_hash(ctx: Context, params: HashParams, X: Tensor) -> Tensor:
    """A 32-bit hash of each element."""
    return X.with_dtype("uint32" if params.positive else "int32")


@contrib(
    "Tokenizer",
    "other",
    example(typed("string", 5), mark=0, mincharnum=1, pad_value="#", separators=[" "]),
    params=ignoring("mark", "mincharnum", "pad_value", "separators", "tokenexp"),
)
def tokenizer(ctx: Context, params: Params, X: Tensor) -> Tensor:
    """Split each string into tokens, padded along a new last axis to the most that one has."""
    require_rank(X, (1, 2), "the input")
    empty = None if X.shape is None else ctx.decide(is_empty(X.shape))
    if X.shape is None or empty is not False:
        # onnxruntime adds no axis to an empty input.
        return Tensor(X.shape if empty else None, "string")
    return Tensor((*X.shape, ctx.fresh("data")), "string")
