"""Single layers: `layer` prepares one, and `infer` answers at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from shapeinfer.engine.layer import Layer, whole_number
from shapeinfer.engine.result import Result
from shapeinfer.engine.rule import DEFAULT_DOMAIN
from shapeinfer.engine.type_calls import find_type
from shapeinfer.errors import InvalidInputsError, InvalidRequestError, quote
from shapeinfer.holder import default_registry
from shapeinfer.registry.registry import Registry


def layer(
    type: str,
    params: Mapping[str, Any] | None = None,
    *,
    domain: str = DEFAULT_DOMAIN,
    version: int | None = None,
    num_outputs: int | None = None,
    registry: Registry | None = None,
) -> Layer:
    """A layer whose parameters are validated once, for any number of inferences.

    `type` may name its domain and carry its parameters, as in `torch/Conv2d(3, 64, 7, stride=2)`.
    """
    if not isinstance(type, str):
        raise _no_name("type", type)
    if not isinstance(domain, str):
        raise _no_name("domain", domain)
    registry = registry or default_registry()
    if version is not None:
        version = whole_number(version, "version", 0)
    rule, params = find_type(registry, type, {} if params is None else params, domain, version)
    return Layer(rule, params, registry, version=version, num_outputs=num_outputs)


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
    prepared = layer(type, params, domain=domain, version=version, num_outputs=num_outputs, registry=registry)
    # A list of numbers is one shape, where a list of shapes belongs.
    if not isinstance(inputs, (list, tuple)) or (inputs and isinstance(inputs[0], int)):
        message = f"expected a list of inputs such as [[1, 3, 224, 224]], found {quote(inputs)}"
        raise InvalidInputsError(message, expected="a list of inputs", found=inputs, field="inputs")
    return prepared.infer(*inputs)


def _no_name(field: str, found: object) -> InvalidRequestError:
    return InvalidRequestError(f"{field}: expected a name, found {quote(found)}", found=found, field=field)
