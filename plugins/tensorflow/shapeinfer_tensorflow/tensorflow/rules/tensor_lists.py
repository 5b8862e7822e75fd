"""What is known of a TensorList or a TensorArray: its length, and apart from that, what has been written into it.

Both start with empty places, and often only a write tells the shape of their elements.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dims import Dim, Truth, is_vague

OpenShape: TypeAlias = tuple[Dim | None, ...] | None  # None is any size, or any rank


@dataclass(frozen=True, slots=True)
class TensorList:
    """The `detail` of a TensorList, and of a TensorArray's flow."""

    length: Dim
    stated_shape: OpenShape  # of the elements
    dtype: str | None
    written: Tensor  # the sequence of all that was written, whatever its place
    grows: bool = False  # a write past the end lengthens it

    @classmethod
    def empty(cls, length: Dim, stated_shape: OpenShape, dtype: str | None, *, grows: bool = False) -> TensorList:
        return cls(length, stated_shape, dtype, ops.sequence([], dtype), grows)

    @classmethod
    def of(cls, ctx: Context, tensor: Tensor) -> TensorList:
        """An input as a list. That may be a request's sequence, or a tensor of which nothing is known."""
        if isinstance(tensor.detail, TensorList):
            return tensor.detail
        info = ops.SequenceInfo.of(Tensor(None) if tensor.shape == () else tensor, "the list")
        if info.length is None:
            ctx.incomplete()
        length = ctx.fresh("unknown_rank") if info.length is None else info.length
        return cls(length, None, info.dtype, ops.sequence(info.runs, info.dtype), grows=True)

    def as_tensor(self) -> Tensor:
        return Tensor(None, "sequence", detail=self)

    def as_flow(self) -> Tensor:
        return Tensor((), "float32", detail=self)

    def with_written(self, ctx: Context, count: Dim, shape: OpenShape, dtype: str | None) -> TensorList:
        """The list after `count` elements of a shape were written."""
        shape = merged(ctx, self.stated_shape, shape)
        runs = [*ops.SequenceInfo.of(self.written).runs, ops.Run(count, shape, dtype)]
        return replace(self, written=ops.sequence(runs, self.dtype))

    def element(self, ctx: Context, wanted: OpenShape = None) -> Tensor:
        """Any one element. An empty place is read as zeros, which needs their whole shape to be known."""
        shape = merged(ctx, self.stated_shape, wanted)
        common = ops.SequenceInfo.of(self.written).common()
        if (shape is None or None in shape) and common.length is not None and not is_vague(common.length):
            ctx.require(common.length >= 1, "nothing is in the list, so its elements' whole shape must be stated")
        if common.length != 0:
            shape = merged(ctx, shape, common.shape)
        if shape is not None and None in shape:
            ctx.incomplete()  # the elements may differ, and whether they must not isn't checked
        return ops.Run(1, shape, self.dtype or common.dtype).one(ctx)

    def stacked(self, ctx: Context, count: Dim, wanted: OpenShape = None) -> Tensor:
        """`count` of the elements, along a new first axis."""
        element = self.element(ctx, wanted)
        return element.with_shape(None if element.shape is None else (count, *element.shape))

    def to_json(self) -> dict[str, Any]:
        common = ops.SequenceInfo.of(self.written).common()
        shape = self.stated_shape if common.length == 0 or common.shape is None else common.shape
        length = self.length if isinstance(self.length, int) else str(self.length)
        return {"length": length, "element": ops.Run(1, shape, self.dtype).to_json()}


def merged(ctx: Context, first: OpenShape, second: OpenShape) -> OpenShape:
    """All that two shapes tell of the same elements."""
    if first is None or second is None:
        return second if first is None else first
    reason = "the elements must fit the shape that the list states for them"
    ctx.require(len(first) == len(second), reason, expected=first, found=second)
    sizes = []
    for a, b in zip(first, second, strict=True):
        if a is None or b is None:
            sizes.append(b if a is None else a)
        else:
            sizes.append(ctx.merge(a, b, reason))
    return tuple(sizes)


def join(ctx: Context, first: Tensor, second: Tensor, test: Truth | None) -> Tensor:
    """`ops.join`, for tensors that may be lists."""
    a, b = first.detail, second.detail
    if not isinstance(a, TensorList) or not isinstance(b, TensorList) or a.stated_shape != b.stated_shape:
        return ops.join(ctx, first, second, test)
    length = shapes.join_dims(ctx, a.length, b.length, test)
    return first._replace(detail=replace(a, length=length, written=ops.join(ctx, a.written, b.written, test)))


def taken_apart(ctx: Context, tensor: Tensor) -> list[Tensor]:
    """A list as two tensors that `ops.iterate` can follow: a vector of its length, and the sequence of its writes."""
    whole = TensorList.of(ctx, tensor)
    rest = tensor._replace(detail=replace(whole, length=0, written=ops.sequence([])))
    return [Tensor((whole.length,), detail=rest), whole.written]


def put_together(vector: Tensor, written: Tensor) -> Tensor:
    """The list that was `taken_apart`. Nothing is known of it where a loop has replaced it with another kind."""
    rest = vector.detail
    if not isinstance(rest, Tensor) or not isinstance(rest.detail, TensorList) or not vector.shape:
        return Tensor(None)
    return rest._replace(detail=replace(rest.detail, length=vector.shape[0], written=written))
