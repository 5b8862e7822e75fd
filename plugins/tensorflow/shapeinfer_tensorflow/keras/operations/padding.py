"""Adding to the ends of axes."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Sizes, invalid_param, split_list
from shapeinfer_tensorflow.dialects import keras


def _pairs(given: Any) -> Any:
    """A number, or one pair, stands for every axis."""
    given = split_list(given)
    is_flat = isinstance(given, list | tuple) and not any(isinstance(item, list | tuple) for item in given)
    return [given] if is_flat else given


class PadParams(Params):
    pad_width: Annotated[tuple[Sizes, ...], BeforeValidator(_pairs)]
    mode: Literal["constant", "reflect", "symmetric"] = "constant"


@keras.rule("ops.pad", kind="rearrange", example=example([2, 5], pad_width=[[0, 0], [1, 2]]))
def pad(ctx: Context, params: PadParams, x: Tensor, constant_values: Tensor | None = None) -> Tensor:
    """Add to both ends of each axis."""
    pairs = params.pad_width
    if any(len(pair) not in (1, 2) for pair in pairs):
        raise invalid_param("pad_width", "a pair for each axis", [list(pair) for pair in pairs])
    if len(pairs) == 1:
        pairs *= len(ctx.dims(x))
    begin, end = [pair[0] for pair in pairs], [pair[-1] for pair in pairs]
    return ops.pad(ctx, x.with_shape(ctx.dims(x, len(pairs))), begin, end, mode=params.mode)
