"""Tensors made from sizes and numbers, and random ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

from shapeinfer import (
    Context,
    Element,
    Params,
    Span,
    Tensor,
    as_dim,
    ops,
    shapes,
)
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Dtype, Flag, Ints
from shapeinfer_torch.arguments import Scalar, SymInt, SymInts, TypedScalar
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, INTEGER, is_number, number, require_category, result_dtype
from shapeinfer_torch.dialects import aten


class FactoryParams(Params):
    ignored: ClassVar[Iterable[str]] = ("layout", "device", "pin_memory", "memory_format", "generator")

    dtype: Dtype | None = None


class SizeParams(FactoryParams):
    size: SymInts


class FullParams(SizeParams):
    fill_value: TypedScalar


class FullLikeParams(FactoryParams):
    fill_value: Scalar


def require_sizes(ctx: Context, sizes: Sequence[Dim], what: str = "a size") -> None:
    for size in sizes:
        ctx.require(size >= 0, f"{what} can't be negative", found=size)


def _filled(ctx: Context, shape: Sequence[Dim] | None, element: Element | Tensor, dtype: str | None) -> Tensor:
    """A tensor that holds one element throughout. None stands for random or uninitialized elements."""
    require_sizes(ctx, shape or ())
    return ops.fill(ctx, shape, ops.cast(ctx, number(element), dtype), dtype)


def _declare_filled(name: str, element: Element, what: str) -> None:
    """Declare the three forms of a factory, such as `zeros`, `zeros_like` and `new_zeros`."""

    def of_size(ctx: Context, params: SizeParams) -> Tensor:
        return _filled(ctx, params.size, element, params.dtype or "float32")

    def like(ctx: Context, params: FactoryParams, self: Tensor) -> Tensor:
        return _filled(ctx, self.shape, element, params.dtype or self.dtype)

    def new(ctx: Context, params: SizeParams, self: Tensor) -> Tensor:
        return _filled(ctx, params.size, element, params.dtype or self.dtype)

    aten.rule(name, kind="generate", summary=f"{what} of a size.", example=example(size=[2, 3]))(of_size)
    aten.rule(f"{name}_like", kind="generate", summary=f"{what} in the input's shape.", example=example([2, 3]))(like)
    summary = f"{what} of a size, in the input's dtype."
    aten.rule(f"new_{name}", kind="generate", summary=summary, example=example([4], size=[2, 3]))(new)


_declare_filled("zeros", 0, "Zeros")
_declare_filled("ones", 1, "Ones")
_declare_filled("empty", None, "An uninitialized tensor")


@aten.rule("full", kind="generate", example=example(size=[2, 3], fill_value=1.5))
def full(ctx: Context, params: FullParams) -> Tensor:
    """One number throughout a size. The number's type gives the default dtype."""
    return _filled(ctx, params.size, params.fill_value, params.dtype or result_dtype(number(params.fill_value)))


@aten.rule("full_like", kind="generate", example=example([2, 3], fill_value=1.5))
def full_like(ctx: Context, params: FullLikeParams, self: Tensor) -> Tensor:
    """One number throughout the input's shape."""
    return _filled(ctx, self.shape, params.fill_value, params.dtype or self.dtype)


@aten.rule("new_full", kind="generate", example=example([4], size=[2, 3], fill_value=1.5))
def new_full(ctx: Context, params: FullParams, self: Tensor) -> Tensor:
    """One number throughout a size, in the input's dtype."""
    return _filled(ctx, params.size, params.fill_value, params.dtype or self.dtype)


@aten.rule("fill", kind="generate", example=example([2, 3], constant(1.5)))
def fill(ctx: Context, params: Params, self: Tensor, value: Tensor) -> Tensor:
    """One value in place of every element."""
    ctx.require_rank(value, 0, what="the value")
    return _filled(ctx, self.shape, ops.first_element(value), self.dtype)


@aten.rule("zero", kind="generate", example=example([2, 3]))
def zero(ctx: Context, params: Params, self: Tensor) -> Tensor:
    """0 in place of every element."""
    return _filled(ctx, self.shape, 0, self.dtype)


class ScalarTensorParams(FactoryParams):
    s: Scalar


@aten.rule("scalar_tensor", kind="generate", example=example(s=1.5))
def scalar_tensor(ctx: Context, params: ScalarTensorParams) -> Tensor:
    """A number as a tensor of rank 0."""
    return _filled(ctx, (), params.s, params.dtype or "float32")


class StridedParams(SizeParams):
    stride: SymInts


@aten.rule("empty_strided", kind="generate", example=example(size=[2, 3], stride=[1, 2]))
def empty_strided(ctx: Context, params: StridedParams) -> Tensor:
    """An uninitialized tensor with a size and a stride for each axis."""
    shapes.check_length(params.stride, len(params.size), "the strides")
    return _filled(ctx, params.size, None, params.dtype or "float32")


@aten.rule("new_empty_strided", kind="generate", example=example([4], size=[2, 3], stride=[1, 2]))
def new_empty_strided(ctx: Context, params: StridedParams, self: Tensor) -> Tensor:
    """`empty_strided`, in the input's dtype."""
    return empty_strided(ctx, params).with_dtype(params.dtype or self.dtype)


class PermutedParams(SizeParams):
    physical_layout: Ints


@aten.rule("empty_permuted", kind="generate", example=example(size=[2, 3], physical_layout=[1, 0]))
def empty_permuted(ctx: Context, params: PermutedParams) -> Tensor:
    """An uninitialized tensor whose axes lie in memory in another order."""
    shapes.check_permutation(params.physical_layout, len(params.size), "physical_layout")
    return _filled(ctx, params.size, None, params.dtype or "float32")


_DIRECTIONS: tuple[tuple[ops.Operation, ops.Operation], ...] = (("greater", "less"), ("less", "greater"))


class ArangeParams(FactoryParams):
    start: TypedScalar = 0
    end: TypedScalar
    step: TypedScalar = 1


@aten.rule("arange", kind="generate", example=example(end=10))
def arange(ctx: Context, params: ArangeParams) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart."""
    bounds = [number(params.start), number(params.end), number(params.step)]
    dtype = params.dtype or result_dtype(*bounds)
    require_category(dtype, INTEGER + FLOAT, "the range")
    start, end, step = map(ops.first_element, bounds)
    for comparison, opposite in _DIRECTIONS:
        heads_this_way = as_dim(ops.compute(ctx, comparison, (step, 0), None))
        ends_behind = as_dim(ops.compute(ctx, opposite, (end, start), None))
        if heads_this_way is None or ends_behind is None:
            ctx.incomplete()
        else:
            ctx.require(eq(heads_this_way, 0) | eq(ends_behind, 0), "the step must lead from start to end", found=end)
    # Only for int64 are fractional bounds cut off before the length is computed.
    first, last, delta = [ops.cast(ctx, bound, dtype) for bound in bounds] if dtype == "int64" else bounds
    return ops.cast(ctx, ops.arange(ctx, first, last, delta, "int64"), dtype)


class LinspaceParams(FactoryParams):
    ignored = ("base",)

    steps: SymInt


@aten.rule("linspace", kind="generate", aliases=["logspace"], example=example(constant(0.0), constant(1.0), steps=5))
def linspace(ctx: Context, params: LinspaceParams, start: Tensor, end: Tensor) -> Tensor:
    """`steps` numbers from `start` to `end`."""
    ctx.require_rank(start, 0, what="the start")
    ctx.require_rank(end, 0, what="the end")
    return _filled(ctx, (params.steps,), None, params.dtype or "float32")


class EyeParams(FactoryParams):
    n: SymInt
    m: SymInt | None = None


@aten.rule("eye", kind="generate", example=example(n=3))
def eye(ctx: Context, params: EyeParams) -> Tensor:
    """A matrix with ones on its diagonal."""
    columns = params.n if params.m is None else params.m
    require_sizes(ctx, (params.n, columns))
    return ops.eye(ctx, params.n, columns, params.dtype or "float32")


class WindowParams(FactoryParams):
    ignored = ("periodic", "alpha", "beta")

    window_length: SymInt


@aten.rule("hann_window", kind="generate", example=example(window_length=400))
def hann_window(ctx: Context, params: WindowParams) -> Tensor:
    """The weights of a window function."""
    require_category(params.dtype, FLOAT + COMPLEX, "the window")
    return _filled(ctx, (params.window_length,), None, params.dtype or "float32")


for _name in ("hamming_window", "bartlett_window", "blackman_window", "kaiser_window"):
    aten.variant(hann_window, _name)


class MeshgridParams(Params):
    indexing: Literal["ij", "xy"] = "ij"


@aten.rule("meshgrid", kind="generate", example=example([3], [4]))
def meshgrid(ctx: Context, params: MeshgridParams, *tensors: Tensor) -> list[Tensor]:
    """Each vector, repeated over a grid that has an axis for each."""
    ctx.require(bool(tensors), "there must be an input")
    ops.same_dtype(*tensors)
    return ops.meshgrid(ctx, tensors, indexing=params.indexing)


@aten.rule("cartesian_prod", kind="generate", example=meshgrid.example)
def cartesian_prod(ctx: Context, params: Params, *tensors: Tensor) -> Tensor:
    """A row for each way to pick one element of each vector. A single vector stays as it is."""
    ctx.require(bool(tensors), "there must be an input")
    dtype = ops.same_dtype(*tensors)
    rows = ctx.product([ctx.dims(vector, 1)[0] for vector in tensors])
    return Tensor((rows,) if len(tensors) == 1 else (rows, len(tensors)), dtype)


class TriangleParams(FactoryParams):
    row: SymInt
    col: SymInt
    offset: SymInt = 0


def _below_diagonal(ctx: Context, rows: Dim, columns: Dim, offset: Dim) -> Dim:
    """How many elements of a matrix lie on a diagonal or below it."""
    require_sizes(ctx, (rows, columns))

    def triangle(side: Dim) -> Dim:
        side = ctx.maximum(side, 0)
        return side * (side + 1) // 2

    # The diagonal cuts a triangle off the lower left corner. Its tips may stand out at the top and at the right.
    side = rows + offset
    return triangle(side) - triangle(side - rows) - triangle(side - columns) + triangle(side - rows - columns)


@aten.rule("tril_indices", kind="generate", example=example(row=3, col=4))
def tril_indices(ctx: Context, params: TriangleParams) -> Tensor:
    """The rows and the columns of the elements in a matrix's lower triangle."""
    return Tensor((2, _below_diagonal(ctx, params.row, params.col, params.offset)), params.dtype or "int64")


@aten.rule("triu_indices", kind="generate", example=tril_indices.example)
def triu_indices(ctx: Context, params: TriangleParams) -> Tensor:
    """The rows and the columns of the elements in a matrix's upper triangle."""
    return Tensor((2, _below_diagonal(ctx, params.col, params.row, -params.offset)), params.dtype or "int64")


@aten.rule("rand", kind="generate", example=example(size=[2, 3]))
def rand(ctx: Context, params: SizeParams) -> Tensor:
    """Random floats of a size."""
    require_category(params.dtype, FLOAT + COMPLEX, "the result")
    return _filled(ctx, params.size, None, params.dtype or "float32")


@aten.rule("rand_like", kind="generate", example=example([2, 3]))
def rand_like(ctx: Context, params: FactoryParams, self: Tensor) -> Tensor:
    """Random floats in the input's shape."""
    dtype = params.dtype or self.dtype
    require_category(dtype, FLOAT + COMPLEX, "the result")
    return self.with_dtype(dtype)


@aten.rule("randn", kind="generate", example=rand.example)
def randn(ctx: Context, params: SizeParams) -> Tensor:
    """Normal random floats of a size."""
    return randn_like(ctx, params, _filled(ctx, params.size, None, "float32"))


@aten.rule("randn_like", kind="generate", example=rand_like.example)
def randn_like(ctx: Context, params: FactoryParams, self: Tensor) -> Tensor:
    """Normal random floats in the input's shape."""
    if self.shape is not None and 0 in self.shape:
        return self.with_dtype(params.dtype or self.dtype)  # with nothing to draw, any dtype passes
    return rand_like(ctx, params, self)


class RandintLikeParams(FactoryParams):
    low: SymInt = 0
    high: SymInt


class RandintParams(RandintLikeParams):
    size: SymInts


@aten.rule("randint", kind="generate", example=example(high=10, size=[2, 3]))
def randint(ctx: Context, params: RandintParams) -> Tensor:
    """Random whole numbers from `low` up to `high`, of a size."""
    return randint_like(ctx, params, _filled(ctx, params.size, None, "int64"))


@aten.rule("randint_like", kind="generate", example=example([2, 3], high=10))
def randint_like(ctx: Context, params: RandintLikeParams, self: Tensor) -> Tensor:
    """Random whole numbers from `low` up to `high`, in the input's shape."""
    ctx.require(params.low < params.high, "high must be greater than low", found=params.high)
    return self.with_dtype(params.dtype or self.dtype)


class RandpermParams(FactoryParams):
    n: SymInt


@aten.rule("randperm", kind="generate", example=example(n=5))
def randperm(ctx: Context, params: RandpermParams) -> Tensor:
    """The numbers below `n`, in a random order."""
    require_sizes(ctx, (params.n,), "n")
    return ops.cast(ctx, Tensor((params.n,), "int64", Span(0, params.n - 1)), params.dtype or "int64")


class NormalParams(FactoryParams):
    size: SymInts | None = None


@aten.rule("normal", kind="generate", example=example([2, 3], [3]))
def normal(ctx: Context, params: NormalParams, mean: Tensor, std: Tensor | None = None) -> Tensor:
    """Normal random numbers: of a size, or one for each broadcast mean and deviation."""
    if params.size is not None:
        return _filled(ctx, params.size, None, params.dtype or "float32")
    dtype = std.dtype if std is not None and is_number(mean) else mean.dtype
    require_category(dtype, FLOAT + COMPLEX)
    return ops.elementwise(ctx, None, mean, std or mean).with_dtype(dtype)


@aten.rule("bernoulli", kind="generate", example=example([2, 3]), ignored=["generator"])
def bernoulli(ctx: Context, params: Params, self: Tensor, p: Tensor | None = None) -> Tensor:
    """Random zeros and ones in the input's shape. The probabilities are `p`, or else the input."""
    if p is None:
        require_category(self.dtype, FLOAT)
    elif p.shape is not None and self.shape is not None:
        shapes.broadcast_to(ctx, p.shape, self.shape, "p")
    return self.without_value()


# Random numbers in place of the input's elements. The arguments are those of all these distributions.
aten.unary(
    "uniform",
    "normal_",
    "normal_functional",
    "exponential",
    "cauchy",
    "log_normal",
    "geometric",
    "random",
    "poisson",
    kind="generate",
    summary="Random numbers in the input's shape and dtype.",
    inputs=["self"],
    ignored=["from", "to", "mean", "std", "lambd", "median", "sigma", "p", "generator"],
)


class MultinomialParams(Params):
    ignored = ("generator",)

    num_samples: SymInt
    replacement: Flag = False


@aten.rule("multinomial", kind="generate", example=example([2, 10], num_samples=3))
def multinomial(ctx: Context, params: MultinomialParams, self: Tensor) -> Tensor:
    """Classes drawn by the probabilities on the last axis."""
    require_category(self.dtype, FLOAT)
    ctx.require_rank(self, 1, 2)
    classes = ctx.dims(self)[-1]
    samples = params.num_samples
    ctx.require(samples >= 1, "num_samples must be at least 1", found=samples)
    needed = 1 if params.replacement else samples
    ctx.require(classes >= needed, "there are too few classes to draw from", expected=needed, found=classes)
    return ops.multinomial(ctx, self, samples, "int64", batched=self.rank == 2)
