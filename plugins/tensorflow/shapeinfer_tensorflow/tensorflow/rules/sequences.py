"""TensorLists, and the TensorArrays of TensorFlow 1. What is known of an array travels with its flow."""

from __future__ import annotations

from dataclasses import replace

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim
from shapeinfer.params import Dtype, Flag, Int
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, PartialShape, int32, open_sizes
from shapeinfer_tensorflow.tensorflow.rules.tensor_lists import OpenShape, TensorList

_LIST = {"items": [typed("float32", 2, 3)] * 4}
_ANY_SHAPE = int32(-1)
_HANDLE = {"shape": [2]}


class ListParams(Attributes):
    element_dtype: Dtype | None = None


def _element_shape(ctx: Context, given: Tensor) -> OpenShape:
    """The shape in an input, where -1 is any size and a scalar any rank."""
    if given.rank != 1:
        return None
    if given.value is None:
        ctx.incomplete()
        return None
    return open_sizes(ctx, ctx.entries(given, "the elements' shape"))


def _require_places(ctx: Context, items: TensorList, indices: Tensor) -> None:
    ops.require_between(ctx, indices, 0, items.length - 1, "an index must lie within the list")


def _with_places(ctx: Context, items: TensorList, indices: Tensor, *, grows: bool) -> TensorList:
    """The list, long enough for a write to these places."""
    if not grows:
        _require_places(ctx, items, indices)
        return items
    ops.require_between(ctx, indices, 0, None, "an index can't be negative")
    if indices.shape == (0,):
        return items
    span = ops.span_of(indices)
    if span is None or ctx.decide(ctx.product(indices.shape or ()) >= 1) is None:
        return replace(items, length=ctx.fresh("data", items.length))
    return replace(items, length=ctx.maximum(items.length, span.high + 1))


def _rows(ctx: Context, x: Tensor) -> tuple[Dim, OpenShape]:
    """How many slices a tensor has on its first axis, and their shape."""
    if x.shape is None:
        return ctx.fresh("unknown_rank"), None
    count, *shape = ctx.dims(x, min_rank=1)
    return count, tuple(shape)


def _scattered(ctx: Context, items: TensorList, indices: Tensor, x: Tensor, *, grows: bool) -> TensorList:
    count, shape = _rows(ctx, x)
    (count,) = ctx.require_shape(indices, (count,), "the indices")
    return _with_places(ctx, items, indices, grows=grows).with_written(ctx, count, shape, x.dtype)


def _gathered(ctx: Context, items: TensorList, indices: Tensor, wanted: OpenShape) -> Tensor:
    _require_places(ctx, items, indices)
    return items.stacked(ctx, ctx.dims(indices, 1, what="the indices")[0], wanted)


def _concatenated(ctx: Context, items: TensorList) -> list[Tensor]:
    """The elements joined along their first axis, and the length that each has there."""
    lengths = Tensor((items.length,), "int64")
    common = ops.SequenceInfo.of(items.written).common()
    if common.shape is None:
        return [Tensor(None, items.dtype or common.dtype), lengths]
    first, *rest = ctx.dims(common.one(ctx), min_rank=1, what="an element")
    # An empty place may have another length, so each must have been written.
    is_even = common.shape[0] is not None and common.length == items.length
    return [Tensor((items.length * first if is_even else ctx.fresh("data"), *rest), common.dtype), lengths]


@tensorflow.rule("TensorListReserve", kind="sequence", example=example(_ANY_SHAPE, int32(4), element_dtype="float32"))
def reserve(ctx: Context, params: ListParams, element_shape: Tensor, num_elements: Tensor) -> Tensor:
    """A list of empty places."""
    length = ctx.size(num_elements, "the number of elements")
    return TensorList.empty(length, _element_shape(ctx, element_shape), params.element_dtype).as_tensor()


@tensorflow.rule("EmptyTensorList", kind="sequence", example=example(_ANY_SHAPE, int32(-1), element_dtype="float32"))
def empty_list(ctx: Context, params: ListParams, element_shape: Tensor, max_num_elements: Tensor) -> Tensor:
    """A list without places."""
    return TensorList.empty(0, _element_shape(ctx, element_shape), params.element_dtype).as_tensor()


@tensorflow.rule("TensorListFromTensor", kind="sequence", example=example([4, 2, 3], _ANY_SHAPE))
def from_tensor(ctx: Context, params: ListParams, tensor: Tensor, element_shape: Tensor) -> Tensor:
    """The list of a tensor's slices."""
    count, shape = _rows(ctx, tensor)
    items = TensorList.empty(count, _element_shape(ctx, element_shape), tensor.dtype)
    return items.with_written(ctx, count, shape, tensor.dtype).as_tensor()


@tensorflow.rule("TensorListLength", kind="sequence", example=example(_LIST))
def list_length(ctx: Context, params: Attributes, handle: Tensor) -> Tensor:
    """The number of a list's places."""
    return Tensor((), "int32", (TensorList.of(ctx, handle).length,))


@tensorflow.rule("TensorListGetItem", kind="sequence", example=example(_LIST, int32(1), _ANY_SHAPE))
def get_item(ctx: Context, params: ListParams, handle: Tensor, index: Tensor, element_shape: Tensor) -> Tensor:
    """One element of a list."""
    items = TensorList.of(ctx, handle)
    _require_places(ctx, items, index)
    element = items.element(ctx, _element_shape(ctx, element_shape))
    return element.with_dtype(params.element_dtype or element.dtype)


class SetItemParams(ListParams):
    resize_if_index_out_of_bounds: Flag = False


@tensorflow.rule("TensorListSetItem", kind="sequence", example=example(_LIST, int32(1), [2, 3]))
def set_item(ctx: Context, params: SetItemParams, handle: Tensor, index: Tensor, item: Tensor) -> Tensor:
    """A list with one element written."""
    items = _with_places(ctx, TensorList.of(ctx, handle), index, grows=params.resize_if_index_out_of_bounds)
    return items.with_written(ctx, 1, item.shape, item.dtype).as_tensor()


@tensorflow.rule("TensorListPushBack", kind="sequence", example=example(_LIST, [2, 3]))
def push_back(ctx: Context, params: ListParams, handle: Tensor, tensor: Tensor) -> Tensor:
    """A list with one more element."""
    items = TensorList.of(ctx, handle)
    return replace(items, length=items.length + 1).with_written(ctx, 1, tensor.shape, tensor.dtype).as_tensor()


@tensorflow.rule("TensorListPopBack", kind="sequence", outputs=2, example=example(_LIST, _ANY_SHAPE))
def pop_back(ctx: Context, params: ListParams, handle: Tensor, element_shape: Tensor) -> list[Tensor]:
    """A list without its last element, and that element."""
    items = TensorList.of(ctx, handle)
    ctx.require(items.length >= 1, "the list can't be empty")
    return [replace(items, length=items.length - 1).as_tensor(), items.element(ctx, _element_shape(ctx, element_shape))]


@tensorflow.rule("TensorListResize", kind="sequence", example=example(_LIST, int32(6)))
def resize(ctx: Context, params: Attributes, handle: Tensor, size: Tensor) -> Tensor:
    """A list that is cut short, or lengthened by empty places."""
    return replace(TensorList.of(ctx, handle), length=ctx.size(size, "the size")).as_tensor()


class StackParams(ListParams):
    num_elements: Int = -1


@tensorflow.rule("TensorListStack", kind="sequence", example=example(_LIST, _ANY_SHAPE))
def stack(ctx: Context, params: StackParams, handle: Tensor, element_shape: Tensor) -> Tensor:
    """A list's elements, along a new first axis."""
    items = TensorList.of(ctx, handle)
    length = items.length
    if params.num_elements != -1:
        length = ctx.merge(params.num_elements, length, "the list must have num_elements elements")
    stacked = items.stacked(ctx, length, _element_shape(ctx, element_shape))
    return stacked.with_dtype(params.element_dtype or stacked.dtype)


@tensorflow.rule("TensorListGather", kind="sequence", example=example(_LIST, int32([0, 2]), _ANY_SHAPE))
def gather(ctx: Context, params: ListParams, handle: Tensor, indices: Tensor, element_shape: Tensor) -> Tensor:
    """Some of a list's elements, along a new first axis."""
    return _gathered(ctx, TensorList.of(ctx, handle), indices, _element_shape(ctx, element_shape))


@tensorflow.rule("TensorListScatterIntoExistingList", kind="sequence", example=example(_LIST, [2, 2, 3], int32([0, 2])))
def scatter_into(ctx: Context, params: ListParams, handle: Tensor, tensor: Tensor, indices: Tensor) -> Tensor:
    """A list with a tensor's slices written to some places."""
    return _scattered(ctx, TensorList.of(ctx, handle), indices, tensor, grows=True).as_tensor()


@tensorflow.rule("TensorListScatterV2", kind="sequence", example=example([2, 3], int32([0, 2]), _ANY_SHAPE, int32(-1)))
def scatter(
    ctx: Context, params: ListParams, tensor: Tensor, indices: Tensor, element_shape: Tensor, num_elements: Tensor
) -> Tensor:
    """A new list with a tensor's slices at some places. With -1 elements, it is as long as they need."""
    is_open = ops.first_element(num_elements) == -1
    length = 0 if is_open else ctx.size(num_elements, "the number of elements")
    items = TensorList.empty(length, _element_shape(ctx, element_shape), tensor.dtype)
    return _scattered(ctx, items, indices, tensor, grows=is_open).as_tensor()


@tensorflow.rule(
    "TensorListConcatV2",
    kind="sequence",
    outputs=2,
    example=example(_LIST, _ANY_SHAPE, typed("int64", 0)),
    ignored=["element_shape"],
)
def concat(ctx: Context, params: ListParams, handle: Tensor, *hints: Tensor) -> list[Tensor]:
    """A list's elements joined along their first axis, and the length that each has there."""
    return _concatenated(ctx, TensorList.of(ctx, handle))


tensorflow.variant(concat, "TensorListConcat", example=example(_LIST))


class ArrayParams(Attributes):
    dtype: Dtype | None = None
    element_shape: PartialShape = None


class NewArrayParams(ArrayParams):
    dynamic_size: Flag = False


@tensorflow.rule("TensorArrayV3", kind="sequence", outputs=2, example=example(int32(4), dtype="float32"))
def new_array(ctx: Context, params: NewArrayParams, size: Tensor) -> list[Tensor]:
    """The handle and the flow of an array of empty places."""
    length, shape = ctx.size(size, "the size"), open_sizes(ctx, params.element_shape)
    return [Tensor((2,)), TensorList.empty(length, shape, params.dtype, grows=params.dynamic_size).as_flow()]


@tensorflow.rule("TensorArraySizeV3", kind="sequence", example=example(_HANDLE, _LIST))
def array_size(ctx: Context, params: Attributes, handle: Tensor, flow: Tensor) -> Tensor:
    """The number of an array's places."""
    return list_length(ctx, params, flow)


@tensorflow.rule("TensorArrayReadV3", kind="sequence", example=example(_HANDLE, int32(1), _LIST))
def array_read(ctx: Context, params: ArrayParams, handle: Tensor, index: Tensor, flow: Tensor) -> Tensor:
    """One element of an array."""
    items = TensorList.of(ctx, flow)
    _require_places(ctx, items, index)
    element = items.element(ctx)
    return element.with_dtype(params.dtype or element.dtype)


@tensorflow.rule("TensorArrayWriteV3", kind="sequence", example=example(_HANDLE, int32(1), [2, 3], _LIST))
def array_write(ctx: Context, params: Attributes, handle: Tensor, index: Tensor, value: Tensor, flow: Tensor) -> Tensor:
    """The flow of an array with one element written."""
    items = TensorList.of(ctx, flow)
    return _with_places(ctx, items, index, grows=items.grows).with_written(ctx, 1, value.shape, value.dtype).as_flow()


@tensorflow.rule("TensorArrayGatherV3", kind="sequence", example=example(_HANDLE, int32([0, 2]), _LIST))
def array_gather(ctx: Context, params: ArrayParams, handle: Tensor, indices: Tensor, flow: Tensor) -> Tensor:
    """Some of an array's elements, along a new first axis."""
    gathered = _gathered(ctx, TensorList.of(ctx, flow), indices, open_sizes(ctx, params.element_shape))
    return gathered.with_dtype(params.dtype or gathered.dtype)


@tensorflow.rule("TensorArrayScatterV3", kind="sequence", example=example(_HANDLE, int32([0, 2]), [2, 2, 3], _LIST))
def array_scatter(
    ctx: Context, params: Attributes, handle: Tensor, indices: Tensor, value: Tensor, flow: Tensor
) -> Tensor:
    """The flow of an array with a tensor's slices written to some places."""
    items = TensorList.of(ctx, flow)
    return _scattered(ctx, items, indices, value, grows=items.grows).as_flow()


@tensorflow.rule(
    "TensorArrayConcatV3",
    kind="sequence",
    outputs=2,
    example=example(_HANDLE, _LIST),
    ignored=["dtype", "element_shape_except0"],
)
def array_concat(ctx: Context, params: Attributes, handle: Tensor, flow: Tensor) -> list[Tensor]:
    """An array's elements joined along their first axis, and the length that each has there."""
    return _concatenated(ctx, TensorList.of(ctx, flow))


@tensorflow.rule("TensorArrayCloseV3", kind="sequence", outputs=0, example=example(_HANDLE))
def array_close(ctx: Context, params: Attributes, handle: Tensor) -> list[Tensor]:
    """Free an array."""
    return []
