"""The weights that a legacy layer holds itself. The XML gives their bytes and precision, so no .bin is needed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

from shapeinfer import dtypes
from shapeinfer.builtin.files import constants
from shapeinfer.builtin.rules.weights import WeightedParams, misfit_reason
from shapeinfer.dims import Truth, all_of, ceil_div, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import Rule
from shapeinfer.engine.tensor import Tensor
from shapeinfer.formats.ir import Net, NetLayer, dtype_of, integer
from shapeinfer.shapes import Shape


class WeightBlob(NamedTuple):
    name: str
    size: int  # in bytes
    dtype: str | None

    def as_tensor(self) -> Tensor:
        bits = dtypes.bits(self.dtype)
        return Tensor(None if bits is None else (self.size * 8 // bits,), self.dtype)


def weight_blobs(net: Net, layer: NetLayer) -> tuple[WeightBlob, ...]:
    """A layer's blobs, but for the empty ones. Each has its own precision, else its layer's, else the net's."""
    found = []
    for blob in constants.blobs(layer):
        precision = blob.get("precision") or layer.element.get("precision") or net.attributes.get("precision")
        if layer.type.lower() == "binaryconvolution" and blob.tag == "weights":
            precision = "BIN"  # whatever the file says
        size = integer(blob, "size", 0)
        if size > 0:
            found.append(WeightBlob(blob.tag, size, dtype_of(precision)))
    return tuple(found)


def with_blobs(rule: Rule, blobs: Sequence[WeightBlob]) -> Rule:
    """The rule for a layer that must also fit these blobs."""

    def function(ctx: Context, params: WeightedParams, data: Tensor, *rest: Tensor | None) -> Any:
        outputs = rule.function(ctx, params, data, *rest)
        _require_fit(ctx, params, data, blobs)
        return outputs

    return replace(rule, function=function)


def _require_fit(ctx: Context, params: WeightedParams, data: Tensor, blobs: Sequence[WeightBlob]) -> None:
    if data.shape is None:
        return
    shapes = params.weight_shapes(data.shape)
    for blob in blobs:
        if blob.name not in shapes:
            continue
        bits = dtypes.bits(blob.dtype)
        if bits is None:
            ctx.incomplete()
            continue
        held = blob.size * 8 // bits
        if held == 1 and params.shares_weights:
            continue
        needed = prod(shapes[blob.name])
        # Elements of less than a byte are packed, and the last byte may have room to spare.
        fits = eq(ceil_div(needed * bits, 8), blob.size) if bits < 8 else _has_count(shapes[blob.name], held)
        if fits is not True:
            expected = f"{needed} elements, for {list(shapes[blob.name])}"
            found = f"{held}, in {blob.size} bytes of {blob.dtype}"
            ctx.require(fits, misfit_reason(blob.name), expected=expected, found=found)


def _has_count(shape: Shape, held: int) -> Truth:
    """Whether a shape has `held` elements."""
    numbers = [size for size in shape if isinstance(size, int)]
    if prod(numbers) == held:
        # Each other size must then be 1. Unlike their product, that gives each input size its own range.
        return all_of(eq(size, 1) for size in shape if not isinstance(size, int))
    return eq(prod(shape), held)
