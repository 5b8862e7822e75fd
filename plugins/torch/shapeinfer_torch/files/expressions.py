"""The formulas of a program: sizes in SymPy's notation, and guards in Python's.

PyTorch runs this text. Here it is only parsed, into steps from a fixed table of arithmetic.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from shapeinfer import dims
from shapeinfer.dims import Expr, Predicate

_MAX_EXPONENT = 8
_MAX_BITS = 4096
_INNERMOST_GROUP = re.compile(r"([\w.]*)\(([^()]*)\)")
_STEP = re.compile(r"_step([0-9]{1,9})")
_MAX_DEPTH = 200


class FormulaError(Exception):
    """Text that is no formula which can be read."""


def _rounding(function: Callable[[float], int]) -> Callable[[Any], Any]:
    return lambda value: value if isinstance(value, Expr) else function(value)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, float):
        return math.pow(base, exponent)
    if not isinstance(exponent, int) or not 0 <= exponent <= _MAX_EXPONENT:
        raise ValueError("the exponent is no small number")
    return math.prod([base] * exponent)


def _as_truth(value: Any) -> dims.Truth:
    return value if isinstance(value, bool | Predicate) else dims.ne(value, 0)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Add": lambda *terms: sum(terms),
    "Sub": operator.sub,
    "USub": operator.neg,
    "Mul": lambda *factors: math.prod(factors),
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": _power,
    "Max": lambda *values: dims.maximum(*values) if Expr in map(type, values) else max(values),
    "Min": lambda *values: dims.minimum(*values) if Expr in map(type, values) else min(values),
    "Abs": lambda value: dims.maximum(value, -value) if isinstance(value, Expr) else abs(value),
    "Integer": lambda value: value,
    "ToFloat": lambda value: value if isinstance(value, Expr) else float(value),
    "TruncToInt": _rounding(math.trunc),
    "FloorToInt": _rounding(math.floor),
    "CeilToInt": _rounding(math.ceil),
    "RoundToInt": _rounding(round),
    "Eq": lambda a, b: dims.eq(a, b) if Expr in (type(a), type(b)) else a == b,
    "NotEq": lambda a, b: dims.ne(a, b) if Expr in (type(a), type(b)) else a != b,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "And": lambda *members: dims.all_of([_as_truth(member) for member in members]),
    "Or": lambda *members: dims.any_of([_as_truth(member) for member in members]),
    "Not": lambda member: dims.negate(_as_truth(member)),
    "IfExp": lambda test, then, otherwise: dims.if_else(_as_truth(test), then, otherwise),
}
_SYNONYMS = {
    "Mult": "Mul",
    "PythonMod": "Mod",
    "CleanDiv": "FloorDiv",
    "PowByNatural": "Pow",
    "max": "Max",
    "min": "Min",
    "abs": "Abs",
    "float": "ToFloat",
    "int": "TruncToInt",
    "round": "RoundToInt",
    "math.trunc": "TruncToInt",
    "math.floor": "FloorToInt",
    "math.ceil": "CeilToInt",
    "torch.sym_max": "Max",
    "torch.sym_min": "Min",
    "torch.sym_float": "ToFloat",
}


class Formulas:
    """Many formulas, each known by the number of its last step. What they have in common is computed once."""

    def __init__(self) -> None:
        self._steps: list[tuple[str, Any]] = []
        self._numbers: dict[tuple[str, str], int] = {}
        self._groups: dict[str, str] = {}

    def add(self, text: str) -> int:
        try:
            # Guards repeat long terms hundreds of times, so each bracket is parsed once and then stands as a name.
            for _ in range(_MAX_DEPTH):
                text, count = _INNERMOST_GROUP.subn(self._group, text)
                if not count:
                    return self._parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last is how Python refuses deep nesting
            raise FormulaError from None
        raise FormulaError

    def values(self, names: Mapping[str, Any]) -> list[Any]:
        """The value of each step, with these values for the names. None where it has no formula."""
        values: list[Any] = []
        for kind, content in self._steps:
            if kind == "name":
                values.append(names.get(content))
            elif kind == "number":
                values.append(content)
            else:
                values.append(_apply(kind, [values[number] for number in content]))
        return values

    def names(self) -> list[str]:
        return [content for kind, content in self._steps if kind == "name"]

    def _group(self, match: re.Match[str]) -> str:
        text = match[0]
        if text not in self._groups:
            self._groups[text] = f" _step{self._parse(text)} "
        return self._groups[text]

    def _parse(self, text: str) -> int:
        if "\\" in text:
            raise FormulaError
        return self._step_of(ast.parse(text.strip(), mode="eval").body)

    def _step_of(self, node: ast.expr) -> int:
        match node:
            case ast.Name(id=name):
                earlier = _STEP.fullmatch(name)
                if earlier and int(earlier[1]) < len(self._steps):
                    return int(earlier[1])
                return self._step("name", name)
            case ast.Constant(value=int() | float() as number):
                return self._step("number", number)
            case ast.Call(func=ast.Name(id="Symbol"), args=[ast.Constant(value=str(name))]):
                return self._step("name", name)
            case ast.Call(func=function, args=operands, keywords=[]):
                return self._call(ast.unparse(function), operands)
            case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
                return self._call(type(op).__name__, [left, right])
            case ast.UnaryOp(op=unary, operand=operand):
                return self._call(type(unary).__name__, [operand])
            case ast.BoolOp(op=junction, values=members):
                return self._call(type(junction).__name__, members)
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                return self._call("IfExp", [test, then, otherwise])
        raise FormulaError

    def _call(self, name: str, operands: list[ast.expr]) -> int:
        name = _SYNONYMS.get(name, name)
        if name not in _FUNCTIONS:
            raise FormulaError
        return self._step(name, tuple(map(self._step_of, operands)))

    def _step(self, kind: str, content: Any) -> int:
        number = self._numbers.setdefault((kind, repr(content)), len(self._steps))
        if number == len(self._steps):
            self._steps.append((kind, content))
        return number


def _apply(name: str, operands: list[Any]) -> Any:
    kinds = set(map(type, operands))
    if type(None) in kinds:
        return None
    if float in kinds and (Expr in kinds or name == "IfExp"):
        # Formulas are whole numbers, so only a float such as 2.0 can be part of one.
        if not all(operand.is_integer() for operand in operands if isinstance(operand, float)):
            return None
        operands = [int(operand) if isinstance(operand, float) else operand for operand in operands]
    try:
        value = _FUNCTIONS[name](*operands)
    except MemoryError:
        raise
    except Exception:  # the operands are the file's: of a wrong kind or number, 0 as a divisor, or too complex
        return None
    if isinstance(value, int) and value.bit_length() > _MAX_BITS:
        return None
    return value
