"""Checks for a rule's tests: its formulas against its own numbers, and its manners with bad input."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping
from typing import Any

from shapeinfer.dims import Dim, Expr, UndecidedError, evaluate, holds, names_in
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
_ODD_SIZES: list[Any] = [0, 1, 3, 2**40, "S", "Z:0.."]
_USUAL_SIZE = 8  # tried where a case has a name in place of a number


def _layer(rule: Rule, case: Mapping[str, Any], registry: Registry | None) -> Layer:
    params = case.get("params", {})
    registry = registry or default_registry()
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
    named, own_sizes = _with_names(specs)
    try:
        symbolic = layer.infer(*named)
    except NeedsConcreteError:
        return answer  # the rule has no formulas to check
    for sizes in _sizes_near(own_sizes, tries):
        _compare(layer, symbolic, [_at_sizes(spec, sizes) for spec in named], sizes)
    return answer


def _with_names(specs: list[TensorSpec | None]) -> tuple[list[TensorSpec | None], dict[str, int]]:
    """The inputs with a name for each size, and the size that each name replaces."""
    named = list(specs)
    own_sizes: dict[str, int] = {}
    for index, spec in enumerate(specs):
        if spec is None or spec.shape is None or spec.value is not None:
            continue
        shape = list(spec.shape)
        for axis, size in enumerate(spec.shape):
            if size != 0:  # a name is at least 1
                name = f"d{index}_{axis}"
                shape[axis] = name
                own_sizes[name] = size if isinstance(size, int) else _USUAL_SIZE
        named[index] = spec._replace(shape=tuple(shape))
    return named, own_sizes


def _at_sizes(spec: TensorSpec | None, sizes: dict[str, int]) -> TensorSpec | None:
    if spec is None or spec.shape is None:
        return spec
    return spec._replace(shape=tuple(sizes.get(str(dim), dim) for dim in spec.shape))


def _sizes_near(own_sizes: dict[str, int], tries: int) -> Iterator[dict[str, int]]:
    """The case's own sizes, and then `tries` variations of them."""
    yield own_sizes
    if not own_sizes:
        return
    rng = random.Random(0)
    for _ in range(tries):
        chosen = rng.choice(list(own_sizes))
        old = own_sizes[chosen]
        new = rng.choice([1, 2, old + 1, old * 2, rng.randint(1, 40)])
        changed = [chosen]
        # Sizes that are equal in the case mostly have to be, so they often change together.
        if rng.random() < 0.6:
            changed = [name for name, size in own_sizes.items() if size == old]
        yield own_sizes | dict.fromkeys(changed, new)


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
    # A rule may keep its answer and only warn of sizes that don't fit.
    if broken and not any(problem.code == "shape_mismatch" for problem in concrete.problems):
        raise AssertionError(f"{where} works, but is said to need {broken.expr}")
    same_count = len(symbolic.outputs) == len(concrete.outputs)
    pairs = zip(symbolic.outputs, concrete.outputs, strict=False)
    if not same_count or not all(_tensor_fits(formula, actual, symbolic, sizes) for formula, actual in pairs):
        raise AssertionError(f"{where} gives {concrete.shapes}, but its formulas are {symbolic.shapes}")


def _tensor_fits(formula: Tensor, actual: Tensor, symbolic: Result, sizes: dict[str, int]) -> bool:
    """Whether a symbolic output agrees with the concrete one, in its shape and in the integers that it holds."""
    if formula.shape is None or actual.shape is None:
        return True
    if len(formula.shape) != len(actual.shape):
        return False
    pairs = list(zip(formula.shape, actual.shape, strict=True))
    for element, number in zip(formula.value or (), actual.value or (), strict=False):
        if isinstance(element, int | Expr) and isinstance(number, int):
            pairs.append((element, number))
    return all(_dim_fits(dim, size, symbolic, sizes) for dim, size in pairs)


def _dim_fits(dim: Dim, size: Dim, symbolic: Result, sizes: dict[str, int]) -> bool:
    if isinstance(size, Expr):
        return True  # the concrete rule doesn't know the size either
    if names_in(dim) <= sizes.keys():
        return evaluate(dim, sizes) == size
    bounds = symbolic.symbols.get(str(dim))
    if bounds is None:
        return True  # a formula in unknown sizes has no bounds of its own
    return bounds.min <= size and (bounds.max is None or size <= bounds.max)


def check_bad_input(
    rule: Rule, case: Mapping[str, Any] | None = None, *, tries: int = 300, registry: Registry | None = None
) -> None:
    """Assert that a rule answers or refuses cleanly, when a case's parameters, ranks, sizes and values are spoilt."""
    case, specs = _specs(rule, case)
    rng = random.Random(0)
    fields = sorted(names_of(rule.params).fields)
    for _ in range(tries):
        spoilt, inputs = _spoil_case(case, specs, fields, rng)
        try:
            _layer(rule, spoilt, registry).infer(*inputs).to_json()
        except ShapeInferError as error:
            if _is_fault_of_rule(error):
                raise AssertionError(f"{error} with {spoilt['params']} and {inputs}") from error


def _is_fault_of_rule(error: ShapeInferError) -> bool:
    """Whether the rule crashed, or took the truth value of a comparison that the sizes leave open."""
    return isinstance(error, PluginError) or isinstance(error.__cause__, UndecidedError)


def _spoil_case(
    case: Mapping[str, Any], specs: list[TensorSpec | None], fields: list[str], rng: random.Random
) -> tuple[dict[str, Any], list[TensorSpec | None]]:
    """Copies of a case and of its inputs, with one or two odd things in them."""
    spoilt = {**case, "params": dict(case.get("params", {}))}
    inputs = list(specs)
    for _ in range(rng.randint(1, 2)):
        roll = rng.random()
        if roll < 0.3 and fields:
            odd = rng.choice(_ODD_PARAMS)
            spoilt["params"][rng.choice(fields)] = odd
        elif roll < 0.35:
            spoilt["num_outputs"] = rng.choice([0, 1, 2, 5])
        elif roll < 0.45 or not inputs:
            one_fewer = inputs[:-1]
            one_more = [*inputs, TensorSpec((2,))]
            with_gap = [*inputs[:-1], None, *inputs[-1:]]
            inputs = rng.choice([one_fewer, one_more, with_gap])
        else:
            index = rng.randrange(len(inputs))
            spec = inputs[index] or TensorSpec((1,))
            if spec.value and rng.random() < 0.7:
                inputs[index] = _spoil_value(spec, rng)
            else:
                inputs[index] = _spoil_shape(spec, rng)
    return spoilt, inputs


def _spoil_value(spec: TensorSpec, rng: random.Random) -> TensorSpec:
    """The input with an odd element, and half of the time with another length."""
    value = list(spec.value or ())
    length = len(value)
    odd = rng.choice(_ODD_ELEMENTS)
    value[rng.randrange(length)] = odd
    value = rng.choice([value, value, value[:-1], [*value, 1]])
    shape = spec.shape if len(value) == length else (len(value),)
    return spec._replace(shape=shape, value=tuple(value))


def _spoil_shape(spec: TensorSpec, rng: random.Random) -> TensorSpec:
    """The input without its value, and mostly with an odd size or rank."""
    sizes: list[Any] = list(spec.shape or ())
    if sizes:
        odd = rng.choice(_ODD_SIZES)
        sizes[rng.randrange(len(sizes))] = odd
    with_odd_size = tuple(sizes)
    shapes = [
        None,
        (),
        spec.shape,
        with_odd_size,
        with_odd_size,  # twice as likely as the others
        with_odd_size[1:],
        (*with_odd_size, 2),
        tuple(None for _ in sizes),
    ]
    return TensorSpec(rng.choice(shapes), spec.dtype)
