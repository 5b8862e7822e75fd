"""A layer type: one function on dims, and what its signature and decorator say of it."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from shapeinfer.core.tensor import Tensor
from shapeinfer.params import Params

Kind: TypeAlias = Literal[
    "input",
    "constant",
    "output",
    "state",
    "identity",
    "elementwise",
    "normalization",
    "window",
    "product",
    "rearrange",
    "shape",
    "generate",
    "resize",
    "reduction",
    "detection",
    "recurrent",
    "sparse",
    "sequence",
    "control",
    "other",
]
_KINDS = get_args(Kind)
RuleFunction: TypeAlias = Callable[..., Tensor | Sequence[Tensor]]


class InputSlot(NamedTuple):
    name: str
    optional: bool
    variadic: bool


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Rule:
    """Made by `rule`. Calling it calls its function, so that one rule can build on another."""

    name: str
    domain: str
    since: int
    kind: Kind
    summary: str
    aliases: tuple[str, ...]
    inputs: tuple[InputSlot, ...]
    outputs: int
    params: type[Params]
    example: Mapping[str, Any] | None
    replaces: bool
    function: RuleFunction = field(repr=False)
    plugin: str = "unregistered"

    @cached_property
    def _arity(self) -> range:
        """The numbers of inputs that it takes."""
        required = max((index + 1 for index, slot in enumerate(self.inputs) if not slot.optional), default=0)
        return range(required, sys.maxsize if self.inputs and self.inputs[-1].variadic else len(self.inputs) + 1)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __repr__(self) -> str:
        return f"<Rule {self.domain}/{self.name} since {self.since}>"


def rule(
    name: str,
    *,
    domain: str = "ie",
    since: int = 1,
    kind: Kind = "other",
    aliases: Sequence[str] = (),
    summary: str | None = None,
    example: Mapping[str, Any] | None = None,
    outputs: int = 1,
    inputs: Sequence[str] | None = None,
    params: type[Params] | None = None,
    replaces: bool = False,
) -> Callable[[RuleFunction], Rule]:
    """Declare a type, from a function `(ctx, params, *inputs)` that returns a Tensor or several.

    The docstring's first line is the summary, the annotation of `params` its model, and the other arguments name
    the inputs: one with a default is optional, and `*rest` takes any number. `summary`, `params` and `inputs`
    (`["x", "bias?", "*rest"]`) stand in for these where one function serves many types.
    `example` holds a request's `params`, `inputs` and `num_outputs`. `outputs` is how many there are
    where the rule can't tell. `replaces` takes over a type that is registered already.
    """
    if not isinstance(name, str) or not name or not domain:
        raise TypeError('a rule needs a name and a domain: write @rule("Name", domain="acme")')
    if kind not in _KINDS:
        raise TypeError(f"rule {name}: the kind must be one of {', '.join(_KINDS)}; found {kind!r}")

    def declare(function: RuleFunction) -> Rule:
        annotation, slots = _signature(name, function)
        return Rule(
            name=name,
            domain=domain,
            since=since,
            kind=kind,
            summary=summary or (function.__doc__ or "").strip().partition("\n")[0],
            aliases=tuple(aliases),
            inputs=slots if inputs is None else _named_slots(inputs),
            outputs=outputs,
            params=params or _params_of(name, function, annotation),
            example=example,
            replaces=replaces,
            function=function,
        )

    return declare


@lru_cache(256)  # one function often serves many types
def _signature_of(function: RuleFunction) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _signature(name: str, function: RuleFunction) -> tuple[object, tuple[InputSlot, ...]]:
    """The annotation of the parameters, and the inputs."""
    arguments = _signature_of(function)
    if len(arguments) < 2:
        raise TypeError(f"rule {name}: the function must take (ctx, params, *inputs)")
    return arguments[1].annotation, tuple(
        InputSlot(a.name, a.default is not a.empty or a.kind is a.VAR_POSITIONAL, a.kind is a.VAR_POSITIONAL)
        for a in arguments[2:]
        if a.kind not in (a.KEYWORD_ONLY, a.VAR_KEYWORD)
    )


def _named_slots(names: Sequence[str]) -> tuple[InputSlot, ...]:
    return tuple(InputSlot(n.strip("*?"), n[0] == "*" or n[-1] == "?", n[0] == "*") for n in names)


def _params_of(name: str, function: RuleFunction, annotation: object) -> type[Params]:
    if annotation is inspect.Parameter.empty:
        return Params
    if isinstance(annotation, str):
        first, *rest = annotation.split(".")
        annotation = getattr(inspect.unwrap(getattr(function, "func", function)), "__globals__", {}).get(first)
        for attribute in rest:
            annotation = getattr(annotation, attribute, None)
    if not (isinstance(annotation, type) and issubclass(annotation, Params)):
        raise TypeError(f"rule {name}: annotate the second argument with a module-level subclass of Params")
    return annotation


def rules_in(*modules: ModuleType) -> list[Rule]:
    """The rules that stand at the top level of these modules, alone or in lists."""
    found: dict[Rule, None] = {}
    for module in modules:
        for value in vars(module).values():
            for item in value if type(value) in (list, tuple) else (value,):
                if isinstance(item, Rule):
                    found[item] = None
    return list(found)
