"""Sizes as integers or as expressions with the same arithmetic, and statements about them."""

# isort: off
from shapeinfer.dims.expr import Dim, Expr, evaluate  # first: it ties the simplifier to the operators

# isort: on
from shapeinfer.dims.atoms import symbol
from shapeinfer.dims.comparison import eq, ne
from shapeinfer.dims.conditions import Condition
from shapeinfer.dims.division import ceil_div
from shapeinfer.dims.errors import DimSyntaxError, UndecidedError
from shapeinfer.dims.logic import Predicate, Truth, all_of, any_of, holds, negate
from shapeinfer.dims.parsing import parse, parse_condition
from shapeinfer.dims.rewriting import is_vague, names_in, substitute
from shapeinfer.dims.selection import if_else, maximum, minimum

__all__ = [
    "Condition",
    "Dim",
    "DimSyntaxError",
    "Expr",
    "Predicate",
    "Truth",
    "UndecidedError",
    "all_of",
    "any_of",
    "ceil_div",
    "eq",
    "evaluate",
    "holds",
    "if_else",
    "is_vague",
    "maximum",
    "minimum",
    "names_in",
    "ne",
    "negate",
    "parse",
    "parse_condition",
    "substitute",
    "symbol",
]
