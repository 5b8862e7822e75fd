"""The fast path of `Layer.shapes`: the layer's own symbolic answer, compiled into a function on plain ints.

For a convolution of one input, the generated function reads like this:

    match inputs:
        case [[s0_0, s0_1, s0_2]] if <each is an int from 1 to 2**30 - 1> and <the limits are as they were>:
            if <the layer's conditions>:
                return ((s0_0, 64, (s0_2 + 1)//2),)
    return fall_back(inputs)
"""

from __future__ import annotations

import marshal
from collections import Counter
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, TypeAlias

from shapeinfer.dims import Expr, Predicate, symbol
from shapeinfer.dims.compiling import Emitter, define
from shapeinfer.engine.result import Result
from shapeinfer.engine.state import state_of
from shapeinfer.errors import ShapeInferError
from shapeinfer.limits import Limits, get_limits

# What is fixed in one case of the function. An input that is a list of sizes has its rank here, and its sizes vary.
# Any other input, such as a constant, has its fingerprint here, and must be the same in each call.
Signature: TypeAlias = tuple[int | bytes, ...]

_CALLS_BEFORE_COMPILING = 32  # compiling costs about as much as this many plain calls
_MAX_SIGNATURES = 8
_MAX_SIZE = (1 << 30) - 1  # larger sizes take the plain path
_MAX_FINGERPRINT_BYTES = 1024
_MAX_DIMS = 64
_MAX_DIGITS = 19  # of a size that compiled code gives. Under a lower limit, the plain path must check each


class ShapesCompiler:
    """Counts a layer's calls, and compiles a case for each signature that keeps coming."""

    def __init__(self, infer: Callable[..., Result], fall_back: Callable[[tuple[Any, ...]], Any]) -> None:
        self._infer = infer
        self._calls = Counter[tuple[Signature, Limits]]()
        self._cases: list[str] = []
        self._globals: dict[str, object] = {
            "fall_back": fall_back,
            "fingerprint": _fingerprint,
            "get_limits": get_limits,
        }
        self._lock = Lock()

    def count(self, inputs: Sequence[Any]) -> Callable[..., Any] | None:
        """Count a call. Where that adds a case, give the new function."""
        signature, limits = _signature_of(inputs), get_limits()
        if signature is None or limits.max_digits < _MAX_DIGITS:
            return None
        key = signature, limits
        with self._lock:
            if key not in self._calls and len(self._calls) >= _MAX_SIGNATURES:
                return None
            self._calls[key] += 1
            if self._calls[key] != _CALLS_BEFORE_COMPILING:
                return None
            case = self._case(signature, inputs, limits)
            if case is None:
                return None
            self._cases += case
            return define("*inputs", ["match inputs:", *self._cases, "return fall_back(inputs)"], self._globals)

    def _case(self, signature: Signature, inputs: Sequence[Any], limits: Limits) -> list[str] | None:
        """The lines of one `case`. None where formulas can't tell all that the rule would."""
        variables: list[str] = []
        patterns: list[str] = []
        guards: list[str] = []
        symbolic_inputs = []
        for index, (fixed, given) in enumerate(zip(signature, inputs, strict=True)):
            if isinstance(fixed, int):
                names = [f"s{index}_{axis}" for axis in range(fixed)]
                variables += names
                patterns.append(f"[{','.join(names)}]")
                symbolic_inputs.append([symbol(name, 1, _MAX_SIZE) for name in names])
            else:
                constant = f"constant{len(self._globals)}"
                self._globals[constant] = fixed
                patterns.append(f"given{index}")
                guards.append(f"fingerprint(given{index})=={constant}")
                symbolic_inputs.append(given)
        if len(variables) > _MAX_DIMS:
            return None
        try:
            answer = self._infer(*symbolic_inputs)
        except ShapeInferError:
            return None
        body = _body(answer, variables)
        if body is None:
            return None
        name = f"limits{len(self._globals)}"
        self._globals[name] = limits
        guard = " and ".join([*_size_guards(variables), *guards, f"get_limits() in ({name},)"])  # `is`, or else `==`
        return [f" case [{','.join(patterns)}] if {guard}:", *[f"  {line}" for line in body]]


def _size_guards(variables: Sequence[str]) -> list[str]:
    if not variables:
        return []
    types = [f"type({name})" for name in variables]
    ranges = [f"0<{name}<={_MAX_SIZE}" for name in variables]
    return [" is ".join([*types, "int"]), *ranges]


def _body(answer: Result, variables: Sequence[str]) -> list[str] | None:
    """Statements that return the answer's shapes where its conditions hold."""
    state = state_of(answer)
    if not state.complete or answer.symbols.keys() != set(variables):
        return None
    code = Emitter({name: name for name in variables})
    predicates = [condition.predicate for condition in answer.conditions] + state.exact_while
    shapes = []
    for shape in answer.shapes:
        if shape is None:
            return None
        shapes.append(f"{code.shape(shape)},")
        for size in shape:
            # The plain path checks huge sizes against the limits.
            if isinstance(size, Expr) and isinstance(fits := size < 1 << 63, Predicate):
                predicates.append(fits)
    test = " and ".join(map(code.truth, predicates)) or "True"
    return [*code.lines, f"if {test}: return ({''.join(shapes)})"]


def _signature_of(inputs: Sequence[Any]) -> Signature | None:
    signature: list[int | bytes] = []
    for given in inputs:
        if isinstance(given, tuple | list) and all(type(size) is int for size in given):
            signature.append(len(given))
        elif (given is None or type(given) is dict) and (found := _fingerprint(given)) and _is_json(given):
            signature.append(found)
        else:
            return None
    return tuple(signature)


def _fingerprint(value: Any) -> bytes | None:
    """A small value as bytes. Unlike `==`, they tell 1 from 1.0 and True, and don't change when the value does."""
    try:
        found = marshal.dumps(value, 2)
    except ValueError:
        return None
    return found if len(found) <= _MAX_FINGERPRINT_BYTES else None


def _is_json(value: Any) -> bool:
    """Whether a value is of JSON's types throughout. A fingerprint holds NumPy's numbers without their dtype."""
    if type(value) is dict:
        return all(map(_is_json, value)) and all(map(_is_json, value.values()))
    if type(value) in (list, tuple):
        return all(map(_is_json, value))
    return value is None or type(value) in (int, float, bool, str)
