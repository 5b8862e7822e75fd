"""The operators that make, change and take apart sequences."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.ops import SequenceInfo
from shapeinfer.params import Flag, Int
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType

TWO_ITEMS: dict[str, Any] = {"items": [typed("float32", 2, 3), typed("float32", 4, 3)]}


class EmptyParams(Params):
    dtype: ElementType = "float32"


class SplitParams(Params):
    axis: Int = 0
    keepdims: Flag = True


class ConcatParams(Params):
    axis: Int
    new_axis: Flag = False


@onnx.rule("SequenceEmpty", since=11, kind="sequence", example=example(dtype="int64"))
def sequence_empty(ctx: Context, params: EmptyParams) -> Tensor:
    """A sequence without elements."""
    return ops.sequence((), params.dtype)


@onnx.rule("SequenceConstruct", since=11, kind="sequence", example=example([2, 3], [4, 3]))
def sequence_construct(ctx: Context, params: Params, first: Tensor, *others: Tensor) -> Tensor:
    """A sequence of the inputs, whose shapes may differ."""
    return ops.sequence((first, *others))


@onnx.rule("SequenceLength", since=11, kind="sequence", example=example(TWO_ITEMS))
def sequence_length(ctx: Context, params: Params, input_sequence: Tensor) -> Tensor:
    """The number of elements in a sequence."""
    length = SequenceInfo.of(input_sequence).length
    return Tensor((), "int64", (ctx.fresh("data") if length is None else length,))


@onnx.rule("SequenceAt", since=11, kind="sequence", example=example(TWO_ITEMS, constant(-1)))
def sequence_at(ctx: Context, params: Params, input_sequence: Tensor, position: Tensor) -> Tensor:
    """One element of a sequence."""
    return ops.sequence_at(ctx, input_sequence, position)


@onnx.rule("SequenceInsert", since=11, kind="sequence", example=example(TWO_ITEMS, [5, 3], constant(1)))
def sequence_insert(
    ctx: Context, params: Params, input_sequence: Tensor, tensor: Tensor, position: Tensor | None = None
) -> Tensor:
    """A sequence with one more element, by default at its end."""
    return ops.sequence_insert(ctx, input_sequence, tensor, position)


@onnx.rule("SequenceErase", since=11, kind="sequence", example=example(TWO_ITEMS, constant(0)))
def sequence_erase(ctx: Context, params: Params, input_sequence: Tensor, position: Tensor | None = None) -> Tensor:
    """A sequence without one of its elements, by default the last."""
    return ops.sequence_erase(ctx, input_sequence, position)


@onnx.rule("SplitToSequence", since=11, kind="sequence", example=example([2, 7], constant(3), axis=1))
def split_to_sequence(ctx: Context, params: SplitParams, input: Tensor, split: Tensor | None = None) -> Tensor:
    """Cut an axis into a sequence: by a list of sizes, into chunks of one size, or into single slices."""
    if split is not None and split.shape == () and not params.keepdims:
        # The standard ignores keepdims here; onnxruntime drops the axis, and exporters count on that.
        if (chunk := ctx.scalar(split, "the split")) is not None:
            ctx.merge(1, chunk, "without keepdims, a chunk's size must be 1")
        split = None
    if split is not None and split.shape is not None and len(split.shape) == 1:
        # onnxruntime takes an empty list for single slices.
        (parts,) = ops.branch(
            ctx,
            ctx.reduce(split.shape[0] >= 1),
            lambda: [ops.split_to_sequence(ctx, input, params.axis, split)],
            lambda: [ops.split_to_sequence(ctx, input, params.axis)],
        )
        return parts
    return ops.split_to_sequence(ctx, input, params.axis, split, keep_dims=params.keepdims)


@onnx.rule("ConcatFromSequence", since=11, kind="sequence", example=example(TWO_ITEMS, axis=0))
def concat_from_sequence(ctx: Context, params: ConcatParams, input_sequence: Tensor) -> Tensor:
    """Join a sequence's elements along an axis, or stack them along a new one. Empty ones needn't fit."""
    return ops.concat_sequence(ctx, input_sequence, params.axis, new_axis=params.new_axis, check_empty_elements=False)
