"""Padding and cropping the spatial axes."""

from __future__ import annotations

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from shapeinfer import Context, Tensor, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Size, SizesPerAxis, invalid_param, split_list
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import SPATIAL_RANKS, DataFormat, example_batch, for_each_axis, spatial_axes
from shapeinfer_tensorflow.keras.layers.base import LayerParams, autocast


def _number_or_list(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    entries = split_list(given)
    return entries[0] if len(entries) == 1 else entries


# One number for all ends; or for each axis a number or a pair. With one axis, the list is that axis's pair.
Margins: TypeAlias = Annotated[tuple[SizesPerAxis, ...] | Size, BeforeValidator(_number_or_list)]


class PaddingParams(LayerParams):
    padding: Margins = 1
    data_format: DataFormat = "channels_last"


class CroppingParams(LayerParams):
    cropping: Margins | None = None
    data_format: DataFormat = "channels_last"


def _totals(given: Margins, count: int, name: str) -> list[int]:
    """The margins at both ends of each axis, added up."""
    if isinstance(given, int):
        return [2 * given] * count
    if count == 1:
        ends = [end for end in given if isinstance(end, int)]
        if len(given) != 2 or len(ends) != 2:
            raise invalid_param(name, "a number or a pair", list(given))
        return [sum(ends)]
    if len(given) != count:
        raise invalid_param(name, f"a number, or {count} numbers or pairs", list(given))
    return [sum(for_each_axis(ends, 2, name)) for ends in given]


def _declare(count: int) -> None:
    @keras.rule(f"ZeroPadding{count}D", kind="rearrange", example=example(example_batch(count), padding=2))
    def zero_padding(ctx: Context, params: PaddingParams, inputs: Tensor) -> Tensor:
        """Add zeros at both ends of the spatial axes."""
        dims = list(ctx.dims(inputs, count + 2))
        totals = _totals(params.padding, count, "padding")
        for axis, total in zip(spatial_axes(params.data_format, count), totals, strict=True):
            dims[axis] += total
        return autocast(params, inputs).with_shape(dims)

    default = 0 if count == 2 else 1

    @keras.rule(f"Cropping{count}D", kind="rearrange", example=example(example_batch(count), cropping=2))
    def cropping(ctx: Context, params: CroppingParams, inputs: Tensor) -> Tensor:
        """Cut both ends off the spatial axes. Something must be left."""
        if count == 1 and params.data_format != "channels_last":
            raise invalid_param(
                "data_format", "none, since Cropping1D always has its channels last", params.data_format
            )
        dims = list(ctx.dims(inputs, count + 2))
        totals = _totals(default if params.cropping is None else params.cropping, count, "cropping")
        axes = spatial_axes(params.data_format, count)
        for axis, total, name in zip(axes, totals, shapes.spatial_names(count), strict=True):
            reason = f"the cropping must leave some of the {name}"
            ctx.require(dims[axis] > total, reason, expected=f"more than {total}", found=dims[axis])
            dims[axis] -= total
        return autocast(params, inputs).with_shape(dims)


for _count in SPATIAL_RANKS:
    _declare(_count)
