"""Which axis of a convolution's operands and result plays which role."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer import InvalidParamsError
from shapeinfer.errors import quote

_STABLEHLO = re.compile(r"\[(.*)\]x\[(.*)\]->\[(.*)\]")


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
        raise _wrong(given, "three layouts, such as NHWC, HWIO and NHWC")
    if isinstance(given[1], str):
        # The kernel's layout gives the order of the spatial axes in strides and pads.
        spatial = [label for label in given[1] if label not in "OI"]
        return _by_label(given, list(zip(map(str, given), ("NC", "OI", "NC"), strict=True)), spatial)
    if len(given[0]) < 2 or any(sorted(axes) != list(range(len(given[0]))) for axes in given):
        raise _wrong(given, "three permutations of the same two or more axes")
    return Roles(*(tuple(map(int, axes)) for axes in given))


def _by_label(given: object, layouts: Sequence[tuple[Sequence[str], str]], spatial: list[str]) -> Roles:
    roles = []
    for layout, first_two in layouts:
        labels = [*first_two, *spatial]
        if sorted(layout) != sorted(set(labels)) or len(layout) != len(labels):
            raise _wrong(given, f"each of {', '.join(labels)} once in {''.join(layout)}")
        roles.append(tuple(map(layout.index, labels)))
    return Roles(*roles)


def _wrong(given: object, expected: str) -> InvalidParamsError:
    message = f"parameter 'dimension_numbers': expected {expected}, found {quote(given)}"
    return InvalidParamsError(message, expected=expected, found=given, field="params.dimension_numbers")
