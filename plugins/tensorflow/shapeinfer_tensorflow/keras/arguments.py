"""The types of the arguments that many layers and operations have."""

from __future__ import annotations

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from shapeinfer import ops
from shapeinfer.params import Ints, invalid_param, lowercase, split_list

# For an argument that Keras takes by keyword alone, or by position only after some that we ignore.
KEYWORD = Field(kw_only=True)

DataFormat: TypeAlias = Annotated[Literal["channels_last", "channels_first"], BeforeValidator(lowercase)]
Padding: TypeAlias = Annotated[Literal["valid", "same"], BeforeValidator(lowercase)]
# Each class is written once for `SPATIAL_RANKS`: Conv1D, Conv2D and Conv3D.
SPATIAL_RANKS = (1, 2, 3)


def _word_or_none(value: Any) -> Any:
    """The command line has no null."""
    return None if isinstance(value, str) and value.strip().lower() in ("none", "null") else value


NONE_AS_TEXT = BeforeValidator(_word_or_none)
LIST_AS_TEXT = BeforeValidator(split_list)  # the command line writes a list as 6,8
Axes: TypeAlias = Annotated[Ints | None, NONE_AS_TEXT]


def for_each_axis(given: int | tuple[int, ...], count: int, name: str) -> tuple[int, ...]:
    """An entry for each spatial axis. One number stands for all, but a list of one doesn't."""
    if isinstance(given, int):
        return (given,) * count
    if len(given) != count:
        raise invalid_param(name, f"a number, or a list of {count}", list(given))
    return given


def layout_of(data_format: str, count: int) -> str:
    """The layout of a batch with `count` spatial axes, as `ops` takes it."""
    spatial = "DHW"[-count:]
    return f"N{spatial}C" if data_format == "channels_last" else f"NC{spatial}"


def channel_axis(data_format: str) -> int:
    return -1 if data_format == "channels_last" else 1


def spatial_axes(data_format: str, count: int) -> range:
    first = 1 if data_format == "channels_last" else 2
    return range(first, first + count)


def window_of(
    count: int, strides: int | tuple[int, ...], padding: Padding, dilation_rate: int | tuple[int, ...] = 1
) -> ops.Window:
    return ops.Window(
        for_each_axis(strides, count, "strides"), padding, for_each_axis(dilation_rate, count, "dilation_rate")
    )


def example_batch(count: int) -> list[int]:
    """The shape of an example's input with `count` spatial axes, and 4 channels last."""
    return [2, *[12] * count, 4]
