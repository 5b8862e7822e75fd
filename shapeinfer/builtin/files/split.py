"""Split and Slice, whose parts a legacy IR gives only through their output ports."""

from __future__ import annotations

from typing import Any

from shapeinfer import ops
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import Rule, rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.formats.ir import NetLayer
from shapeinfer.params import Count, Int, Params
from shapeinfer.shapes import normalize_axis


class EqualParts(Params):
    axis: Int = 1
    num_split: Count


def _equal_parts(ctx: Context, params: EqualParts, data: Tensor) -> list[Tensor]:
    if data.shape is None:
        return [data.without_value()] * params.num_split
    size = data.shape[normalize_axis(params.axis, len(data.shape))]
    part = ctx.exact_div(size, params.num_split, "size of the split axis")
    return ops.split(ctx, data, params.axis, [part] * params.num_split)


EQUAL_PARTS = {name.lower(): rule(name, kind="rearrange")(_equal_parts) for name in ("Split", "Slice")}


def with_parts(layer: NetLayer, params: dict[str, Any]) -> tuple[Rule | str, dict[str, Any]]:
    """The rule and the parameters for a Split.

    The ports' sizes hold only for the declared size of its axis, so any other is a mismatch, not a guess.
    Where `num_split` says that the parts are equal, they follow the input.
    """
    if params.get("out_sizes"):
        return layer.type, params
    axis, count = params.get("axis", "").strip() or "1", len(layer.outputs)
    try:
        sizes = [port.dims[int(axis)] for port in layer.outputs]
    except (ValueError, IndexError):
        sizes = []
    declared = {port.dims for port in layer.outputs if port.dims}
    is_equal = count == 1 or (params.get("num_split", "").strip() == str(count) and len(declared) <= 1)
    if not sizes and all(port.dims for port in layer.outputs) and not is_equal:
        sizes = [0] * count  # the axis is wrong, which the rule finds before it looks at the sizes
    if is_equal:
        return EQUAL_PARTS[layer.type.lower()], {"axis": axis, "num_split": count}
    return layer.type, params | {"out_sizes": sizes} if sizes and None not in sizes else params
