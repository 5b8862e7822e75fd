"""What a dialect is declared with: a `Dialect` that collects its rules, and short ways to write their examples."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import Any, ParamSpec, SupportsIndex, TypedDict, TypeVar, Unpack

from shapeinfer import ops
from shapeinfer.engine.context import Context
from shapeinfer.engine.rule import Evaluator, Kind, Outputs, Rule, rule
from shapeinfer.engine.rule_modules import RuleModules
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Params

__all__ = ["Dialect", "constant", "example", "typed"]

_Arguments = ParamSpec("_Arguments")
_Outputs = TypeVar("_Outputs", bound=Outputs)


class RuleOptions(TypedDict, total=False):
    """The arguments of `shapeinfer.rule` that one type may set, and `ignored`."""

    since: int
    kind: Kind
    aliases: Sequence[str]
    summary: str
    example: Mapping[str, Any] | None
    outputs: int
    inputs: Sequence[str]
    params: type[Params]
    ignored: Sequence[str]
    replaces: bool
    quick: bool
    channels_first: bool | None
    positional: bool | str
    prefixes: Sequence[str]


class Dialect:
    """The types of one domain. Declaring a rule adds it to `rules`. The hook `shapeinfer_rules` returns the dialect.

    `declared_in` names the module or package that declares its rules, or several. They are imported, with all the
    modules of a package, when the domain is first used or `rules` is read.

    `channels_first`, `quick`, `positional` and `prefixes` are the defaults of its rules; see `shapeinfer.rule`.
    `example_dtype` is the dtype of an example's input that is written as a bare shape.

    `stoppable` promises that its quick rules write to nothing that outlives a call, not even to a cache of their own.
    A `TimeBudget` may then end one in the middle of its arithmetic, and so the service calls them on its event loop.

    `evaluator(ctx, name, params, inputs)` supplies the values that the rules don't follow. It gets the parameters as
    they were given, and small inputs that hold only numbers. It gives the outputs with their values, or None. It is
    called only within a model, and only once a size, a check or a user needs the value.
    """

    def __init__(
        self,
        domain: str,
        *,
        declared_in: str | Sequence[str] = (),
        channels_first: bool | None = None,
        quick: bool = True,
        stoppable: bool = False,
        positional: bool = False,
        prefixes: Sequence[str] = (),
        example_dtype: str | None = None,
        evaluator: Evaluator | None = None,
    ) -> None:
        self.domain = domain
        modules = [declared_in] if isinstance(declared_in, str) else declared_in
        self._modules = RuleModules(modules) if modules else None
        self._rules: list[Rule] = []  # of a dialect without such modules
        self._defaults = RuleOptions(
            channels_first=channels_first, quick=quick, positional=positional, prefixes=prefixes
        )
        self._stoppable = stoppable
        self._example_dtype = example_dtype
        self._evaluator = evaluator

    @property
    def rules(self) -> list[Rule]:
        """All its rules. Reading this imports the modules of `declared_in`."""
        return self._modules.rules() if self._modules else self._rules

    def rule(
        self, name: str, **options: Unpack[RuleOptions]
    ) -> Callable[[Callable[_Arguments, _Outputs]], Rule[_Arguments, _Outputs]]:
        """Declare a type, with the arguments of `shapeinfer.rule`.

        `ignored` adds to the names that its parameter class knows and doesn't need.
        """
        arguments: dict[str, Any] = {**self._defaults, **options}
        ignored = tuple(arguments.pop("ignored", ()))
        arguments["example"] = self._with_dtypes(options.get("example"))

        def declare(function: Callable[_Arguments, _Outputs]) -> Rule[_Arguments, _Outputs]:
            declared = rule(name, domain=self.domain, **arguments)(function)
            if ignored:
                declared = replace(declared, params=_ignoring(declared.params, ignored))
            stoppable = self._stoppable and declared.quick
            if self._evaluator or stoppable:
                declared = replace(declared, evaluator=self._evaluator, stoppable=stoppable)
            if self._modules:
                self._modules.add(declared)
            else:
                self._rules.append(declared)
            return declared

        return declare

    def variant(
        self, base: Rule[_Arguments, _Outputs], name: str | None = None, **changes: Unpack[RuleOptions]
    ) -> Rule[_Arguments, _Outputs]:
        """Declare another type, or another version of one, that is `base` but for these changes.

        It doesn't inherit `since`, `aliases` or `replaces`, and takes `channels_first`, `positional` and `prefixes`
        from the dialect.
        """
        inherited = RuleOptions(
            kind=base.kind,
            summary=base.summary,
            example=base.example,
            outputs=base.outputs,
            inputs=[str(slot) for slot in base.inputs],
            params=base.params,
            quick=base.quick,
        )
        return self.rule(name or base.name, **(inherited | changes))(base.function)

    def unary(
        self,
        *names: str,
        operation: ops.Operation | None = None,
        dtype: str | None = None,
        **options: Unpack[RuleOptions],
    ) -> None:
        """Declare types whose output has the shape of their first input, and its dtype unless `dtype` is given.

        With an `operation`, the value of a small tensor is followed too. Further `inputs` are not looked at.
        """

        def infer(ctx: Context, params: Params, x: Tensor, *others: Tensor | None) -> Tensor:
            """A function of each element."""
            if operation is None and options.get("kind") not in (None, "elementwise", "identity"):
                return x.with_dtype(dtype or x.dtype)  # it may combine elements, so nothing is said of its axes
            return ops.elementwise(ctx, operation, x, dtype=dtype)

        defaults = RuleOptions(kind="elementwise", inputs=["x"], example=example([2, 3, 4]))
        for name in names:
            self.rule(name, **(defaults | options))(infer)

    def binary(
        self,
        *names: str,
        operation: ops.Operation | None = None,
        dtype: str | Callable[[Tensor, Tensor], str | None] = ops.first_dtype,
        **options: Unpack[RuleOptions],
    ) -> None:
        """Declare types that combine the elements of two broadcast tensors.

        `dtype` is the output's, or a policy such as `ops.same_dtype` or `ops.promoted_dtype`.
        A comparison gives bool under any policy.
        """

        def infer(ctx: Context, params: Params, a: Tensor, b: Tensor) -> Tensor:
            """A function of each pair of broadcast elements."""
            return ops.elementwise(ctx, operation, a, b, dtype=dtype)

        defaults = RuleOptions(kind="elementwise", example=example([2, 3, 4], [3, 1]))
        for name in names:
            self.rule(name, **(defaults | options))(infer)

    def _with_dtypes(self, request: Mapping[str, Any] | None) -> Mapping[str, Any] | None:
        dtype = self._example_dtype
        if request is None or dtype is None:
            return request
        inputs = [typed(dtype, *given) if isinstance(given, list) else given for given in request.get("inputs", ())]
        return {**request, "inputs": inputs}

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """With `declared_in` it is pickled by name, since its modules would declare nothing on a copy."""
        if self._modules:
            return resolve_name, (self._modules.path_of(self),)
        return super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return f"<Dialect {self.domain}>"


def is_deferred(dialect: Dialect) -> bool:
    """Whether reading a dialect's rules imports them, for the core's own use."""
    return dialect._modules is not None  # noqa: SLF001


def prefixes_of(dialect: Dialect) -> Sequence[str]:
    """A dialect's own prefixes, for the core's own use."""
    return dialect._defaults["prefixes"]  # noqa: SLF001


@cache  # making a pydantic class is slow, and many types ignore the same names
def _ignoring(base: type[Params], names: tuple[str, ...]) -> type[Params]:
    return type(base.__name__, (base,), {"ignored": names, "__module__": base.__module__, "__doc__": base.__doc__})


def example(*inputs: Any, num_outputs: int | None = None, **params: Any) -> dict[str, Any]:
    """A rule's example, from its inputs and parameters. An input is a shape, `typed(...)` or `constant(...)`."""
    request: dict[str, Any] = {"params": params, "inputs": list(inputs)}
    if num_outputs is not None:
        request["num_outputs"] = num_outputs
    return request


def typed(dtype: str, *shape: int | str) -> dict[str, Any]:
    """An example's input of this dtype and shape."""
    return {"shape": list(shape), "dtype": dtype}


def constant(value: float | Sequence[float], dtype: str | None = None) -> dict[str, Any]:
    """An example's scalar or vector with a value. Integers are int64 and floats float32, unless `dtype` is given."""
    if isinstance(value, Sequence):
        shape, elements = [len(value)], list(value)
    else:
        shape, elements = [], [value]
    if dtype is None:
        dtype = "float32" if float in map(type, elements) else "int64"
    return {"shape": shape, "dtype": dtype, "value": elements}
