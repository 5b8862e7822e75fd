"""Whether some statements imply another: a proof that they do, or sizes at which they don't."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from shapeinfer.analysis.examples import example_sizes
from shapeinfer.dims import Dim, Predicate, Truth, all_of, holds, names_in, negate
from shapeinfer.dims.atoms import Choice, Division, Extremum, Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dims.expr import Expr
from shapeinfer.dims.facts import NO_FACTS
from shapeinfer.dims.logic import Comparison, Junction, members_of
from shapeinfer.dims.polynomial import atoms_of
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.dims.sizeset import SizeSet
from shapeinfer.dims.solving import THOROUGH, solve

_MOST_STEPS = 600
_MOST_SIZES_TRIED = 256  # a name with no more sizes than this is tried at each
_MOST_FIRST_CHOICES = 32
_EVER_LARGER = [1 << power for power in range(2, 32, 2)]
_GAVE_UP = (TooComplexError, ZeroDivisionError)


def implies(known: Sequence[Truth], goal: Truth) -> bool:
    """True only with a proof."""
    if goal is True or goal in known:
        return True
    try:
        return _Refutation().refutes([*_related(known, goal), negate(goal)])
    except _GAVE_UP:
        return False


def counterexamples(known: Sequence[Truth], goal: Truth, usual: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Sizes at which all that is known holds, and the goal doesn't. They keep to the `usual` ones where they can."""
    statements = [*known, negate(goal)]
    for changed in _candidates(statements, sorted(names_in(goal)), usual):
        sizes = {**usual, **changed}
        with suppress(ZeroDivisionError, KeyError):
            if all(holds(statement, sizes) for statement in statements):
                yield sizes


def _candidates(statements: list[Truth], names: list[str], usual: Mapping[str, int]) -> Iterator[dict[str, int]]:
    yield {}
    for name in names:
        with suppress(*_GAVE_UP):
            others = Rewriter({other: size for other, size in usual.items() if other != name})
            alone = all_of(map(others.truth, statements))
            if isinstance(alone, Predicate) and len(alone.symbols) == 1 and (sizes := solve(alone, THOROUGH)):
                # A 1 comes last, since it broadcasts.
                yield from ({name: size} for start in (2, 0) for size in islice(sizes.members(start), 1))
    *known, wanted = statements
    cases = members_of(wanted, False) if isinstance(wanted, Predicate) else ()
    for case in dict.fromkeys((wanted, *cases)):
        with suppress(*_GAVE_UP):
            if (found := example_sizes([*known, case])) is not None:
                yield found
    # Where the other names must follow the goal's, one of those is chosen first.
    for chosen in _first_choices(wanted):
        with suppress(*_GAVE_UP):
            if (found := example_sizes(map(Rewriter(chosen).truth, statements))) is not None:
                yield chosen | found


def _first_choices(wanted: Truth) -> Iterator[dict[str, int]]:
    if isinstance(wanted, bool):
        return
    own = min(wanted.symbols, key=lambda own: own.name)
    allowed = solve(wanted, THOROUGH) if len(wanted.symbols) == 1 else None
    sizes = islice(allowed.members(own.min), _MOST_FIRST_CHOICES) if allowed else ()
    for size in (*sizes, *_EVER_LARGER):
        if own.min <= size and (own.max is None or size <= own.max):
            yield {own.name: size}


def _related(known: Sequence[Truth], goal: Truth) -> list[Truth]:
    """The statements that share a name with the goal, directly or through others."""
    names = names_in(goal)
    while True:
        related = [statement for statement in known if names_in(statement) & names]
        reached = names.union(*map(names_in, related))
        if reached == names:
            return related
        names = reached


class _Refutation:
    """Shows that statements can't all hold, by splitting them into cases until the algebra decides each."""

    def __init__(self) -> None:
        self.steps_left = _MOST_STEPS

    def refutes(self, statements: Iterable[Truth]) -> bool:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise TooComplexError
        whole = _simplified(all_of(statements))
        if isinstance(whole, bool):
            return not whole
        parts = members_of(whole, True)
        allowed = _allowed_sizes(parts)
        if any(sizes.is_empty() for sizes in allowed.values()):
            return True
        if len(whole.symbols) == 1 and allowed:
            return False
        cases = _by_alternative(parts) or _by_size(whole, allowed) or _by_branch(parts)
        return bool(cases) and all(map(self.refutes, cases))


def _simplified(statement: Truth) -> Truth:
    """A statement that follows from this one: each part is read in the light of those before it, both ways round."""
    for _ in range(2):
        if isinstance(statement, bool):
            break
        facts, parts = NO_FACTS, []
        for part in reversed(members_of(statement, True)):
            parts.append(facts.reduce(part))
            facts = facts.assume(parts[-1])
        statement = all_of(parts)
    return statement


def _allowed_sizes(parts: Sequence[Predicate]) -> dict[Symbol, SizeSet]:
    """For each name, the sizes that the statements about it alone allow."""
    allowed = {}
    for own in sorted({own for part in parts for own in part.symbols}, key=lambda own: own.name):
        alone = all_of(part for part in parts if part.symbols == {own})
        if isinstance(alone, Predicate) and (sizes := solve(alone, THOROUGH)):
            allowed[own] = sizes
    return allowed


def _by_alternative(parts: Sequence[Predicate]) -> list[list[Truth]]:
    for either in reversed(parts):
        if isinstance(either, Junction) and len(either.symbols) > 1:
            return [[case if part is either else part for part in parts] for case in either.members]
    return []


def _by_size(whole: Predicate, allowed: Mapping[Symbol, SizeSet]) -> list[list[Truth]]:
    options = []
    for own in whole.symbols:
        declared = range(own.min, own.min + _MOST_SIZES_TRIED + 1 if own.max is None else own.max + 1)
        sizes = list(islice(allowed[own].members(own.min) if own in allowed else declared, _MOST_SIZES_TRIED + 1))
        if len(sizes) <= _MOST_SIZES_TRIED:
            options.append((len(sizes), own.name, sizes))
    if not options:
        return []
    _, name, sizes = min(options)
    return [[Rewriter({name: size}).truth(whole)] for size in sizes]


def _by_branch(parts: Sequence[Predicate]) -> list[list[Truth]]:
    """A case for each value that a `min`, a `max` or an `if` can have."""
    compared = (part.base for part in parts if isinstance(part, Comparison))
    atom = next((atom for base in compared for atom in _branching(base)), None)
    if atom is None:
        return []
    if isinstance(atom, Choice):
        branches = [(atom.test, atom.then), (negate(atom.test), atom.otherwise)]
    else:
        branches = [
            (all_of(atom.sign * (chosen - other) >= 0 for other in atom.operands), chosen) for chosen in atom.operands
        ]
    return [[test, *map(_Replacer(atom, value).truth, parts)] for test, value in branches]


def _branching(dim: Dim) -> Iterator[Choice | Extremum]:
    for atom in atoms_of(dim) if isinstance(dim, Expr) else ():
        if isinstance(atom, Choice | Extremum):
            yield atom
        elif isinstance(atom, Division):
            yield from _branching(atom.numerator)


class _Replacer(Rewriter):
    def __init__(self, atom: Choice | Extremum, value: Dim) -> None:
        super().__init__({})
        self._atoms[atom] = value
