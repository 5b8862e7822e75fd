"""Types that join or split tensors along one axis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from shapeinfer import ops
from shapeinfer.builtin.dialect import ie
from shapeinfer.builtin.rules.parameters import LayerParams
from shapeinfer.builtin.rules.surprises import surely_differ, uses_default, warn_of_default
from shapeinfer.dialect import example
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidParamsError
from shapeinfer.limits import get_limits
from shapeinfer.params import Int, Sizes


class ConcatParams(LayerParams):
    axis: Int = 1


class SplitParams(LayerParams):
    axis: Int = 1
    out_sizes: Sizes

    ignored = ("num_split",)
    slips = {"sizes": "out_sizes", "split": "out_sizes", "split_lengths": "out_sizes"}

    def check_request(self, given: Mapping[str, Any]) -> Iterable[str]:
        count = str(len(self.out_sizes))
        if str(given.get("num_split", count)).strip() != count:
            return ["parameter 'num_split' is ignored: it disagrees with 'out_sizes'"]
        return []


@ie.rule("Concat", kind="rearrange", example=example([1, 64, 28, 28], [1, 32, 28, 28], axis=1))
def concat(ctx: Context, params: ConcatParams, first: Tensor, *rest: Tensor) -> Tensor:
    """Join the inputs along an axis; they must agree on the others."""
    output = ops.concat(ctx, (first, *rest), params.axis)
    if rest and uses_default(ctx, params, "axis") and all(_may_join_on_axis_0(ctx, first, other) for other in rest):
        warn_of_default(ctx, "axis", "Concat joins along axis 1", "torch.cat joins along axis 0")
    return output


def _may_join_on_axis_0(ctx: Context, first: Tensor, other: Tensor) -> bool:
    """Where inputs can't, a request can't have meant that axis."""
    if first.shape is None or other.shape is None:
        return False
    return not surely_differ(ctx, first.shape[1:], other.shape[1:])


@ie.rule("Split", kind="rearrange", example=example([1, 6, 4, 4], axis=1, out_sizes=[2, 4]))
def split(ctx: Context, params: SplitParams, data: Tensor) -> list[Tensor]:
    """Cut an axis into parts of `out_sizes`, one output each."""
    count = len(params.out_sizes)
    get_limits().check("max_tensors_per_layer", count, "the number of a layer's outputs")
    if count == 0 or ctx.num_outputs not in (None, count):
        expected = ctx.num_outputs if count else "at least 1"
        message = f"out_sizes needs an entry for each output: expected {expected}, found {count}"
        raise InvalidParamsError(message, expected=expected, found=count, field="params.out_sizes")
    parts = ops.split(ctx, data, params.axis, params.out_sizes)
    if count > 1 and uses_default(ctx, params, "axis") and data.shape and data.shape[0] == sum(params.out_sizes):
        warn_of_default(ctx, "axis", "the parts are cut from axis 1", "torch.split cuts axis 0")
    return parts


ie.variant(split, "Slice", summary="Cut an axis into parts of `out_sizes`; the same as Split.")
