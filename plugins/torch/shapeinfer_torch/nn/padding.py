"""The padding layers. A list of pads decides how many axes are padded, whatever the layer's name says."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Int, Ints
from shapeinfer.shapes import Shape
from shapeinfer_torch.aten.padding import PadMode, padded
from shapeinfer_torch.aten.windows import SPATIAL_RANKS, example_image, image_layout
from shapeinfer_torch.dialects import nn


class PadParams(Params):
    padding: Int | Ints


class ConstantPadParams(PadParams):
    value: float


def _pads(params: PadParams, count: int) -> Shape:
    if isinstance(params.padding, int):
        return (params.padding,) * (2 * count)
    return params.padding


def _declare(name: str, mode: PadMode, summary: str, count: int) -> None:
    request = example(example_image(count), padding=2)

    @nn.rule(f"{name}{count}d", kind="rearrange", summary=summary, example=request)
    def pad(ctx: Context, params: PadParams, input: Tensor) -> Tensor:
        if mode == "circular":
            image_layout(ctx, input, count)  # only these layers check the rank against their name
        return padded(ctx, input, _pads(params, count), mode, name="padding")


def _declare_constant(count: int) -> None:
    request = example(example_image(count), padding=2, value=0.5)

    @nn.rule(f"ConstantPad{count}d", kind="rearrange", example=request)
    def constant_pad(ctx: Context, params: ConstantPadParams, input: Tensor) -> Tensor:
        """Pad the last axes with a constant."""
        return padded(ctx, input, _pads(params, count), "constant", name="padding")


for _count in SPATIAL_RANKS:
    _declare_constant(_count)
    _declare("ZeroPad", "constant", "Pad the last axes with zeros.", _count)
    _declare("ReflectionPad", "reflect", "Pad the last axes with their mirror images.", _count)
    _declare("ReplicationPad", "replicate", "Pad the last axes with their edges.", _count)
    _declare("CircularPad", "circular", "Pad the last axes with their other ends.", _count)
