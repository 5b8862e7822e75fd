"""Warnings for a request that may not mean what it says. A file's converter knew the engine, so a file gets none."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dims import Dim, eq
from shapeinfer.engine.context import Context
from shapeinfer.params import Params


def uses_default(ctx: Context, params: Params, *fields: str) -> bool:
    """Whether a request sets none of these fields."""
    return not ctx.from_file and params.model_fields_set.isdisjoint(fields)


def warn_of_default(ctx: Context, name: str, ours: str, pytorch: str) -> None:
    """Say that the answer rests on a default that PyTorch doesn't share."""
    ctx.warn("default_differs", f"without {name!r}, {ours}; {pytorch}. Set {name!r} to say which is meant")


def warn_of_overridden(ctx: Context, name: str, winner: str) -> None:
    """Say that a parameter has no effect, although it asks for another answer than `winner` does."""
    if not ctx.from_file:
        ctx.warn("unknown_param", f"parameter {name!r} is ignored: it disagrees with {winner}")


def surely_equal(ctx: Context, first: Sequence[Dim], second: Sequence[Dim]) -> bool:
    return len(first) == len(second) and all(ctx.decide(eq(a, b)) for a, b in zip(first, second, strict=True))


def surely_differ(ctx: Context, first: Sequence[Dim], second: Sequence[Dim]) -> bool:
    if len(first) != len(second):
        return True
    return any(ctx.decide(eq(a, b)) is False for a, b in zip(first, second, strict=True))
