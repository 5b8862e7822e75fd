"""Concat and Split."""

from collections.abc import Sequence

from shapeinfer import Context, InvalidParamsError, NeedsConcreteError, Params, Tensor, get_limits, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, all_of, ceil_div, eq, if_else
from shapeinfer.params import Count, Int, Sizes
from shapeinfer.shapes import Shape, is_empty, normalize_axis
from shapeinfer_onnx.attribute_types import FirstAxisParams, vector
from shapeinfer_onnx.dialects import onnx


class ConcatParams(Params):
    axis: Int


@onnx.rule("Concat", since=4, kind="rearrange", example=example([2, 3, 4], [2, 5, 4], axis=1))
def concat(ctx: Context, params: ConcatParams, first: Tensor, *others: Tensor) -> Tensor:
    """Join tensors along an axis. The other sizes must agree, except those of an empty tensor."""
    inputs = (first, *others)
    shapes = [tensor.shape for tensor in inputs if tensor.shape is not None]
    if shapes and all(len(shape) == len(shapes[0]) for shape in shapes):
        axis = normalize_axis(params.axis, len(shapes[0]))
        if len(shapes) < len(inputs):
            return _with_unknown_parts(ctx, shapes, axis, ops.first_dtype(*inputs))
        alike = len({(*shape[:axis], *shape[axis + 1 :]) for shape in shapes}) == 1
        if not alike and any(ctx.decide(is_empty(shape)) is not False for shape in shapes):
            inputs = tuple(_fitted(ctx, inputs, shapes, axis))
    return ops.concat(ctx, inputs, params.axis)


def _with_unknown_parts(ctx: Context, shapes: Sequence[Shape], axis: int, dtype: str | None) -> Tensor:
    """Only parts that surely hold elements tell the other sizes."""
    filled = [Tensor(shape) for shape in shapes if ctx.decide(is_empty(shape)) is False]
    sizes = list(ctx.dims(ops.concat(ctx, filled or [Tensor(None)], axis), len(shapes[0])))
    sizes[axis] = sum(shape[axis] for shape in shapes) + ctx.fresh("unknown_rank")
    return Tensor(tuple(sizes), dtype)


def _fitted(ctx: Context, inputs: Sequence[Tensor], shapes: Sequence[Shape], axis: int) -> list[Tensor]:
    """The inputs at the sizes of the first that holds elements: onnxruntime doesn't check an empty one's."""
    empties = [ctx.reduce(is_empty(shape)) for shape in shapes]
    if False in empties:
        common = shapes[empties.index(False)]
    else:
        common = shapes[0]
        for shape, empty in zip(shapes[::-1], empties[::-1], strict=True):
            common = tuple(if_else(empty, later, size) for later, size in zip(common, shape, strict=True))
    fitted = []
    for index, (tensor, shape, empty) in enumerate(zip(inputs, shapes, empties, strict=True)):
        sizes = (*common[:axis], shape[axis], *common[axis + 1 :])
        reason = f"unless it is empty, input {index} must agree with the others off axis {axis}"
        ctx.require(empty | all_of(list(map(eq, shape, sizes))), reason, expected=sizes, found=shape)
        fitted.append(tensor if sizes == shape else tensor.with_shape(sizes))
    return fitted


class SplitParams(FirstAxisParams):
    num_outputs: Count | None = None


def _count(ctx: Context, stated: int | None) -> int:
    count = stated or ctx.num_outputs
    if not count:
        message = "expected the sizes of the parts or num_outputs, found neither"
        raise InvalidParamsError(message, expected="num_outputs", field="num_outputs")
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
    return count


@onnx.rule("Split", since=13, kind="rearrange", example=example([4, 10], constant([3, 7]), axis=1))
def split(ctx: Context, params: SplitParams, x: Tensor, split: Tensor | None = None) -> list[Tensor]:
    """Cut an axis into parts: of the given sizes, or `num_outputs` of which the last may be shorter, or equal ones."""
    sizes: Sequence[Dim | None] | None = () if split is None else ctx.entries(split, "the sizes of the parts")
    if sizes is None:
        if not (params.num_outputs or ctx.num_outputs):
            raise NeedsConcreteError("the number of parts isn't known: give num_outputs, or the sizes of the parts")
        sizes = [None] * _count(ctx, params.num_outputs)
    count = len(sizes) or _count(ctx, params.num_outputs)
    for stated in (params.num_outputs, ctx.num_outputs):
        ctx.require(stated in (None, count), "each part needs an output", expected=count, found=stated)
    if x.shape is None:
        return [x.with_shape(None)] * count
    whole = x.shape[normalize_axis(params.axis, len(x.shape))]
    if split is not None and sizes:
        return ops.split(ctx, x, params.axis, _completed(ctx, sizes, whole, split))
    if params.num_outputs is None:
        return ops.split(ctx, x, params.axis, [ctx.exact_div(whole, count, "size to split")] * count)
    part = ceil_div(whole, count)
    rest = whole - part * (count - 1)
    ctx.require(rest >= 0, f"{count - 1} parts of a rounded-up size must fit the axis", found=whole)
    return ops.split(ctx, x, params.axis, [*[part] * (count - 1), rest])


def _completed(ctx: Context, sizes: Sequence[Dim | None], whole: Dim, source: Tensor) -> list[Dim]:
    """The sizes, with names for those that aren't known. Where only one isn't, it takes the rest."""
    rest = whole - sum(size for size in sizes if size is not None)
    alone = sizes.count(None) == 1
    return [size if size is not None else rest if alone else ctx.fresh(ctx.cause(source), 0, rest) for size in sizes]


class SplitByAttributeParams(FirstAxisParams):
    split: Sizes = ()


@onnx.rule("Split", since=2, kind="rearrange", example=example([4, 10], axis=1, split=[3, 7]))
def split_2(ctx: Context, params: SplitByAttributeParams, x: Tensor) -> list[Tensor]:
    """Cut an axis into parts: of the given sizes, or equal ones."""
    return split(ctx, SplitParams(axis=params.axis), x, vector(params.split))
