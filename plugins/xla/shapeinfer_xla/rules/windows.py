"""The padding and dilation that convolution and reduce_window share."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from shapeinfer import Params, ops
from shapeinfer.params import CountsPerAxis, Int, split_list


def _padding(value: Any) -> Any:
    """A word in any letter case, pairs, or the pairs' numbers in a row as a command line gives them."""
    if isinstance(value, str) and value.strip()[:1].isalpha():
        return value.strip().upper()
    items = split_list(value)
    if not isinstance(items, list | tuple) or any(isinstance(item, list | tuple) for item in items):
        return items
    if len(items) == 1:
        return items[0]
    return [items[i : i + 2] for i in range(0, len(items), 2)]


class WindowParams(Params):
    window_strides: CountsPerAxis = 1
    padding: Annotated[
        Literal["VALID", "SAME", "SAME_LOWER"] | Int | tuple[tuple[Int, Int], ...], BeforeValidator(_padding)
    ] = 0

    slips = {"strides": "window_strides", "stride": "window_strides", "pads": "padding"}

    def window(
        self, dilations: int | tuple[int, ...], input_dilations: int | tuple[int, ...], names: Mapping[str, str]
    ) -> ops.Window:
        """The window with these dilations. `names` says what the operation calls them."""
        names = {"strides": "window_strides", "padding_end": "padding", **names}
        window = ops.Window(self.window_strides, 0, dilations, input_dilations=input_dilations, names=names)
        match self.padding:
            case "VALID":
                return window
            case str():
                return window._replace(padding="same")  # which end gets an odd pad doesn't matter to the shape
            case int(each):
                return window._replace(padding=each)
            case pairs:
                return window._replace(padding=[low for low, _ in pairs], padding_end=[high for _, high in pairs])
