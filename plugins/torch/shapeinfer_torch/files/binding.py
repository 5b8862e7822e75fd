"""Finding the rule for a node's target, and sorting the node's arguments into that rule's inputs and parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from shapeinfer import Context, Params, Registry, Rule, Tensor, rule
from shapeinfer_torch.files.autocast import Autocast
from shapeinfer_torch.files.calls import Call, Read
from shapeinfer_torch.files.mutation import KEEP_ELEMENTS, plain_form
from shapeinfer_torch.files.values import OPAQUE, Reference, items_of

DOMAIN = "aten"
_ATEN = "torch.ops.aten."
# They say where and how a tensor is stored.
_STORAGE = frozenset({"device", "layout", "memory_format", "pin_memory", "non_blocking", "generator"})


class _StandIn(int):
    """Takes a computed parameter's place while the others are validated. Unlike a plain number, it is never shown."""


_ANY_SIZE = _StandIn(1)


class Binding(NamedTuple):
    """A layer's type and parameters, and the tensors that it reads."""

    type: Rule | str
    params: Mapping[str, Any]
    reads: list[str | None]


class _Operator(NamedTuple):
    name: str  # without its overload
    label: str  # with it
    rule: Rule | None
    in_place: bool
    by_position: bool


class _MismatchError(Exception):
    """A node's arguments are not those of its operator's rule, as with an overload that the rule doesn't serve."""


class _UnknownParams(Params):
    message: str


@rule("unknown", domain=DOMAIN)
def _unknown(ctx: Context, params: _UnknownParams, *inputs: Tensor) -> list[Tensor]:
    """A form of an operator that has no rule."""
    ctx.incomplete()
    ctx.warn("unknown_type", params.message)
    return [Tensor(None) for _ in range(ctx.num_outputs or 0)]


class Binder:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._operators: dict[str, _Operator] = {}
        self._rules: dict[tuple[Rule, str], Rule] = {}  # equal calls share a rule, so that they are inferred once

    def bind(
        self, target: str, arguments: list[tuple[str, Any]], autocast: Autocast | None, forgets_values: bool
    ) -> Binding:
        if target not in self._operators:
            self._operators[target] = self._find(target)
        operator = self._operators[target]
        if operator.rule is None:
            return Binding(operator.label, {}, _references_in(arguments))
        try:
            return self._bind(operator, operator.rule, arguments, autocast, forgets_values)
        except _MismatchError as mismatch:
            message = f"no rule for {operator.label} {mismatch}"
            return Binding(replace(_unknown, name=operator.name), {"message": message}, _references_in(arguments))

    def _find(self, target: str) -> _Operator:
        if not target.startswith(_ATEN):
            # Python's arithmetic on sizes, such as _operator.add or torch.sym_max, or another library's operator.
            name = target.removeprefix("torch.ops.").removeprefix("torch.").removesuffix(".default")
            return _Operator(name, name, self._rule(name), False, not target.startswith("torch.ops."))
        label = target.removeprefix(_ATEN)
        name, _, overload = label.partition(".")
        plain = plain_form(name)
        found = self._rule(label) or self._rule(name)
        if found is None:
            base = plain or name.removesuffix("_copy")
            found = self._rule(f"{base}.{overload}") or self._rule(base)
            found = found and replace(found, name=name)
        in_place = plain is not None and name not in KEEP_ELEMENTS
        return _Operator(name, label.removesuffix(".default"), found, in_place, False)

    def _rule(self, name: str) -> Rule | None:
        versions = self._registry.versions(name, DOMAIN)
        return versions[0] if versions else None

    def _bind(
        self,
        operator: _Operator,
        found: Rule,
        arguments: list[tuple[str, Any]],
        autocast: Autocast | None,
        forgets_values: bool,
    ) -> Binding:
        others: dict[str, Any] = {}
        if operator.by_position:
            given = [item for _, value in arguments for item in items_of(value)]
        else:
            given, others = _split(found, arguments)
        while given and given[-1] is None:
            given.pop()
        _check_inputs(found, given)
        params, computed = _parameters(found, others)
        cast = autocast and autocast.cast_for(operator.name)

        is_plain = all(item is None or isinstance(item, Reference) for item in given)
        if is_plain and not (computed or cast or operator.in_place or forgets_values):
            return Binding(found, params, [item and item.name for item in given])

        reads: list[str | None] = []

        def placed(item: Any) -> Any:
            if isinstance(item, list):
                return tuple(map(placed, item))
            if not isinstance(item, Reference):
                return item
            reads.append(item.name)
            return Read(len(reads) - 1)

        inputs = placed(given)
        later = tuple((name, placed(value)) for name, value in computed.items())
        # The key is text because 1, 1.0 and True are equal, and promote differently.
        key = found, repr((inputs, later, cast, operator.in_place, forgets_values))
        if key not in self._rules:
            call = Call(found, inputs, later, cast, operator.in_place, forgets_values)
            self._rules[key] = replace(found, function=call.infer, inputs=_unknown.inputs)
        return Binding(self._rules[key], params, reads)


def _split(found: Rule, arguments: list[tuple[str, Any]]) -> tuple[list[Any], dict[str, Any]]:
    """The rule's inputs in its order, and the other arguments by name."""
    others = dict(arguments)
    given = [others.pop(slot.name, None) for slot in found.inputs if not slot.variadic]
    if found.inputs and found.inputs[-1].variadic:
        known = _known_names(found.params)
        for name, value in list(others.items()):
            is_tensors = any(map(_is_tensor, items_of(value)))
            if name == found.inputs[-1].name or (is_tensors and name not in known):
                given += items_of(others.pop(name))
    return given, others


def _check_inputs(found: Rule, given: list[Any]) -> None:
    slots = found.inputs
    if len(given) > len(slots) and not (slots and slots[-1].variadic):
        raise _MismatchError(f"with {len(given)} arguments")
    for index, slot in enumerate(slots):
        if not slot.optional and (index >= len(given) or given[index] is None):
            raise _MismatchError(f"without '{slot.name}'")
    if not all(item is None or isinstance(item, Reference | int | float) for item in given):
        raise _MismatchError("with an input that is neither a tensor nor a number")


def _parameters(found: Rule, arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters to validate, and those of them that earlier nodes compute."""
    params, computed = {}, {}
    fields = _fields(found.params)
    for name, value in arguments.items():
        if value is None or name in _STORAGE:
            continue
        if name not in fields:
            if name not in _known_names(found.params):
                raise _MismatchError(f"with the argument '{name[:80]}'")
            continue
        references = [item for item in items_of(value) if isinstance(item, Reference)]
        if value is OPAQUE or any(map(_is_tensor, references)):
            raise _MismatchError(f"with this kind of '{name}'")
        if references:
            computed[fields[name]] = value
            value = _with_any_size(value)
        params[name] = value
    return params, computed


def _with_any_size(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_any_size(item) for item in value]
    return _ANY_SIZE if isinstance(value, Reference) else value


@lru_cache(1024)
def _fields(params: type[Params]) -> dict[str, str]:
    """The fields by their arguments' names. An alias serves a name that Python reserves, such as `from`."""
    fields = {name: name for name in params.model_fields}
    return fields | {field.alias: name for name, field in params.model_fields.items() if field.alias}


@lru_cache(1024)
def _known_names(params: type[Params]) -> frozenset[str]:
    ignored = [name for base in params.__mro__ for name in vars(base).get("ignored", ())]
    return frozenset([*ignored, *_fields(params)])


def _is_tensor(item: Any) -> bool:
    return isinstance(item, Reference) and not item.is_number


def _references_in(arguments: list[tuple[str, Any]]) -> list[str | None]:
    return [item.name for _, value in arguments for item in items_of(value) if isinstance(item, Reference)]
