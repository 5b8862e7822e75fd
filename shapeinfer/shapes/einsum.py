"""Einstein summation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim
from shapeinfer.errors import InvalidParamsError, quote
from shapeinfer.shapes.broadcasting import broadcast
from shapeinfer.shapes.checker import Checker, Shape

_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")
_MAX_TERM_LENGTH = 200

# A letter, or the place of an ellipsis's axis: -1 for its last.
Label: TypeAlias = str | int


class Term(NamedTuple):
    """The letters of one operand or of the output, before and after the ellipsis."""

    head: str
    ellipsis: bool
    tail: str

    @property
    def letters(self) -> str:
        return self.head + self.tail

    def labels(self, ellipsis_rank: int) -> list[Label]:
        """A label for each axis."""
        if not self.ellipsis:
            return list(self.letters)
        return [*self.head, *range(-ellipsis_rank, 0), *self.tail]

    def __str__(self) -> str:
        return f"{self.head}...{self.tail}" if self.ellipsis else self.letters


class Summation(NamedTuple):
    """An equation applied to shapes: the labels of each operand's axes and of the output's, and each label's size."""

    operands: list[list[Label]]
    output: list[Label]
    sizes: dict[Label, Dim]

    @property
    def shape(self) -> Shape:
        return tuple([self.sizes[label] for label in self.output])


def einsum(ctx: Checker, equation: str, shapes: Sequence[Sequence[Dim]]) -> Shape:
    """The shape that NumPy's `einsum` gives. Between operands, sizes broadcast."""
    terms, output = parse_equation(equation, len(shapes))
    return label_axes(ctx, terms, output, shapes).shape


def parse_equation(equation: str, operand_count: int) -> tuple[list[Term], Term]:
    """The terms of the operands, and that of the output."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = [_term(text, equation) for text in left.split(",")]
    if len(terms) != operand_count:
        raise _wrong(equation, f"it has {len(terms)} operands, but there are {operand_count} inputs")
    counts = Counter("".join([term.letters for term in terms]))
    if not arrow:
        unrepeated = sorted(letter for letter, count in counts.items() if count == 1)
        return terms, Term("", True, "".join(unrepeated))
    output = _term(right, equation)
    letters = set(output.letters)
    if len(letters) < len(output.letters) or not letters <= counts.keys():
        raise _wrong(equation, "the output's labels must be distinct, and stand in an operand")
    return terms, output


def label_axes(
    ctx: Checker, terms: Sequence[Term], output: Term, shapes: Sequence[Sequence[Dim]], broadcasts: str | None = None
) -> Summation:
    """Require the shapes to fit their terms and one another. `broadcasts` is as in `ops.einsum`."""
    operands = []
    sizes: dict[Label, Dim] = {}
    batch: Shape = ()  # the axes of the ellipses
    for index, (term, shape) in enumerate(zip(terms, shapes, strict=True)):
        ellipsis_rank = len(shape) - len(term.letters)
        if ellipsis_rank < 0 or (ellipsis_rank and not term.ellipsis):
            ctx.require(False, f"input {index} must fit '{term}'", found=shape)
        start = len(term.head)
        batch = broadcast(ctx, batch, shape[start : start + ellipsis_rank])
        labels = term.labels(ellipsis_rank)
        operands.append(labels)
        for letter, size in _letter_sizes(ctx, labels, shape).items():
            if letter not in sizes:
                sizes[letter] = size
            elif broadcasts is None or letter in broadcasts:
                (sizes[letter],) = broadcast(ctx, (sizes[letter],), (size,))
            else:
                sizes[letter] = ctx.merge(sizes[letter], size, f"the axes labelled {letter!r} must have one size")
    sizes.update(enumerate(batch, -len(batch)))
    return Summation(operands, output.labels(len(batch)), sizes)


def _letter_sizes(ctx: Checker, labels: Sequence[Label], shape: Sequence[Dim]) -> dict[str, Dim]:
    """The sizes in one operand, where a repeated letter takes a diagonal."""
    sizes: dict[str, Dim] = {}
    for label, size in zip(labels, shape, strict=True):
        if isinstance(label, int):
            continue
        if label in sizes:
            size = ctx.merge(sizes[label], size, f"a diagonal over {label!r} needs equal sizes")
        sizes[label] = size
    return sizes


def _term(text: str, equation: str) -> Term:
    match = _TERM.fullmatch(text) if len(text) < _MAX_TERM_LENGTH else None
    if not match:
        raise _wrong(equation, f"expected letters and at most one ellipsis, found {quote(text)}")
    return Term(match[1], bool(match[2]), match[3])


def _wrong(equation: str, why: str) -> InvalidParamsError:
    return InvalidParamsError(
        f"the equation {quote(equation)} is wrong: {why}", found=equation, field="params.equation"
    )
