"""XLA's general convolution."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from pydantic import model_validator

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, CountsPerAxis, Dtype, Flags, Size, invalid_param
from shapeinfer.shapes import dilated, per_axis, spatial_names
from shapeinfer_xla.dialect import xla
from shapeinfer_xla.rules.promotion import higher_precision
from shapeinfer_xla.rules.windows import WindowParams

_STABLEHLO = re.compile(r"\[(.*)\]x\[(.*)\]->\[(.*)\]")
_NAMES = {"dilations": "rhs_dilation", "input_dilations": "lhs_dilation"}


class Roles(NamedTuple):
    """For each tensor, its batch and feature axes (the kernel's: output and input features), then the spatial ones."""

    lhs: tuple[int, ...]
    rhs: tuple[int, ...]
    out: tuple[int, ...]


def parse_roles(given: str | Sequence[str] | Sequence[Sequence[int]]) -> Roles:
    """From JAX's `("NHWC", "HWIO", "NHWC")` or lists of axes, or StableHLO's `[b,0,1,f]x[0,1,i,o]->[b,0,1,f]`."""
    if isinstance(given, str):
        if match := _STABLEHLO.fullmatch(given.replace(" ", "")):
            lhs, rhs, out = (group.split(",") for group in match.groups())
            return _by_label(given, [(lhs, "bf"), (rhs, "oi"), (out, "bf")], [str(i) for i in range(len(lhs) - 2)])
        given = given.replace(",", " ").split()
    if len(given) != 3:
        raise invalid_param("dimension_numbers", "three layouts, such as NHWC, HWIO and NHWC", given)
    if isinstance(given[1], str):
        # The kernel's layout gives the order of the spatial axes in strides and pads.
        spatial = [label for label in given[1] if label not in "OI"]
        lhs_layout, rhs_layout, out_layout = map(str, given)
        return _by_label(given, [(lhs_layout, "NC"), (rhs_layout, "OI"), (out_layout, "NC")], spatial)
    if len(given[0]) < 2 or any(sorted(axes) != list(range(len(given[0]))) for axes in given):
        raise invalid_param("dimension_numbers", "three permutations of the same two or more axes", given)
    lhs_axes, rhs_axes, out_axes = (tuple(map(int, axes)) for axes in given)
    return Roles(lhs_axes, rhs_axes, out_axes)


def _by_label(given: object, layouts: Sequence[tuple[Sequence[str], str]], spatial: list[str]) -> Roles:
    """From three layouts, each with the labels of its two axes that aren't spatial."""
    roles = []
    for layout, first_two in layouts:
        labels = [*first_two, *spatial]
        if sorted(layout) != sorted(set(labels)) or len(layout) != len(labels):
            raise invalid_param("dimension_numbers", f"each of {', '.join(labels)} once in {''.join(layout)}", given)
        roles.append(tuple(map(layout.index, labels)))
    lhs, rhs, out = roles
    return Roles(lhs, rhs, out)


class ConvolutionParams(WindowParams):
    dimension_numbers: str | tuple[str, ...] | tuple[tuple[Size, ...], ...] | None = None
    lhs_dilation: CountsPerAxis = 1
    rhs_dilation: CountsPerAxis = 1
    window_reversal: Flags | None = None
    feature_group_count: Count = 1
    batch_group_count: Count = 1
    preferred_element_type: Dtype | None = None

    ignored = ("precision", "precision_config")

    @cached_property
    def roles(self) -> Roles | None:
        return None if self.dimension_numbers is None else parse_roles(self.dimension_numbers)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.feature_group_count > 1 and self.batch_group_count > 1:
            raise ValueError("at most one of feature_group_count and batch_group_count may exceed 1")
        dilations = self.lhs_dilation if isinstance(self.lhs_dilation, tuple) else (self.lhs_dilation,)
        if isinstance(self.padding, str) and set(dilations) - {1}:
            raise ValueError(f"with an lhs_dilation, padding must be pairs of numbers: found {self.padding}")
        self.roles  # noqa: B018 - wrong dimension numbers are refused when the layer is built
        return self


@xla.rule(
    "convolution",
    kind="window",
    aliases=["conv_general_dilated"],
    example=example(
        [1, 224, 224, 3],
        [7, 7, 3, 64],
        dimension_numbers=["NHWC", "HWIO", "NHWC"],
        window_strides=[2, 2],
        padding="SAME",
    ),
)
def convolution(ctx: Context, params: ConvolutionParams, lhs: Tensor, rhs: Tensor) -> Tensor:
    """Slide a kernel over an input, in any layout, with both dilations and with feature or batch groups."""
    # Put the axes in the order of their roles, which is the default layout.
    roles = params.roles
    if roles is not None:
        ctx.require_rank(lhs, len(roles.lhs), what="lhs")
        ctx.require_rank(rhs, len(roles.rhs), what="rhs")
        lhs = ops.transpose(ctx, lhs.without_value(), roles.lhs)
        rhs = ops.transpose(ctx, rhs.without_value(), roles.rhs)
    for taps in (rhs.shape or ())[2:]:
        ctx.require(taps >= 1, "the kernel can't be empty", found=taps)
    y = ops.convolution(
        ctx,
        lhs,
        rhs,
        None,
        params.window(params.rhs_dilation, params.lhs_dilation, _NAMES),
        groups=params.feature_group_count,
        batch_groups=params.batch_group_count,
        too_small="empty",
    )
    _require_room_for_pads(ctx, params, lhs)
    if y.rank is not None:
        per_axis(params.window_reversal, y.rank - 2, "window_reversal")  # only its length matters
    if roles is not None:
        y = ops.transpose(ctx, y, [roles.out.index(axis) for axis in range(len(roles.out))])
    dtype = _dtype(ctx, lhs, rhs)
    return y.with_dtype(params.preferred_element_type or dtype)


def _require_room_for_pads(ctx: Context, params: ConvolutionParams, lhs: Tensor) -> None:
    """Negative pads may take away all of an axis, but no more. The input has the default layout."""
    if lhs.shape is None or isinstance(params.padding, str):
        return
    sizes = lhs.shape[2:]
    dilations = per_axis(params.lhs_dilation, len(sizes), "lhs_dilation")
    for axis, name in enumerate(spatial_names(len(sizes))):
        added = 2 * params.padding if isinstance(params.padding, int) else sum(params.padding[axis])
        if added < 0:
            size = dilated(ctx, sizes[axis], dilations[axis])
            reason = f"the negative padding can't exceed the {name}"
            ctx.require(size >= -added, reason, expected=f"at least {-added}", found=size)


def _dtype(ctx: Context, lhs: Tensor, rhs: Tensor) -> str | None:
    if lhs.dtype is None or rhs.dtype is None or lhs.dtype == rhs.dtype:
        return ops.first_dtype(lhs, rhs)
    message = f"XLA takes {lhs.dtype} with {rhs.dtype}, but JAX refuses a convolution of two dtypes"
    ctx.warn("ambiguous", message)
    return higher_precision(lhs, rhs)
