"""The numbers and arrays among a call's arguments. Each becomes a layer, since a constant would count as a weight."""

from __future__ import annotations

from dataclasses import replace
from math import prod
from typing import Any

from pydantic import InstanceOf

from shapeinfer import Context, Params, ShapeInferError, Tensor, dtypes, get_limits, ops, rule
from shapeinfer_tensorflow.keras.files.entries import config_of, leaves, unreadable
from shapeinfer_tensorflow.keras.serialization import DOMAIN, array_shape, is_object


class _LiteralParams(Params):
    tensor: InstanceOf[Tensor]


@rule("Constant", domain=DOMAIN, kind="constant")
def _literal(ctx: Context, params: _LiteralParams) -> Tensor:
    """A number or an array that the model states."""
    return params.tensor


LITERAL = replace(_literal, plugin="tensorflow")


def literal_tensor(given: Any) -> Tensor:
    """A Python number has no dtype. What is neither a number nor an array is unknown."""
    shape = array_shape(given)
    get_limits().check("max_rank", len(shape), "a constant's rank")
    is_array = is_object(given) and given["class_name"] in ("__numpy__", "__tensor__")
    elements = list(leaves(config_of(given).get("value") if is_array else given))
    kinds = set(map(type, elements))
    dtype: str | None
    if is_array:
        dtype = _dtype(config_of(given).get("dtype"))
    elif isinstance(given, dict) or not kinds <= {bool, int, float}:
        return Tensor(None)
    elif kinds == {bool}:
        dtype = "bool"
    elif shape:
        dtype = "int32" if kinds == {int} else "float32"
    else:
        # Of a fraction only the kind matters, and it may be infinite.
        return Tensor((), None, (0.0 if kinds == {float} else _clamped(elements[0]),))
    is_listed = kinds == {int} and dtypes.is_integer(dtype) and ops.small(shape) and len(shape) <= 1
    if not is_listed or len(elements) != prod(shape):
        return Tensor(shape, dtype)
    return Tensor(shape, dtype, tuple(map(_clamped, elements)))


def _clamped(number: int) -> int:
    return max(min(number, 2**63 - 1), -(2**63))


def _dtype(given: Any) -> str:
    try:
        return dtypes.normalize(str(given))
    except ShapeInferError:
        raise unreadable("an array's dtype", "one such as 'float32'", given) from None
