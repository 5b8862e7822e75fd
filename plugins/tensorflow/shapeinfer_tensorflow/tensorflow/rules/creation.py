"""Tensors made from sizes and values alone."""

from __future__ import annotations

from shapeinfer import Context, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars

_SHAPE = int32([2, 3])
_SEED = typed("int32", 2)
_KEY_AND_COUNTER = (typed("uint64", 1), typed("uint64", 2), int32(1))


@tensorflow.rule("Fill", kind="generate", example=example(_SHAPE, []))
def fill(ctx: Context, params: Attributes, dims: Tensor, value: Tensor) -> Tensor:
    """A tensor of a shape that holds one element throughout."""
    ctx.require_rank(dims, 0, 1, what="the shape")
    ctx.require_rank(value, 0, 1, what="the value")
    return ops.fill(ctx, ctx.sizes(dims, "the shape"), value, value.dtype)


@tensorflow.rule("ZerosLike", kind="generate", example=example([2, 3]))
def zeros_like(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """Zeros of the input's shape."""
    return ops.fill(ctx, x.shape, None if x.dtype == "string" else 0, x.dtype)


@tensorflow.rule("OnesLike", kind="generate", example=example([2, 3]))
def ones_like(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """Ones of the input's shape."""
    return ops.fill(ctx, x.shape, 1, x.dtype)


@tensorflow.rule("Range", kind="generate", example=example(int32(0), int32(10), int32(3)))
def range_(ctx: Context, params: Attributes, start: Tensor, limit: Tensor, delta: Tensor) -> Tensor:
    """The numbers from `start` up to `limit`, which can't lie behind it."""
    precisions = (start.dtype, "float64") if start.dtype and dtypes.is_float(start.dtype) else ("float64",)
    numbers = ops.arange(ctx, start, limit, delta, start.dtype, precisions=precisions)
    step = ops.first_element(delta)
    if isinstance(step, int | float):
        low, high = (start, limit) if step > 0 else (limit, start)
        if (is_ahead := ops.truth_of(ctx, ops.elementwise(ctx, "less_equal", low, high))) is not None:
            ctx.require(is_ahead, "the limit can't lie behind the start")
    return numbers


@tensorflow.rule("LinSpace", kind="generate", example=example(constant(0.0), constant(1.0), int32(5)))
def linspace(ctx: Context, params: Attributes, start: Tensor, stop: Tensor, num: Tensor) -> Tensor:
    """`num` numbers, evenly spaced."""
    require_scalars(ctx, start=start, stop=stop, num=num)
    return start.with_shape([ctx.size(num, "num", min=1)])


class DtypeParams(Attributes):
    dtype: Dtype = "float32"


@tensorflow.rule("RandomUniform", kind="generate", example=example(_SHAPE, dtype="float32"))
def random_uniform(ctx: Context, params: DtypeParams, shape: Tensor, *settings: Tensor) -> Tensor:
    """A tensor of a shape, whose elements aren't known. Further inputs, such as a seed, are not looked at."""
    return ops.fill(ctx, shape, None, params.dtype)


def seeded_shape(ctx: Context, params: DtypeParams, shape: Tensor, seed: Tensor) -> Tensor:
    """Random numbers of a shape, which follow from a seed of two numbers."""
    ctx.require_shape(seed, (2,), "the seed")
    return random_uniform(ctx, params, shape)


for _name in ("Empty", "RandomStandardNormal", "TruncatedNormal"):
    tensorflow.variant(random_uniform, _name)
for _name in ("StatelessRandomNormal", "StatelessRandomUniform", "StatelessTruncatedNormal"):
    tensorflow.rule(_name, kind="generate", example=example(_SHAPE, _SEED))(seeded_shape)
    tensorflow.variant(random_uniform, f"{_name}V2", example=example(_SHAPE, *_KEY_AND_COUNTER))


@tensorflow.rule(
    "RandomUniformInt", kind="generate", example=example(_SHAPE, int32(0), int32(9)), ignored=["Tout", "dtype"]
)
def random_integers(ctx: Context, params: Attributes, shape: Tensor, first: Tensor, *others: Tensor) -> Tensor:
    """Random integers of a shape. The last input is their upper limit, and has their dtype."""
    return ops.fill(ctx, shape, None, (first, *others)[-1].dtype)


tensorflow.variant(random_integers, "StatelessRandomUniformInt", example=example(_SHAPE, _SEED, int32(0), int32(9)))
tensorflow.variant(
    random_integers, "StatelessRandomUniformIntV2", example=example(_SHAPE, *_KEY_AND_COUNTER, int32(0), int32(9))
)


@tensorflow.rule("StatelessRandomGetKeyCounter", kind="generate", outputs=2, example=example(_SEED))
def key_and_counter(ctx: Context, params: Attributes, seed: Tensor) -> list[Tensor]:
    """The state of a random generator, from a seed."""
    ctx.require_shape(seed, (2,), "the seed")
    return [Tensor((1,), "uint64"), Tensor((2,), "uint64")]


@tensorflow.rule("StatelessRandomGetAlg", kind="generate", example=example())
def random_algorithm(ctx: Context, params: Attributes) -> Tensor:
    """The number of the device's best random generator."""
    return Tensor((), "int32")


@tensorflow.rule("RandomShuffle", kind="generate", example=example([5, 3]))
def random_shuffle(ctx: Context, params: Attributes, value: Tensor) -> Tensor:
    """The rows in a random order."""
    return value.without_value()


class MultinomialParams(Attributes):
    output_dtype: Dtype = "int64"


@tensorflow.rule("Multinomial", kind="generate", example=example([2, 10], int32(3)))
def multinomial(
    ctx: Context, params: MultinomialParams, logits: Tensor, num_samples: Tensor, seed: Tensor | None = None
) -> Tensor:
    """Classes drawn for each row of scores."""
    require_scalars(ctx, num_samples=num_samples)
    ctx.require_shape(seed, (2,), "the seed")
    ctx.require(ctx.dims(logits, 2)[1] >= 1, "there must be a class")
    return ops.multinomial(ctx, logits, ctx.size(num_samples, "the number of samples"), params.output_dtype)


tensorflow.variant(multinomial, "StatelessMultinomial", example=example([2, 10], int32(3), _SEED))
