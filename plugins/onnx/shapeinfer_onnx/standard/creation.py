"""Operators that make a tensor from sizes or random numbers."""

from pydantic import Field

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.params import Count, Int, Sizes
from shapeinfer_onnx.attribute_types import TensorAttribute
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType, OptionalElementType


class FillParams(Params):
    value: TensorAttribute | None = None


@onnx.rule("ConstantOfShape", since=9, kind="generate", example=example(constant([2, 3]), value=1))
def constant_of_shape(ctx: Context, params: FillParams, shape: Tensor) -> Tensor:
    """A tensor of the given shape that holds one value throughout: by default a float32 0."""
    filler = params.value or Tensor((), "float32", (0.0,))
    return ops.fill(ctx, shape, filler, filler.dtype)


@onnx.rule(
    "Range", since=11, kind="generate", example=example(constant(0), constant(10), constant(3)), ignored=["stash_type"]
)
def arange(ctx: Context, params: Params, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """The numbers from `start` up to `limit`, in steps of `delta`."""
    return ops.arange(ctx, start, limit, delta, ops.first_dtype(start, limit, delta))


class ShapeParams(Params):
    start: Int = 0
    end: Int | None = Field(None, description="by default the rank")


@onnx.rule("Shape", since=1, kind="shape", example=example([2, 3, 4]))
def shape_of(ctx: Context, params: ShapeParams, data: Tensor) -> Tensor:
    """The input's sizes, from axis `start` up to `end`."""
    if data.shape is not None:
        return ops.shape_of(ctx, data.with_shape(data.shape[params.start : params.end]))
    return ops.slice_axes(ctx, ops.shape_of(ctx, data), {0: ops.Cut(params.start, params.end)})


@onnx.rule("Size", since=1, kind="shape", example=example([2, 3, 4]))
def size_of(ctx: Context, params: Params, data: Tensor) -> Tensor:
    """The number of the input's elements."""
    return ops.size_of(ctx, data)


class LikeParams(Params):
    dtype: OptionalElementType = None


@onnx.rule("EyeLike", since=9, kind="generate", example=example([3, 4]), ignored=["k"])
def eye_like(ctx: Context, params: LikeParams, x: Tensor) -> Tensor:
    """A matrix of the input's shape, with ones on a diagonal."""
    rows, columns = ctx.dims(x, 2)
    return ops.eye(ctx, rows, columns, params.dtype or x.dtype)


class RandomParams(Params):
    shape: Sizes
    dtype: ElementType = "float32"


_NORMAL = ("mean", "scale", "seed")
_UNIFORM = ("low", "high", "seed")


@onnx.rule("RandomNormal", since=1, kind="generate", example=example(shape=[2, 3]), ignored=_NORMAL)
def random_normal(ctx: Context, params: RandomParams) -> Tensor:
    """Normally distributed numbers."""
    return ops.fill(ctx, params.shape, None, params.dtype)


@onnx.rule("RandomNormalLike", since=1, kind="generate", example=example([2, 3]), ignored=_NORMAL)
def random_like(ctx: Context, params: LikeParams, x: Tensor) -> Tensor:
    """Normally distributed numbers, in the input's shape."""
    return x.with_dtype(params.dtype or x.dtype)


onnx.variant(
    random_normal,
    "RandomUniform",
    since=1,
    summary="Uniformly distributed numbers.",
    params=RandomParams,
    ignored=_UNIFORM,
)
onnx.variant(
    random_like,
    "RandomUniformLike",
    since=1,
    summary="Uniform random numbers, in the input's shape.",
    params=LikeParams,
    ignored=_UNIFORM,
)
onnx.variant(
    random_like,
    "Bernoulli",
    since=15,
    summary="A random 0 or 1 for each probability.",
    params=LikeParams,
    ignored=["seed"],
)


class MultinomialParams(Params):
    ignored = ("seed",)

    sample_size: Count = 1
    dtype: ElementType = "int32"


@onnx.rule("Multinomial", since=7, kind="generate", example=example([2, 10], sample_size=3))
def multinomial(ctx: Context, params: MultinomialParams, x: Tensor) -> Tensor:
    """Draw classes from each row of log-probabilities."""
    return ops.multinomial(ctx, x, params.sample_size, params.dtype)
