"""Branches, for any dialect's If."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from shapeinfer.dims import Condition, Dim, Predicate, Truth, if_else, is_vague, ne, negate
from shapeinfer.dims.conditions import divides_by_symbol
from shapeinfer.dims.facts import Facts
from shapeinfer.engine.cases import MAX_CASES, cases_of, give, resolved, take_back, without_cases
from shapeinfer.engine.context import Context
from shapeinfer.engine.records import Branches, Record
from shapeinfer.engine.scopes import conditionally
from shapeinfer.engine.state import Mark, state_of
from shapeinfer.engine.tensor import Cases, Element, Tensor, as_dim
from shapeinfer.errors import ShapeInferError
from shapeinfer.ops import values
from shapeinfer.ops.containers import OptionalInfo, Run, SequenceInfo, is_foreign, optional, sequence
from shapeinfer.shapes import join_dims
from shapeinfer.shapes.branches import shared_dim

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

    Without a test, it may be either. Where no one tensor can tell both, as with two ranks or a dialect's own `detail`,
    the result has what they share. If a rule returns it unchanged, and the test is on the inputs' sizes, a model's
    later layers are still inferred for each of the two, up to 16 cases of one tensor.
    """
    return give(ctx, _join(ctx, take_back(ctx, first), take_back(ctx, second), test))


def _join(ctx: Context, first: Tensor, second: Tensor, test: Truth | None) -> Tensor:
    if first == second or isinstance(test, bool):
        return second if test is False else first
    # A `_` name may stand for another size in each iteration of a loop, so a test on one is not kept.
    if test is None or is_vague(test) or _is_unknown(first) or _is_unknown(second):
        return _in_common(ctx, without_cases(first), without_cases(second), test)

    ours, theirs = first.detail, second.detail
    if isinstance(ours, Cases) and isinstance(theirs, Cases) and _share_their_test(ours, theirs):
        # Joined case by case, the two need no more cases than either had.
        first, second = _join(ctx, ours.then, theirs.then, test), _join(ctx, ours.otherwise, theirs.otherwise, test)
        test = ours.test
        if first == second:
            return first
    can_keep_cases = len(cases_of(first)) + len(cases_of(second)) <= MAX_CASES
    if can_keep_cases and first.rank != second.rank and "optional" not in (first.dtype, second.dtype):
        common = Tensor(None, first.dtype if first.dtype == second.dtype else None)
    else:
        common = _in_common(ctx, without_cases(first), without_cases(second), test, is_final=not can_keep_cases)
        if not can_keep_cases or not _loses_something(common, first, second):
            return common
    return common._replace(content=None, detail=Cases(test, first, second))


def _is_unknown(tensor: Tensor) -> bool:
    return tensor.shape is None and tensor.detail is None


def _share_their_test(first: Cases, second: Cases) -> bool:
    # A test with a division may rely on the tests around it to keep the divisor from 0.
    return first.test is second.test and not divides_by_symbol(first.test)


def _loses_something(common: Tensor, first: Tensor, second: Tensor) -> bool:
    """Whether each of two tensors tells later layers more than what they have in common does."""
    if is_foreign(first) or is_foreign(second):  # cases count as foreign
        return True
    if first.content is None or second.content is None:
        return False
    return common.content is None or None in (values.listed(common) or ())


def _in_common(ctx: Context, first: Tensor, second: Tensor, test: Truth | None, *, is_final: bool = True) -> Tensor:
    """One tensor for both. It `is_final` where no cases are kept beside it."""
    if not is_foreign(first) and not is_foreign(second):
        if "optional" in (first.dtype, second.dtype):
            return _join_optionals(ctx, OptionalInfo.of(first), OptionalInfo.of(second), test)
        if first.dtype == second.dtype == "sequence":
            return _join_sequences(ctx, SequenceInfo.of(first), SequenceInfo.of(second), test)
    dtype = first.dtype if first.dtype == second.dtype else None
    if first.shape is None or second.shape is None or len(first.shape) != len(second.shape):
        if is_final:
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
    return both_ways(ctx, test, then, otherwise, where="where its body runs", join=join)


class _Side(NamedTuple):
    """A branch that can run: what it gives, what it needs, and all that is known where it has run."""

    outputs: list[Tensor]
    conditions: list[Condition]
    records: tuple[Record, ...]
    facts: Facts


def both_ways(
    ctx: Context,
    test: Truth | None,
    then: Callable[[], Sequence[Tensor]],
    otherwise: Callable[[], Sequence[Tensor]],
    *,
    where: str,
    join: Callable[[Context, Tensor, Tensor, Truth | None], Tensor] = join,
) -> list[Tensor]:
    """`branch`. `where` starts the reason of a condition that only one side has."""
    if isinstance(test, bool):
        return list(then() if test else otherwise())
    on_sizes = test is not None
    failures: list[ShapeInferError] = []
    first = conditionally(ctx, test, lambda: _side(ctx, then, on_sizes, failures))
    opposite = None if test is None else negate(test)
    second = conditionally(ctx, opposite, lambda: _side(ctx, otherwise, on_sizes, failures))
    if first is None or second is None:
        only = first or second
        if only is None and not on_sizes:
            raise failures[0]  # to infer a branch again would take twice as long at each level of nesting
        if only is None:
            return list(then())  # neither can run, and running one raises its error
        for condition in only.conditions:
            ctx.require(condition.predicate, condition.reason)
        # Where data decides, the other branch may still be asked for, though it fails.
        state_of(ctx).records += only.records if on_sizes or not only.records else [Branches(None, only.records)]
        return [give(ctx, output) for output in only.outputs]

    if test is not None:
        _require_of_each_side(ctx, test, first, second, where)
    if first.records or second.records:
        state_of(ctx).records.append(Branches(test, first.records, second.records))
    outputs = []
    for a, b in zip(first.outputs, second.outputs, strict=True):
        # With a test, `join` can keep two values as they are.
        if test is None or a.content is None or b.content is None:
            a, b = _with_shared_sizes(a, first.facts, b, second.facts)
        outputs.append(join(ctx, give(ctx, a), give(ctx, b), test))
    return outputs


def _side(
    ctx: Context, infer: Callable[[], Sequence[Tensor]], on_sizes: bool, failures: list[ShapeInferError]
) -> _Side:
    """Infer a branch. Its records are left to the caller, and its conditions too where the sizes decide if it runs."""
    state = state_of(ctx)
    mark = Mark(state)
    try:
        outputs = [resolved(take_back(ctx, output), state.facts) for output in infer()]
    except ShapeInferError as error:
        failures.append(error)
        if on_sizes:
            mark.go_back()  # its sizes will be ruled out, so no check is missing for them
        raise
    facts = state.facts
    if not on_sizes:
        return _Side(outputs, [], mark.take_records(), facts)
    return _Side(outputs, mark.take_conditions(), mark.take_records(), facts)


def _require_of_each_side(ctx: Context, test: Predicate, first: _Side, second: _Side, where: str) -> None:
    # What holds on both sides is required outright, which makes a plain size rule and a fact for later layers.
    for side, other in ((first, second), (second, first)):
        for condition in side.conditions:
            if not divides_by_symbol(condition.predicate) and other.facts.reduce(condition.predicate) is True:
                ctx.require(condition.predicate, condition.reason)
    for side, elsewhere in ((first, negate(test)), (second, test)):
        for condition in side.conditions:
            ctx.require(elsewhere | condition.predicate, f"{where}, {condition.reason}")


def _with_shared_sizes(first: Tensor, first_facts: Facts, second: Tensor, second_facts: Facts) -> tuple[Tensor, Tensor]:
    """Both tensors, with one formula for each axis where one is right whichever branch ran."""
    if first.shape is None or second.shape is None or first.rank != second.rank or first.shape == second.shape:
        return first, second
    pairs = []
    for a, b in zip(first.shape, second.shape, strict=True):
        shared = shared_dim(a, first_facts, b, second_facts)
        pairs.append((a, b) if shared is None else (shared, shared))
    return _reworded(first, [a for a, _ in pairs]), _reworded(second, [b for _, b in pairs])


def _reworded(tensor: Tensor, shape: Sequence[Dim]) -> Tensor:
    """A tensor with other formulas for the same sizes."""
    if tensor.shape == tuple(shape):
        return tensor
    return tensor._replace(shape=tuple(shape), content=None)  # a listed value needs numbers for its sizes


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
