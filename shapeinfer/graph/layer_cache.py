"""Equal layers of a graph share one Layer, so that their parameters are validated, and their shapes inferred, once."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from shapeinfer.engine.layer import Layer
from shapeinfer.engine.rule import Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.engine.tensor import Tensor
from shapeinfer.engine.type_calls import find_type
from shapeinfer.errors import ShapeInferError, TooLargeError, UnknownDomainError, UnknownTypeError, quote

_MAX_SUGGESTIONS = 50  # each costs a millisecond, so a file with countless unknown types gets no more
_MAX_KEY_DEPTH = 4
_PLAIN = frozenset((int, str))  # values of these types are their own keys


class LayerCache:
    """Gives errors as values: a wrong layer is a problem of each inference, not of reading the file."""

    def __init__(self, rules: RuleTable) -> None:
        self._rules = rules
        self._layers: dict[Hashable, Layer | ShapeInferError] = {}
        self._unknown: dict[tuple[str, str, int | None], ShapeInferError] = {}

    def layer(
        self,
        type: str | Rule,
        params: Mapping[str, Any],
        domain: str,
        version: int | None,
        num_outputs: int | None,
        from_file: bool,
    ) -> Layer | ShapeInferError:
        if isinstance(type, str) and not from_file and any(mark in type for mark in "/.("):
            # A person wrote it, and may have given it a domain or arguments.
            try:
                type, params = find_type(self._rules, type, params, domain, version)
            except TooLargeError:
                raise
            except ShapeInferError as error:
                return error.with_traceback(None)
        rule = self._rule(type, domain, version) if isinstance(type, str) else type
        if isinstance(rule, ShapeInferError):
            return rule
        key = rule, version, num_outputs, from_file, _key_of(params)
        layer = self._layers.get(key)
        if layer is None:
            try:
                layer = Layer(rule, params, self._rules, version=version, num_outputs=num_outputs, from_file=from_file)
            except TooLargeError:
                raise
            except ShapeInferError as error:
                layer = error.with_traceback(None)
            self._layers[key] = layer
        return layer

    def _rule(self, type: str, domain: str, version: int | None) -> Rule | ShapeInferError:
        if unknown := self._unknown.get((type, domain, version)):
            return unknown
        if len(self._unknown) > _MAX_SUGGESTIONS and not self._rules.versions(type, domain):
            return UnknownTypeError(f"unknown type {quote(type)}")
        try:
            return self._rules.find(type, domain, version)
        except (UnknownTypeError, UnknownDomainError) as error:
            self._unknown[type, domain, version] = error.with_traceback(None)
            return error


def _key_of(value: Any, depth: int = 0) -> Hashable:
    """A key that is equal only for equal parameters. 1, 1.0 and True differ."""
    kind = type(value)
    if kind is str or kind is int or value is None:
        return value  # type: ignore[no-any-return]
    if depth < _MAX_KEY_DEPTH and kind is dict:
        return kind, tuple([(key, _key_of(item, depth + 1)) for key, item in value.items()])
    if depth < _MAX_KEY_DEPTH and kind in (list, tuple):
        if _PLAIN.issuperset(map(type, value)):
            return tuple(value)
        return tuple([_key_of(item, depth + 1) for item in value])
    if kind is Tensor and type(value.content) is tuple:
        return kind.__name__, value, tuple(map(type, value.content))
    try:
        hash(value)
    except TypeError:
        return object()  # equal to no other key
    return kind.__name__, value
