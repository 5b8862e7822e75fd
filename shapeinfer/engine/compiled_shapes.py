"""A layer's own symbolic answer for some input ranks, compiled into a function on plain ints."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from shapeinfer.dims import Expr, symbol
from shapeinfer.dims.compiling import Emitter, define
from shapeinfer.engine.result import Result
from shapeinfer.errors import ShapeInferError

# For each input: its rank where it is a list of ints, else its fingerprint.
Signature: TypeAlias = tuple[int | bytes, ...]

_LARGEST = (1 << 30) - 1  # larger sizes take the plain path
_MAX_FINGERPRINT = 1024
_MAX_DIMS = 64


def fingerprint(value: Any) -> bytes | None:
    """Bytes that are equal only for equal JSON-like values of equal types, if one of the two `is_plain`."""
    try:
        found = marshal.dumps(value, 2)
    except ValueError:
        return None
    return found if len(found) <= _MAX_FINGERPRINT else None


def is_plain(value: Any) -> bool:
    """Whether a value is of JSON's types throughout. Marshal writes NumPy's as bare bytes, which could be anything."""
    if type(value) is dict:
        return all(map(is_plain, value.values())) and all(map(is_plain, value))
    return all(map(is_plain, value)) if type(value) in (list, tuple) else type(value) in _SCALARS


_SCALARS = frozenset((int, str, float, bool, type(None)))


def signature_of(inputs: Sequence[Any]) -> Signature | None:
    signature: list[int | bytes] = []
    for given in inputs:
        if isinstance(given, tuple | list) and all(type(size) is int for size in given):
            signature.append(len(given))
        elif (given is None or type(given) is dict) and (found := fingerprint(given)) and is_plain(given):
            signature.append(found)
        else:
            return None
    return tuple(signature)


class Specializer:
    """Collects a case for each signature, and compiles them into one function."""

    def __init__(self, infer: Callable[..., Result], fall_back: Callable[[tuple[Any, ...]], Any]) -> None:
        self._infer = infer
        self._names: dict[str, object] = {"fall_back": fall_back, "fingerprint": fingerprint}
        self._cases: list[str] = []

    def add(self, signature: Signature, inputs: Sequence[Any]) -> Callable[..., Any] | None:
        """The function, now with this signature too. None where formulas can't stand for the rule."""
        variables = [
            [f"s{i}_{axis}" for axis in range(n)] if isinstance(n, int) else [] for i, n in enumerate(signature)
        ]
        flat = [name for names in variables for name in names]
        symbolic = [
            [symbol(name, 1, _LARGEST) for name in names] if isinstance(kind, int) else given
            for kind, names, given in zip(signature, variables, inputs, strict=True)
        ]
        with suppress(ShapeInferError):
            answer = self._infer(*symbolic) if len(flat) <= _MAX_DIMS else None
            if answer and answer.symbols.keys() == set(flat) and not answer._ctx._may_hide_conditions:
                case = self._case(signature, variables, answer)
                self._cases += case
                lines = ["match inputs:", *self._cases, "return fall_back(inputs)"]
                return define("*inputs", lines, self._names) if self._cases else None
        return None

    def _case(self, signature: Signature, variables: list[list[str]], answer: Result) -> list[str]:
        flat = [name for names in variables for name in names]
        patterns, guards = [], [f"{' is '.join(f'type({name})' for name in flat)} is int"] if flat else []
        guards += [f"0<{name}<={_LARGEST}" for name in flat]
        for index, (kind, names) in enumerate(zip(signature, variables, strict=True)):
            patterns.append(f"[{','.join(names)}]" if isinstance(kind, int) else f"given{index}")
            if isinstance(kind, bytes):
                self._names[constant := f"constant{len(self._names)}"] = kind
                guards.append(f"fingerprint(given{index})=={constant}")
        code = Emitter({name: name for name in flat})
        ctx = answer._ctx
        predicates = [*(condition.predicate for condition in answer.conditions), *ctx._reach]
        shapes = []
        for shape in answer.shapes:
            if shape is None:
                return []
            shapes.append(code.shape(shape) + ",")
            limits = [size < 1 << 63 for size in shape if isinstance(size, Expr)]
            predicates += [limit for limit in limits if not isinstance(limit, bool)]
        tests = " and ".join(map(code.truth, predicates))
        body = [*code.lines, f"{f'if {tests}: ' if tests else ''}return ({''.join(shapes)})"]
        return [f" case [{','.join(patterns)}] if {' and '.join(guards) or 'True'}:", *(f"  {line}" for line in body)]
