"""Split and Slice, whose parts a legacy IR gives only through their output ports."""

from __future__ import annotations

from typing import Any

from shapeinfer import ops
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import Rule, rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.formats.ir import NetLayer
from shapeinfer.params import Count, Int, Params


class EqualParts(Params):
    axis: Int = 1
    num_split: Count


def _equal_parts(ctx: Context, params: EqualParts, data: Tensor) -> list[Tensor]:
    return ops.split_evenly(ctx, data, params.axis, params.num_split)


# These rules are the reader's own, and are in no registry: the registered Split needs `out_sizes`.
EQUAL_PARTS = {
    name.lower(): rule(name, kind="rearrange", quick=True, channels_first=True)(_equal_parts)
    for name in ("Split", "Slice")
}


def with_parts(layer: NetLayer, params: dict[str, Any]) -> tuple[Rule | str, dict[str, Any]]:
    """The rule and the parameters for a Split.

    Where `num_split` says that the parts are equal, they follow the input's size.
    Otherwise they have the sizes on the output ports, and an input of another size is a mismatch.
    """
    if params.get("out_sizes"):
        return layer.type, params
    axis = params.get("axis", "").strip() or "1"
    if _has_equal_parts(layer, params):
        return EQUAL_PARTS[layer.type.lower()], {"axis": axis, "num_split": len(layer.outputs)}
    sizes = _declared_parts(layer, axis)
    if not sizes or None in sizes:
        return layer.type, params  # the rule reports that `out_sizes` is missing
    return layer.type, params | {"out_sizes": sizes}


def _has_equal_parts(layer: NetLayer, params: dict[str, Any]) -> bool:
    count = len(layer.outputs)
    if count == 1:
        return True
    declared_shapes = {port.dims for port in layer.outputs if port.dims}
    return params.get("num_split", "").strip() == str(count) and len(declared_shapes) <= 1


def _declared_parts(layer: NetLayer, axis: str) -> list[int | None]:
    """Each output port's size along the axis. The list is empty where a port declares no dims."""
    if not all(port.dims for port in layer.outputs):
        return []
    try:
        return [port.dims[int(axis)] for port in layer.outputs]
    except (ValueError, IndexError):
        # The axis is wrong. The rule reports that before it looks at the sizes, so any will do.
        return [0] * len(layer.outputs)
