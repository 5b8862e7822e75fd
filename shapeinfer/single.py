"""Single layers: `layer` prepares one, and `infer` answers at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from shapeinfer.engine.compiled_shapes import fingerprint, is_plain
from shapeinfer.engine.layer import Layer, whole_number
from shapeinfer.engine.result import Result
from shapeinfer.engine.rule import DEFAULT_DOMAIN
from shapeinfer.errors import InvalidInputsError, InvalidRequestError, quote
from shapeinfer.holder import default_registry
from shapeinfer.registry.registry import Registry

_LISTS = (list, tuple)
_MAX_RECENT = 512
# Equal layers share their validated parameters. Answers are never remembered.
_recent: dict[tuple[Registry | None, bytes | None], Layer | None] = {}


def layer(
    type: str,
    params: Mapping[str, Any] | None = None,
    *,
    domain: str = DEFAULT_DOMAIN,
    version: int | None = None,
    num_outputs: int | None = None,
    registry: Registry | None = None,
) -> Layer:
    """A layer whose parameters are validated once, for any number of inferences."""
    if not (isinstance(type, str) and isinstance(domain, str)):
        name, value = ("domain", domain) if isinstance(type, str) else ("type", type)
        raise InvalidRequestError(f"{name}: expected a name, found {quote(value)}", found=value, field=name)
    registry = registry or default_registry()
    if version is not None:
        version = whole_number(version, "version", 0)
    rule = registry.find(type, domain, version)
    return Layer(rule, {} if params is None else params, registry, version=version, num_outputs=num_outputs)


def infer(
    type: str,
    inputs: Sequence[Any],
    params: Mapping[str, Any] | None = None,
    *,
    domain: str = DEFAULT_DOMAIN,
    version: int | None = None,
    num_outputs: int | None = None,
    registry: Registry | None = None,
) -> Result:
    """The outputs of one layer. Each input is a list of dims, or a mapping with `shape`, `dtype` and `value`."""
    key = registry, fingerprint((type, domain, version, num_outputs, params))
    prepared = _recent.get(key)
    if prepared is None:
        prepared = layer(type, params, domain=domain, version=version, num_outputs=num_outputs, registry=registry)
        if key[1] and prepared.rule.kind != "control":
            if len(_recent) >= _MAX_RECENT:
                _recent.clear()
            # Most parameters that come once never come again, so the first time only leaves a mark.
            _recent[key] = (
                prepared if key in _recent and is_plain((type, domain, version, num_outputs, params)) else None
            )
    if not isinstance(inputs, _LISTS) or (inputs and isinstance(inputs[0], int)):
        message = f"expected a list of inputs such as [[1, 3, 224, 224]], found {quote(inputs)}"
        raise InvalidInputsError(message, expected="a list of inputs", found=inputs, field="inputs")
    return prepared.infer(*inputs)
