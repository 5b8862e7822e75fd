"""Checks for a rule's tests: its formulas against its own numbers, and its manners with bad input."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping
from typing import Any

from shapeinfer.dims import Dim, Expr, evaluate, holds, names_in
from shapeinfer.engine.input_spec import TensorSpec, tensor_spec
from shapeinfer.engine.layer import Layer
from shapeinfer.engine.result import Result
from shapeinfer.engine.rule import Rule
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.engine.validation import names_of
from shapeinfer.errors import NeedsConcreteError, PluginError, ShapeInferError
from shapeinfer.holder import default_registry
from shapeinfer.registry.registry import Registry

__all__ = ["check_bad_input", "check_rule"]

_ODD_PARAMS: list[Any] = [
    None,
    0,
    -1,
    1,
    2,
    -7,
    2**31,
    2**63 - 1,
    0.5,
    "x",
    [],
    [0],
    [1],
    [-1, -1],
    [0, 0],
    [1] * 7,
    [2**40] * 2,
]
_ODD_ELEMENTS: list[Any] = [0, -1, 1, -2, 7, 2**40, -(2**63), 2**63 - 1, 0.5, "V", "V - 3", None]


def _layer(rule: Rule, case: Mapping[str, Any], registry: Registry | None) -> Layer:
    params, registry = case.get("params", {}), registry or default_registry()
    return Layer(rule, params, registry, version=case.get("version"), num_outputs=case.get("num_outputs"))


def _specs(rule: Rule, case: Mapping[str, Any] | None) -> tuple[Mapping[str, Any], list[TensorSpec | None]]:
    case = case or rule.example
    if case is None:
        raise AssertionError(f"{rule.name} has no example, and no case was given")
    return case, [None if given is None else tensor_spec(given) for given in case.get("inputs", ())]


def check_rule(
    rule: Rule, case: Mapping[str, Any] | None = None, *, tries: int = 60, registry: Registry | None = None
) -> Result:
    """Assert that a rule's symbolic answer agrees with its concrete ones, and give its answer to the case.

    The case, by default the rule's example, must work. Each size of its inputs without a value becomes a
    name. At `tries` seeded sizes nearby, the conditions must hold exactly where the concrete rule succeeds,
    and the formulas and bounds must fit its shapes.
    """
    case, specs = _specs(rule, case)
    layer = _layer(rule, case, registry)
    answer = layer.infer(*specs)
    own: dict[str, int] = {}
    named = list(specs)
    for index, spec in enumerate(specs):
        if spec and spec.shape is not None and spec.value is None:
            shape = [f"d{index}_{axis}" if size != 0 else 0 for axis, size in enumerate(spec.shape)]
            own |= {
                n: s if isinstance(s, int) else 8 for n, s in zip(shape, spec.shape, strict=True) if isinstance(n, str)
            }
            named[index] = spec._replace(shape=tuple(shape))
    try:
        symbolic = layer.infer(*named)
    except NeedsConcreteError:
        return answer
    for sizes in _sizes_near(own, tries):
        concrete = [s and s._replace(shape=s.shape and tuple(sizes.get(str(d), d) for d in s.shape)) for s in named]
        _compare(layer, symbolic, concrete, sizes)
    return answer


def _sizes_near(own: dict[str, int], tries: int) -> Iterator[dict[str, int]]:
    yield own
    rng = random.Random(0)
    for _ in range(tries if own else 0):
        # Sizes that are equal in the case mostly have to be, so they often change together.
        chosen = rng.choice(list(own))
        new = rng.choice([1, 2, own[chosen] + 1, own[chosen] * 2, rng.randint(1, 40)])
        together = rng.random() < 0.6
        yield {n: new if n == chosen or (together and size == own[chosen]) else size for n, size in own.items()}


def _compare(layer: Layer, symbolic: Result, inputs: list[TensorSpec | None], sizes: dict[str, int]) -> None:
    where = f"{layer.rule.name} at {[spec and spec.shape for spec in inputs]}"
    checkable = [c for c in symbolic.conditions if names_in(c.predicate) <= sizes.keys()]
    broken = next((c for c in checkable if not holds(c.predicate, sizes)), None)
    try:
        concrete = layer.infer(*inputs)
    except PluginError:
        raise
    except ShapeInferError as error:
        vague = not state_of(symbolic).complete or len(checkable) < len(symbolic.conditions)
        if not broken and not vague:
            raise AssertionError(f"{where} fails ({error}), but no condition says so") from None
        return
    if broken:
        raise AssertionError(f"{where} works, but is said to need {broken.expr}")
    pairs = zip(symbolic.outputs, concrete.outputs, strict=False)
    if len(symbolic.outputs) != len(concrete.outputs) or not all(_fits(*pair, symbolic, sizes) for pair in pairs):
        raise AssertionError(f"{where} gives {concrete.shapes}, but its formulas are {symbolic.shapes}")


def _fits(formula: Tensor, actual: Tensor, symbolic: Result, sizes: dict[str, int]) -> bool:
    def same(dim: Dim, size: Dim) -> bool:
        if isinstance(size, Expr):
            return True
        if names_in(dim) <= sizes.keys():
            return evaluate(dim, sizes) == size
        info = symbolic.symbols.get(str(dim))
        return info is None or info.min <= size <= (size if info.max is None else info.max)

    if formula.shape is None or actual.shape is None:
        return True
    elements = zip(formula.value or (), actual.value or (), strict=False)
    return (
        len(formula.shape) == len(actual.shape)
        and all(map(same, formula.shape, actual.shape))
        and all(same(a, b) for a, b in elements if isinstance(a, int | Expr) and isinstance(b, int))
    )


def check_bad_input(
    rule: Rule, case: Mapping[str, Any] | None = None, *, tries: int = 300, registry: Registry | None = None
) -> None:
    """Assert that a rule answers or refuses cleanly, when a case's parameters, ranks, sizes and values are spoilt."""
    case, specs = _specs(rule, case)
    rng = random.Random(0)
    fields = sorted(names_of(rule.params).fields)
    for _ in range(tries):
        spoilt, inputs = {**case, "params": dict(case.get("params", {}))}, list(specs)
        for _ in range(rng.randint(1, 2)):
            roll = rng.random()
            if roll < 0.3 and fields:
                spoilt["params"][rng.choice(fields)] = rng.choice(_ODD_PARAMS)
            elif roll < 0.35:
                spoilt["num_outputs"] = rng.choice([0, 1, 2, 5])
            elif roll < 0.45 or not inputs:
                inputs = rng.choice([inputs[:-1], [*inputs, TensorSpec((2,))], [*inputs[:-1], None, *inputs[-1:]]])
            else:
                index = rng.randrange(len(inputs))
                inputs[index] = _spoil(inputs[index] or TensorSpec((1,)), rng)
        try:
            _layer(rule, spoilt, registry).infer(*inputs).to_json()
        except ShapeInferError as error:
            if isinstance(error, PluginError) or "needs concrete sizes:" in error.message:
                raise AssertionError(f"{error} with {spoilt['params']} and {inputs}") from error


def _spoil(spec: TensorSpec, rng: random.Random) -> TensorSpec:
    shape: list[Any] = list(spec.shape or ())
    if spec.value and rng.random() < 0.7:
        value = list(spec.value)
        value[rng.randrange(len(value))] = rng.choice(_ODD_ELEMENTS)
        value = rng.choice([value, value, value[:-1], [*value, 1]])
        return spec._replace(shape=spec.shape if len(value) == len(spec.value) else (len(value),), value=tuple(value))
    if shape:
        shape[rng.randrange(len(shape))] = rng.choice([0, 1, 3, 2**40, "S", "Z:0.."])
    options = [None, (), spec.shape, tuple(shape), tuple(shape), tuple(shape[1:]), (*shape, 2), (None,) * len(shape)]
    return TensorSpec(rng.choice(options), spec.dtype)
