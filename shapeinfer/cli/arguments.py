"""Tensors and parameters as they are typed in a shell."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from shapeinfer.errors import InvalidRequestError, quote

_OMITTED = ("-", "none", "null")
_UNKNOWN_RANK = "..."
_DTYPE_SUFFIX = re.compile(r":\s*([A-Za-z][\w.]*)\s*$")  # the colon of `N:1..8` is followed by no letter
_LONE_EQUALS = re.compile(r"(?<![=<>!])=(?!=)")  # an expression may hold `==` and `<=`


def parse_tensor(text: str) -> dict[str, Any] | None:
    """`SHAPE[:DTYPE][@VALUE]` or a JSON object, as a request would give it. None is an omitted input."""
    text = text.strip()
    if text.lower() in _OMITTED:
        return None
    if re.match(r'\{\s*"', text):
        try:
            return dict(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise InvalidRequestError(f"{quote(text)} is no valid JSON: {error}", found=text) from None
    shape, has_value, value = text.partition("@")
    tensor: dict[str, Any] = {"value": _parse_value(value)} if has_value else {}
    if dtype := _DTYPE_SUFFIX.search(shape):
        tensor["dtype"] = dtype[1]
        shape = shape[: dtype.start()]
    if shape.strip():
        tensor["shape"] = None if shape.strip("[]() ") == _UNKNOWN_RANK else shape
    elif not has_value:
        # An empty argument is mostly a shell variable that wasn't set, so it doesn't pass for a scalar.
        message = f"expected a shape such as 1,3,224,224, or [] for a scalar, found {quote(text)}"
        raise InvalidRequestError(message, expected="a shape", found=text)
    return tensor


def _parse_value(text: str) -> list[Any]:
    """Numbers and expressions between commas, in brackets or not."""
    text = text.strip()
    in_square_brackets = text.startswith("[") and text.endswith("]")
    if in_square_brackets or re.fullmatch(r"\([^()]*\)", text):
        text = text[1:-1].strip()
    if not text:
        return []
    items: list[str] = []
    for piece in text.removesuffix(",").split(","):
        # The comma of `min(H, 8)` parts no items.
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [_json_or_text(item) for item in items]


def parse_inputs(arguments: Sequence[str] | None) -> dict[str, Any] | None:
    """A model's inputs, from `NAME=TENSOR`. Without a name, the model's only input is meant."""
    inputs: dict[str, Any] = {}
    for argument in arguments or ():
        *names, text = _LONE_EQUALS.split(argument)
        name, tensor = "=".join(names).strip(), parse_tensor(text)
        if tensor is None:
            message = f"a model's input can't be omitted, found {quote(argument)}; {_UNKNOWN_RANK} is an unknown rank"
            raise InvalidRequestError(message, found=argument)
        if name in inputs:
            problem = f"input {quote(name)} is given twice" if name else "several inputs need names: NAME=SHAPE"
            raise InvalidRequestError(problem, found=argument)
        inputs[name] = tensor
    return inputs or None


def parse_sizes(arguments: Sequence[str] | None) -> dict[str, Any] | None:
    """A model's named sizes, from `NAME=NUMBER,NAME=NUMBER`."""
    sizes: dict[str, Any] = {}
    for argument in arguments or ():
        for pair in argument.strip().removesuffix(",").split(","):
            name, _, number = (part.strip() for part in pair.rpartition("="))
            if not name:
                message = f"expected sizes as NAME=NUMBER, such as batch=1,seq=20, found {quote(argument)}"
                raise InvalidRequestError(message, expected="NAME=NUMBER", found=argument)
            if name in sizes:
                raise InvalidRequestError(f"the size {quote(name)} is given twice", found=argument)
            sizes[name] = _json_or_text(number)
    return sizes or None


def parse_params(arguments: Sequence[str] | None) -> dict[str, Any]:
    """A layer's parameters, from `NAME=VALUE`. A value is JSON, or else text as an IR file would spell it."""
    params: dict[str, Any] = {}
    for argument in arguments or ():
        name, has_value, value = (part.strip() for part in argument.partition("="))
        if not name or not has_value:
            message = f"expected a parameter as NAME=VALUE, found {quote(argument)}"
            raise InvalidRequestError(message, expected="NAME=VALUE", found=argument)
        if name in params:
            raise InvalidRequestError(f"parameter {quote(name)} is given twice", found=argument)
        params[name] = _json_or_text(value)
    return params


def _json_or_text(text: str) -> Any:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError):
        return text.strip()


def layer_command(request: Mapping[str, Any]) -> str:
    """The shell command that asks what a request to /v1/infer asks."""
    words = ["shapeinfer", "layer", request["type"], *map(_tensor_argument, request.get("inputs", ()))]
    for name, value in (request.get("params") or {}).items():
        words += ["-p", f"{name}={_param_argument(value)}"]
    for name, default in (("domain", "ie"), ("version", None), ("num_outputs", None)):
        if request.get(name, default) != default:
            words += [f"--{name.replace('_', '-')}", str(request[name])]
    return shlex.join(words)


def _param_argument(value: Any) -> str:
    if isinstance(value, list | tuple) and len(value) > 1 and all(type(item) is int for item in value):
        return ",".join(map(str, value))
    return value if isinstance(value, str) and _json_or_text(value) == value else _compact(value)


def _tensor_argument(tensor: Any) -> str:
    if tensor is None:
        return _OMITTED[0]
    if not isinstance(tensor, Mapping):
        return _shape_argument(tensor)
    if not tensor.keys() <= {"shape", "dtype", "value"}:
        return _compact(tensor)
    value = tensor.get("value")
    if value is not None and not isinstance(value, list | tuple):
        tensor = {"shape": [], **tensor}
        value = [value]
    text = _shape_argument(tensor["shape"]) if "shape" in tensor else ""
    if tensor.get("dtype"):
        text += f":{tensor['dtype']}"
    if value is not None:
        text += "@" + ",".join(map(_param_argument, value))
    return text


def _shape_argument(shape: Any) -> str:
    if shape is None:
        return _UNKNOWN_RANK
    if isinstance(shape, str):
        return shape
    return ",".join("?" if dim is None else str(dim) for dim in shape) or "[]"


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
