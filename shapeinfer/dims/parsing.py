"""Reading dims and conditions from text. The grammar is a subset of Python's; nothing is evaluated."""

from __future__ import annotations

import keyword
import operator
import re
from collections.abc import Callable

from shapeinfer.dims.atoms import symbol
from shapeinfer.dims.comparison import eq, ne
from shapeinfer.dims.errors import DimLimitError, DimSyntaxError, TooComplexError
from shapeinfer.dims.expr import Dim
from shapeinfer.dims.logic import Predicate, Truth, all_of, any_of, negate
from shapeinfer.dims.selection import if_else, maximum, minimum

_TOKEN = re.compile(r"[0-9]+(?!\w)|\w+|//|[<>=!]=|\S")
_FUNCTIONS = {"min": minimum, "max": maximum}
_PRODUCTS: dict[str, Callable[[Dim, Dim], Dim]] = {"*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_COMPARISONS: dict[str, Callable[[Dim, Dim], Truth]] = {
    "==": eq,
    "!=": ne,
    ">=": lambda a, b: a >= b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    "<": lambda a, b: a < b,
}


def is_name(text: str) -> bool:
    """Whether text can name a size in an expression."""
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text) and text not in _FUNCTIONS


def parse(text: str, resolve: Callable[[str], Dim] = symbol, *, max_depth: int = 32, max_digits: int = 80) -> Dim:
    """The dim that text spells. `resolve` gives the size for each name."""
    parser = _Parser(text, resolve, max_depth, max_digits)
    return parser.as_dim(parser.whole())


def parse_condition(text: str, resolve: Callable[[str], Dim] = symbol) -> Truth:
    """The statement that text spells."""
    parser = _Parser(text, resolve, 32, 80)
    return parser.as_truth(parser.whole())


class _Parser:
    def __init__(self, text: str, resolve: Callable[[str], Dim], max_depth: int, max_digits: int) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]  # a stack, with "" for the end
        self.resolve = resolve
        self.max_depth = max_depth
        self.max_digits = max_digits
        self.depth = -1

    def whole(self) -> Dim | Truth:
        try:
            value = self.choice()
        except ZeroDivisionError:
            raise DimSyntaxError("it divides by 0") from None
        except (TooComplexError, RecursionError):
            raise DimSyntaxError("it is too complex") from None
        if self.tokens[-1]:
            raise self.unexpected("an operator (+ - * // %)")
        return value

    def unexpected(self, expected: str) -> DimSyntaxError:
        found = repr(self.tokens[-1]) if self.tokens[-1] else "the end"
        return DimSyntaxError(f"expected {expected}, found {found}")

    def take(self, *tokens: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in tokens else ""

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(repr(token))

    def as_dim(self, value: Dim | Truth) -> Dim:
        if isinstance(value, bool | Predicate):
            raise DimSyntaxError("expected a size, found a condition")
        return value

    def as_truth(self, value: Dim | Truth) -> Truth:
        if not isinstance(value, bool | Predicate):
            raise DimSyntaxError("expected a condition, found a size")
        return value

    def choice(self) -> Dim | Truth:
        self.depth += 1
        if self.depth > self.max_depth:
            raise DimLimitError("depth", self.depth)
        value = self.junction("or")
        if self.take("if"):
            test = self.as_truth(self.junction("or"))
            self.expect("else")
            value = if_else(test, self.as_dim(value), self.as_dim(self.choice()))
        self.depth -= 1
        return value

    def junction(self, word: str) -> Dim | Truth:
        members: list[Dim | Truth] = []
        while not members or self.take(word):
            members.append(self.junction("and") if word == "or" else self.comparison())
        if len(members) == 1:
            return members[0]
        return (any_of if word == "or" else all_of)([self.as_truth(member) for member in members])

    def comparison(self) -> Dim | Truth:
        negations = 0
        while self.take("not"):
            negations += 1
        value = self.sum()
        links, left = [], value
        while op := self.take(*_COMPARISONS):
            right = self.sum()
            links.append(_COMPARISONS[op](self.as_dim(left), self.as_dim(right)))
            value, left = all_of(links), right
        if negations:
            value = negate(self.as_truth(value)) if negations % 2 else self.as_truth(value)
        return value

    def sum(self) -> Dim | Truth:
        value = self.product()
        while op := self.take("+", "-"):
            left, right = self.as_dim(value), self.as_dim(self.product())
            value = left + right if op == "+" else left - right
        return value

    def product(self) -> Dim | Truth:
        value = self.signed()
        while op := self.take(*_PRODUCTS):
            left, right = self.as_dim(value), self.as_dim(self.signed())
            value = _PRODUCTS[op](left, right)
        return value

    def signed(self) -> Dim | Truth:
        signs = []
        while sign := self.take("-", "+"):
            signs.append(sign)
        value = self.operand()
        if not signs:
            return value
        dim = self.as_dim(value)
        return -dim if signs.count("-") % 2 else dim

    def operand(self) -> Dim | Truth:
        token = self.tokens[-1]
        if self.take("("):
            value = self.choice()
            self.expect(")")
            return value
        if self.take(*_FUNCTIONS):
            self.expect("(")
            operands = [self.as_dim(self.choice())]
            while self.take(","):
                operands.append(self.as_dim(self.choice()))
            self.expect(")")
            return _FUNCTIONS[token](*operands)
        if token.isascii() and token.isdigit():
            if len(token) > self.max_digits:
                raise DimLimitError("digits", len(token))
            return int(self.tokens.pop())
        if token.isidentifier() and not keyword.iskeyword(token):
            return self.resolve(self.tokens.pop())
        raise self.unexpected("a number or a name")
