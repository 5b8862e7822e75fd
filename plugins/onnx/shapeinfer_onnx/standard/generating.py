"""Operators that make a tensor from attributes, sizes or random numbers."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.params import Count, Int, Ints, Sizes, split_list
from shapeinfer_onnx.declare import (
    ElementType,
    OptionalElementType,
    TensorAttribute,
    constant,
    example,
    ignoring,
    operator,
)
from shapeinfer_onnx.standard.common import expect_vector, first_dtype, variant


class ConstantParams(Params):
    value: TensorAttribute | None = None
    sparse_value: TensorAttribute | None = None
    value_float: float | None = None
    value_floats: Annotated[tuple[float, ...], BeforeValidator(split_list)] | None = None
    value_int: Int | None = None
    value_ints: Ints | None = None
    value_string: str | bytes | None = None
    value_strings: tuple[str | bytes, ...] | None = None

    @model_validator(mode="after")
    def _one_value(self) -> Self:
        if len(self.model_fields_set) != 1:
            found = " and ".join(sorted(self.model_fields_set)) or "none"
            raise ValueError(f"expected one attribute that holds the value, such as 'value'; found {found}")
        return self


@operator("Constant", 1, "generate", example(value={"shape": [2], "dtype": "int64", "value": [1, -1]}))
def constant_tensor(ctx: Context, params: ConstantParams) -> Tensor:
    """The tensor that one of the attributes holds."""
    if (tensor := params.value or params.sparse_value) is not None:
        return tensor
    if params.value_int is not None:
        return Tensor((), "int64", (params.value_int,))
    if params.value_ints is not None:
        return Tensor((len(params.value_ints),), "int64", params.value_ints)
    if params.value_float is not None:
        return ops.cast(ctx, Tensor((), "float64", (params.value_float,)), "float32")
    if params.value_floats is not None:
        return ops.cast(ctx, Tensor((len(params.value_floats),), "float64", params.value_floats), "float32")
    return Tensor(() if params.value_strings is None else (len(params.value_strings),), "string")


class FillParams(Params):
    value: TensorAttribute | None = None


@operator("ConstantOfShape", 9, "generate", example(constant([2, 3]), value=1))
def constant_of_shape(ctx: Context, params: FillParams, shape: Tensor) -> Tensor:
    """A tensor of the given shape that holds one value throughout: by default a float32 0."""
    filler = params.value or Tensor((), "float32", (0.0,))
    ctx.one_element(filler, "the value")
    expect_vector(ctx, shape, "the shape")
    return ops.fill(ctx, ctx.sizes(shape, "the shape"), (filler.value or (None,))[0], filler.dtype)


@operator("Range", 11, "generate", example(constant(0), constant(10), constant(3)), params=ignoring("stash_type"))
def arange(ctx: Context, params: Params, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """The numbers from `start` up to `limit`, in steps of `delta`."""
    return ops.arange(ctx, start, limit, delta, first_dtype(start, limit, delta))


class ShapeParams(Params):
    start: Int = 0
    end: Int | None = None


@operator("Shape", 1, "shape", example([2, 3, 4]))
def shape_of(ctx: Context, params: ShapeParams, data: Tensor) -> Tensor:
    """The input's sizes, from axis `start` up to `end`."""
    if data.shape is not None:
        return ops.shape_of(ctx, data.with_shape(data.shape[params.start : params.end]))
    return ops.slice_axes(ctx, ops.shape_of(ctx, data), {0: ops.Cut(params.start, params.end)})


@operator("Size", 1, "shape", example([2, 3, 4]))
def size_of(ctx: Context, params: Params, data: Tensor) -> Tensor:
    """The number of the input's elements."""
    return Tensor((), "int64", (ctx.fresh("unknown_rank") if data.shape is None else ctx.product(data.shape),))


class LikeParams(Params):
    dtype: OptionalElementType = None


@operator("EyeLike", 9, "generate", example([3, 4]), params=ignoring("k", base=LikeParams))
def eye_like(ctx: Context, params: LikeParams, x: Tensor) -> Tensor:
    """A matrix of the input's shape, with ones on a diagonal."""
    return Tensor(ctx.dims(x, 2), params.dtype or x.dtype)


class RandomParams(Params):
    shape: Sizes
    dtype: ElementType = "float32"


_NORMAL, _UNIFORM = ("mean", "scale", "seed"), ("low", "high", "seed")


@operator("RandomNormal", 1, "generate", example(shape=[2, 3]), params=ignoring(*_NORMAL, base=RandomParams))
def random_normal(ctx: Context, params: RandomParams) -> Tensor:
    """Normally distributed numbers."""
    return Tensor(params.shape, params.dtype)


@operator("RandomNormalLike", 1, "generate", example([2, 3]), params=ignoring(*_NORMAL, base=LikeParams))
def random_like(ctx: Context, params: LikeParams, x: Tensor) -> Tensor:
    """Normally distributed numbers, in the input's shape."""
    return x.with_dtype(params.dtype or x.dtype)


OTHER_DISTRIBUTIONS = [
    variant(base, since, name=name, summary=summary, params=ignoring(*ignored, base=params))
    for base, since, name, summary, ignored, params in (
        (random_normal, 1, "RandomUniform", "Uniformly distributed numbers.", _UNIFORM, RandomParams),
        (random_like, 1, "RandomUniformLike", "Uniform random numbers, in the input's shape.", _UNIFORM, LikeParams),
        (random_like, 15, "Bernoulli", "A random 0 or 1 for each probability.", ("seed",), LikeParams),
    )
]


class MultinomialParams(Params):
    ignored = ("seed",)

    sample_size: Count = 1
    dtype: ElementType = "int32"


@operator("Multinomial", 7, "generate", example([2, 10], sample_size=3))
def multinomial(ctx: Context, params: MultinomialParams, x: Tensor) -> Tensor:
    """Draw classes from each row of log-probabilities."""
    return Tensor((ctx.dims(x, 2)[0], params.sample_size), params.dtype)
