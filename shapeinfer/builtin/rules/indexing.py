"""Types that read, write or mark the places that indices name."""

from __future__ import annotations

from typing import Annotated

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LENIENT, LayerParams
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Element, Tensor
from shapeinfer.params import Count, Dtype, Float, Int


class GatherParams(LayerParams):
    axis: Int = 0


@ie.rule("Gather", kind="rearrange", example=example([30522, 768], [1, 128], axis=0))
def gather(ctx: Context, params: GatherParams, data: Tensor, indices: Tensor) -> Tensor:
    """Take the slices that the indices name along an axis; the indices' shape replaces that axis."""
    # The engine answers an index past the end with zeros, so that is no error.
    return ops.gather(ctx, data, indices, params.axis, check=False)


@ie.rule(
    "Scatter", aliases=("ScatterUpdate",), kind="rearrange", ignored=("axis",), example=example([3, 3], [2, 3], [2, 3])
)
def scatter(ctx: Context, params: LayerParams, data: Tensor, indices: Tensor, updates: Tensor | None = None) -> Tensor:
    """Overwrite the elements that the indices name; the shape stays."""
    return data.without_value()


class OneHotParams(LayerParams):
    depth: Count
    axis: Int = -1
    on_value: Annotated[Float | None, LENIENT] = 1
    off_value: Annotated[Float | None, LENIENT] = 0
    precision: Annotated[Dtype | None, LENIENT] = None

    slips = {"num_classes": "depth"}


@ie.rule("OneHot", kind="generate", example=example([8, 20], depth=26))
def one_hot(ctx: Context, params: OneHotParams, indices: Tensor) -> Tensor:
    """Insert an axis of size `depth`, on which each index marks one place."""
    return ops.one_hot(
        ctx,
        indices,
        params.depth,
        params.axis,
        params.precision,
        on_value=_as_element(ctx, params.on_value, params.precision),
        off_value=_as_element(ctx, params.off_value, params.precision),
        ignore_negative=True,
    )


def _as_element(ctx: Context, number: float | None, dtype: str | None) -> Element:
    if number is None:
        return None
    if number % 1 == 0:
        number = int(number)
    if dtype is None:
        return number
    return ops.first_element(ops.cast(ctx, Tensor((), None, (number,)), dtype))
