"""A layer type: one function on dims, and what its signature and decorator say of it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import ModuleType
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, get_args

from typing_extensions import ParamSpec, TypeVar

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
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
DEFAULT_DOMAIN = "ie"


class _Unversioned(int):
    """Version 1, for a rule that names none. Where it replaces a type, it replaces every version."""


UNVERSIONED = _Unversioned(1)

Outputs: TypeAlias = Tensor | Sequence[Tensor]
RuleFunction: TypeAlias = Callable[..., Outputs]
# From a type's name, its parameters as they were given and inputs that hold numbers, to outputs with values.
Evaluator: TypeAlias = Callable[[Context, str, Mapping[str, Any], Sequence[Tensor | None]], Sequence[Tensor] | None]
# With these defaults, a bare `Rule` in an annotation is any rule.
_Arguments = ParamSpec("_Arguments", default=...)
_Outputs = TypeVar("_Outputs", default=Any, covariant=True)
_Given = ParamSpec("_Given")
_Returned = TypeVar("_Returned", bound=Outputs)


class InputSlot(NamedTuple):
    name: str
    optional: bool
    variadic: bool

    def __str__(self) -> str:
        """As `rule(inputs=...)` spells it."""
        if self.variadic:
            return f"*{self.name}"
        return f"{self.name}?" if self.optional else self.name


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Rule(Generic[_Arguments, _Outputs]):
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
    function: Callable[_Arguments, _Outputs] = field(repr=False)
    plugin: str = "unregistered"
    quick: bool = False
    stoppable: bool = False
    channels_first: bool | None = None
    positional: bool | str = False
    prefixes: tuple[str, ...] = ()
    evaluator: Evaluator | None = None

    def __call__(self, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Outputs:
        return self.function(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<Rule {self.domain}/{self.name} since {self.since}>"


def rule(
    name: str,
    *,
    domain: str = DEFAULT_DOMAIN,
    since: int = UNVERSIONED,
    kind: Kind = "other",
    aliases: Sequence[str] = (),
    summary: str | None = None,
    example: Mapping[str, Any] | None = None,
    outputs: int = 1,
    inputs: Sequence[str] | None = None,
    params: type[Params] | None = None,
    replaces: bool = False,
    quick: bool = False,
    channels_first: bool | None = None,
    positional: bool | str = False,
    prefixes: Sequence[str] = (),
) -> Callable[[Callable[_Given, _Returned]], Rule[_Given, _Returned]]:
    """Declare a type, from a function `(ctx, params, *inputs)` that returns a Tensor or several.

    The docstring's first line is the summary, the annotation of `params` its model, and the other arguments name
    the inputs: one with a default is optional, and `*rest` takes any number. `summary`, `params` and `inputs`
    (`["x", "bias?", "*rest"]`) take their place where one function serves many types.
    `example` holds a request's `params`, `inputs` and `num_outputs`. `outputs` is how many there are
    where the rule can't tell. `replaces` takes over a registered type: its version `since`, or else every version.

    `quick` promises plain, quick arithmetic on dims: the function waits for nothing, gives the same answer each time,
    and means the same for a name as for a number. `Layer.shapes` compiles such a rule. `channels_first` says where an
    image has its channels, so that errors can say "height" for "axis 2". None is for types whose inputs need not be
    images.

    A request may write the type as a call. With `positional`, its arguments may then come without names, in the order
    of the fields of `params`; or `positional` names the one field that takes them all, as a list. `prefixes` are the
    framework's own paths to its types, such as "torch.nn", which name the domain as well as `DOMAIN/` does.
    """
    if not isinstance(name, str) or not name or not domain:
        raise TypeError('a rule needs a name and a domain: write @rule("Name", domain="acme")')
    if kind not in _KINDS:
        raise TypeError(f"rule {name}: the kind must be one of {', '.join(_KINDS)}; found {kind!r}")

    def declare(function: Callable[_Given, _Returned]) -> Rule[_Given, _Returned]:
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
            quick=quick,
            channels_first=channels_first,
            positional=positional,
            prefixes=tuple(prefixes),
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
    slots = []
    for argument in arguments[2:]:
        if argument.kind is argument.VAR_POSITIONAL:
            slots.append(InputSlot(argument.name, optional=True, variadic=True))
        elif argument.kind not in (argument.KEYWORD_ONLY, argument.VAR_KEYWORD):
            slots.append(InputSlot(argument.name, optional=argument.default is not argument.empty, variadic=False))
    return arguments[1].annotation, tuple(slots)


def _named_slots(names: Sequence[str]) -> tuple[InputSlot, ...]:
    slots = []
    for name in names:
        variadic = name.startswith("*")
        slots.append(InputSlot(name.strip("*?"), optional=variadic or name.endswith("?"), variadic=variadic))
    return tuple(slots)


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
            items = value if type(value) in (list, tuple) else (value,)
            for item in items:
                if isinstance(item, Rule):
                    found[item] = None
    return list(found)
