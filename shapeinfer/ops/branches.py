"""Branches, for any dialect's If."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapeinfer.dims import Truth, if_else, ne, negate
from shapeinfer.engine.context import Context
from shapeinfer.engine.scopes import conditionally
from shapeinfer.engine.tensor import Element, Tensor, as_dim
from shapeinfer.ops import values
from shapeinfer.ops.containers import OptionalInfo, Run, SequenceInfo, is_foreign, optional, sequence
from shapeinfer.shapes import join_dims

_MAX_PAIRED = 64  # longer sequences are joined as wholes, not element by element


def truth_of(ctx: Context, flag: Tensor, what: str = "the condition") -> Truth | None:
    """Whether a tensor of one element is non-zero. None where data decides."""
    ctx.one_element(flag, what)
    element = values.first_element(flag)
    if isinstance(element, float):
        return element != 0
    whole = as_dim(element)
    return None if whole is None else ctx.reduce(ne(whole, 0))


def join(ctx: Context, first: Tensor, second: Tensor, test: Truth | None = None) -> Tensor:
    """A tensor, sequence or optional that is `first` where `test` holds and `second` elsewhere.

    Without a test, it may be either. A dialect's own `detail` is lost unless the two tensors are equal.
    """
    if first == second or isinstance(test, bool):
        return second if test is False else first
    if not is_foreign(first) and not is_foreign(second):
        if "optional" in (first.dtype, second.dtype):
            return _join_optionals(ctx, OptionalInfo.of(first), OptionalInfo.of(second), test)
        if first.dtype == second.dtype == "sequence":
            return _join_sequences(ctx, SequenceInfo.of(first), SequenceInfo.of(second), test)
    dtype = first.dtype if first.dtype == second.dtype else None
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        ctx.incomplete()
        return Tensor(None, dtype)
    shape = tuple(join_dims(ctx, a, b, test) for a, b in zip(first.shape, second.shape, strict=True))
    if first.shape != second.shape:
        return Tensor(shape, dtype)
    left, right = values.listed(first), values.listed(second)
    if not left or not right:
        return Tensor(shape, dtype)
    return Tensor(shape, dtype, tuple(_join_elements(a, b, test) for a, b in zip(left, right, strict=True)))


def branch(
    ctx: Context,
    test: Truth | None,
    then: Callable[[], Sequence[Tensor]],
    otherwise: Callable[[], Sequence[Tensor]],
    *,
    join: Callable[[Context, Tensor, Tensor, Truth | None], Tensor] = join,
) -> list[Tensor]:
    """The outputs of `then` at the sizes where `test` holds, and of `otherwise` elsewhere. None: data decides.

    Each branch is a function that infers a body, as `lambda: body.run(ctx, inputs)` does, and both give equally many
    outputs. What a branch needs is required only where it runs. `join` makes one output of each pair.
    """
    if isinstance(test, bool):
        return list(then() if test else otherwise())
    first = conditionally(ctx, test, then)
    second = conditionally(ctx, None if test is None else negate(test), otherwise)
    if first is None:
        # Where neither can run, running one raises its error.
        return list(then() if second is None else second)
    if second is None:
        return list(first)
    return [join(ctx, a, b, test) for a, b in zip(first, second, strict=True)]


def _join_elements(first: Element, second: Element, test: Truth | None) -> Element:
    if first == second:
        return first
    a, b = as_dim(first), as_dim(second)
    if test is None or a is None or b is None:
        return None
    return if_else(test, a, b)


def _join_optionals(ctx: Context, first: OptionalInfo, second: OptionalInfo, test: Truth | None) -> Tensor:
    if first.present == second.present:
        present = first.present
    elif test is None or first.present is None or second.present is None:
        present = None
    else:
        present = (test & first.present) | (negate(test) & second.present)
    # An empty optional has no say in what the element looks like.
    if first.present is False:
        return optional(second.element, present)
    if second.present is False:
        return optional(first.element, present)
    element = join(ctx, first.element.one(ctx), second.element.one(ctx), test)
    return optional(Run.of(element), present)


def _join_sequences(ctx: Context, first: SequenceInfo, second: SequenceInfo, test: Truth | None) -> Tensor:
    dtype = first.dtype or second.dtype
    left, right = first.listed(_MAX_PAIRED), second.listed(_MAX_PAIRED)
    if left is not None and right is not None and len(left) == len(right):
        pairs = zip(left, right, strict=True)
        return sequence([Run.of(join(ctx, a.one(ctx), b.one(ctx), test)) for a, b in pairs], dtype)
    if first.length is None or second.length is None:
        length = None
    elif test is None:
        length = join_dims(ctx, first.length, second.length)
    else:
        # The runs of both follow each other, and those of the branch that isn't taken are empty.
        return sequence([*_only_where(test, first), *_only_where(negate(test), second)], dtype)
    common = SequenceInfo(first.runs + second.runs, dtype).common()
    return sequence([common.with_length(length)], dtype)


def _only_where(test: Truth, info: SequenceInfo) -> list[Run]:
    return [run.with_length(if_else(test, run.length, 0)) for run in info.runs if run.length is not None]
