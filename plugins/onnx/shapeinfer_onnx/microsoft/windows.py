"""The place of the channels, which convolutions and pools may have last."""

from __future__ import annotations

from shapeinfer import Params
from shapeinfer.params import Flag


class LayoutParams(Params):
    channels_last: Flag = False

    @property
    def layout(self) -> str:
        return "N...C" if self.channels_last else "NC..."
