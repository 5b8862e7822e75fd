"""Layouts such as "NCHW": which axis of an image is the batch, which the channels, and which are spatial."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from shapeinfer.dims import Dim
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.shapes.checker import Shape

CHANNELS_FIRST = "NC..."
_ANY_SPATIAL = "..."


class ImageSizes(NamedTuple):
    batch: Dim  # 1 where the layout has none
    channels: Dim
    spatial: Shape


class AxisLayout:
    """`N` is the batch, which may be absent, and `C` the channels. In a kernel's layout, `O` and `I` take their roles.

    Other letters and digits are spatial axes, counted in sorted order: D, H, W, or 0, 1, 2. In their place, `...` is
    any number of spatial axes, as in "N...C".
    """

    def __init__(self, text: str) -> None:
        before, dots, after = text.replace("O", "N").replace("I", "C").partition(_ANY_SPATIAL)
        labels = before + after
        spatial = sorted(set(labels) - {"N", "C"})
        if "C" not in labels or len(set(labels)) < len(labels) or not labels.isalnum() or (dots and spatial):
            expected = "a layout such as 'NCHW' or 'N...C'"
            raise InvalidParamsError(f"expected {expected}, found {quote(text)}", expected=expected, found=text)
        # Axes after the dots are counted from the end, so that they hold for any rank.
        axes = {label: axis for axis, label in enumerate(before)}
        axes |= {label: axis - len(after) for axis, label in enumerate(after)}
        self.batch_axis = axes.get("N")
        self.channel_axis = axes["C"]
        self.other_axes = len(labels) - len(spatial)  # how many are not spatial
        self.rank = None if dots else len(labels)
        self._spatial_axes = tuple(axes[label] for label in spatial)
        self._first_spatial = len(before)
        self._is_channels_first = (before, after) == ("NC", "")  # the usual layout, in which no axis moves

    def spatial_axes(self, rank: int) -> Sequence[int]:
        if self.rank is not None:
            return self._spatial_axes
        return range(self._first_spatial, self._first_spatial + rank - self.other_axes)

    def split(self, shape: Sequence[Dim]) -> ImageSizes:
        """The sizes by role, of a shape whose rank the caller has checked."""
        if self._is_channels_first:
            return ImageSizes(shape[0], shape[1], tuple(shape[2:]))
        batch = 1 if self.batch_axis is None else shape[self.batch_axis]
        if self.rank is None:
            first = self._first_spatial
            spatial = tuple(shape[first : first + len(shape) - self.other_axes])
        else:
            spatial = tuple([shape[axis] for axis in self._spatial_axes])
        return ImageSizes(batch, shape[self.channel_axis], spatial)

    def join(self, batch: Dim, channels: Dim, spatial: Sequence[Dim]) -> Shape:
        """The shape that has these sizes in this layout."""
        if self._is_channels_first:
            return (batch, channels, *spatial)
        shape: list[Dim] = [1] * (self.rank or self.other_axes)
        if self.rank is None:
            shape[self._first_spatial : self._first_spatial] = spatial
        else:
            for axis, size in zip(self._spatial_axes, spatial, strict=True):
                shape[axis] = size
        if self.batch_axis is not None:
            shape[self.batch_axis] = batch
        shape[self.channel_axis] = channels
        return tuple(shape)


@lru_cache(256)
def axis_layout(text: str) -> AxisLayout:
    return AxisLayout(text)
