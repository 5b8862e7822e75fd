"""What a file says of its inner tensors, set against what we infer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer.dims import Dim, Expr, is_vague, names_in
from shapeinfer.engine.context import Context
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.scopes import Mark
from shapeinfer.engine.tensor import Tensor

Declared = tuple[tuple[int | None, ...] | None, str | None]


class Dispute(NamedTuple):
    """An output that the file declares otherwise. A later layer's condition may still make the two equal."""

    layer: str | None
    output: int
    ours: tuple[Dim, ...]
    theirs: tuple[int | None, ...]


def warn_of(ctx: Context, disputes: Sequence[Dispute]) -> None:
    for layer, output, ours, theirs in disputes:
        if _differs(final := [ctx.simplify(size) for size in ours], theirs):
            sizes = ", ".join("?" if size is None else str(size) for size in theirs)
            message = f"output {output} is {final}, but the file declares [{sizes}]"
            ctx._problems.append(Problem("warning", "declared_differs", layer, message))


def reconcile(
    ctx: Context,
    inputs: Sequence[Tensor | None],
    outputs: tuple[Tensor, ...],
    declared: Sequence[Declared | None],
    before: Mark,
    disputes: list[Dispute],
) -> tuple[Tensor, ...]:
    """A layer's outputs, with the file's sizes where no rule can tell. A difference joins the `disputes`."""
    new_names, first_problem = before.new_names(), before.problems
    # What data decides differs from run to run, whatever the file says.
    open_names = {name for name in new_names if name in ctx._symbols and ctx._symbols[name].cause == "missing_value"}
    can_tell_nothing = any(p.code in ("unknown_type", "missing_value") for p in ctx._problems[first_problem:])
    settled, stood_in = [], False
    for index, (output, told) in enumerate(zip(outputs, declared, strict=True)):
        shape, dtype = told or (None, None)
        if output.dtype is None and dtype is not None and output.detail is None:
            output = output._replace(dtype=dtype)
        if shape is None or output.detail is not None:
            pass
        elif output.shape is None:
            if can_tell_nothing:
                # Fixed sizes behind dynamic inputs are mostly left over from the export, so only the rank counts.
                if None not in shape and any(Expr in map(type, tensor.shape or ()) for tensor in inputs if tensor):
                    shape = (None,) * len(shape)
                output = output.with_shape(ctx.fresh("unknown_type") if size is None else size for size in shape)
                stood_in = True
        elif _differs(output.shape, shape):
            disputes.append(Dispute(ctx._layer, index, output.shape, shape))
        elif open_names:
            pairs = zip(output.shape, shape, strict=True)
            merged = tuple(size if size is not None and names_in(own) & open_names else own for own, size in pairs)
            if merged != output.shape:
                output, stood_in = output.with_shape(merged), True
        settled.append(output)
    if stood_in:
        _say_so(ctx, first_problem)
        used = {name for output in settled for size in output.shape or () for name in names_in(size)}
        for name in () if len(ctx._conditions) > before.conditions else open_names - used:
            del ctx._symbols[name]
    return tuple(settled)


def _differs(ours: Sequence[Dim], theirs: Sequence[int | None]) -> bool:
    if len(ours) != len(theirs):
        return True
    return any(size is not None and own != size and not is_vague(own) for own, size in zip(ours, theirs, strict=True))


def _say_so(ctx: Context, first_problem: int) -> None:
    """One warning for the layer: why no rule could tell, and that the file's shape is used."""
    own = ctx._problems[first_problem:]
    cause = next((problem for problem in own if problem.code in ("unknown_type", "missing_value")), None)
    ctx._problems[first_problem:] = [problem for problem in own if problem is not cause]
    why = cause.message.partition(", so ")[0] if cause else "no rule can tell the output's sizes"
    ctx.warn(cause.code if cause else "missing_value", f"{why}, so the shape that the file declares stands in")
