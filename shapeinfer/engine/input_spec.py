"""Tensors as people write them: lists, text such as `1x3x224x224`, or objects with a shape."""

from __future__ import annotations

import operator
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from shapeinfer import dtypes
from shapeinfer.dims import Expr
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, ShapeInferError, check_keys, quote
from shapeinfer.limits import Limits, get_limits

Written: TypeAlias = int | str | Expr | None  # None is an unknown size

_new = tuple.__new__
_KEYS = ("shape", "dtype", "value", "items")
_MAX_ITEM_DEPTH = 2  # an optional sequence
# "Crossed" shapes have an x between their dims: `1x3x224x224`, `Nx3xHxW`.
_CROSSED_DIM = r"(?:[0-9]+|-1|\?|[A-Z][A-Za-wyz0-9_]*?)"
# After a lower-case name, as in `batchx3x224x224`, two numbers show that the x is a cross.
_CROSSED_AFTER_NAME = re.compile(r"([a-z][a-wyz_]*)((?:x[0-9]+){2,})")
_CROSSED = re.compile(rf"{_CROSSED_DIM}(?: ?[x\u00d7] ?{_CROSSED_DIM})+|[0-9]+(?:X[0-9]+)+")


class TensorSpec(NamedTuple):
    """A tensor whose names are still text. A file's text is taken more leniently than a request's."""

    shape: tuple[Written, ...] | None
    dtype: str | None = None
    value: tuple[Written | float, ...] | None = None
    items: tuple[TensorSpec, ...] | None = None  # of a sequence or an optional
    from_file: bool = False
    detail: Hashable = None

    def written(self) -> Iterator[Written | float]:
        """Every dim and element, its items' too."""
        yield from (*(self.shape or ()), *(self.value or ()))
        for item in self.items or ():
            yield from item.written()


def plain_tensor(given: Any, limits: Limits) -> Tensor | None:
    """The tensor, quickly, where it is given as a list of small sizes and nothing else."""
    if (type(given) is not tuple and type(given) is not list) or len(given) > limits.max_rank:
        return None
    for size in given:
        if type(size) is not int or size < 0 or size.bit_length() > limits.max_digits:
            return None
    return _new(Tensor, (tuple(given), None, None, None))


def tensor_spec(given: Any, *, from_file: bool = False, depth: int = 0) -> TensorSpec:
    if isinstance(given, TensorSpec):
        return given
    if isinstance(given, Tensor):
        if type(given.detail) is tuple:
            return tensor_spec({"dtype": given.dtype, "items": given.detail}, depth=depth)
        if given.detail is not None:
            return TensorSpec(given.shape, given.dtype, detail=given.detail)
        given = {"shape": given.shape, "dtype": given.dtype, "value": given.value}
    elif hasattr(given, "shape") and hasattr(given, "dtype"):
        given = _from_array(given)
    if not isinstance(given, Mapping):
        return TensorSpec(_shape(given), from_file=from_file)
    check_keys(given, _KEYS, InvalidInputsError)
    shape, dtype, value, items = (given.get(key) for key in _KEYS)
    try:
        dtype = None if dtype is None else dtypes.normalize(_dtype_name(dtype))
    except ShapeInferError as error:
        raise in_part(error, "dtype") from None
    if items is not None:
        plain = shape is None and value is None and dtype in (None, "sequence", "optional")
        if not plain or not isinstance(items, list | tuple) or depth >= _MAX_ITEM_DEPTH:
            raise InvalidInputsError(
                "a sequence or an optional has a list of tensors as 'items', and no shape or value"
            )
        get_limits().check("max_tensors_per_layer", len(items), "the number of a sequence's items")
        return TensorSpec(None, dtype or "sequence", items=tuple(tensor_spec(item, depth=depth + 1) for item in items))
    try:
        elements = None if value is None else _elements(value, dtype)
    except ShapeInferError as error:
        raise in_part(error, "value") from None
    if "shape" not in given:
        if elements is None:
            raise InvalidInputsError("expected a 'shape' (null for an unknown rank), found none", expected="shape")
        shape = [len(elements)] if _is_list(value) or len(elements) > 1 else []
    return TensorSpec(None if shape is None else _shape(shape), dtype, elements, from_file=from_file)


def in_part(error: ShapeInferError, part: str) -> ShapeInferError:
    """The error, saying that it is about a tensor's dtype or value."""
    error.part = part
    return error


def _dtype_name(dtype: Any) -> str:
    if isinstance(dtype, type):
        return dtype.__name__
    return quote(dtype) if isinstance(dtype, int | list | dict) else str(dtype)


def _from_array(array: Any) -> dict[str, Any]:
    """A NumPy or torch array is a tensor of its shape and dtype, but a vector of integers is read as a shape."""
    if len(array.shape) == 1 and "int" in str(array.dtype):
        return {"shape": array.tolist()}
    return {"shape": tuple(array.shape), "dtype": array.dtype}


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set | frozenset)


def _shape(given: Any) -> tuple[Written, ...]:
    if isinstance(given, str):
        given = split_dims(given)
    elif not _is_list(given):
        message = f"expected a list of sizes such as [1, 3, 224, 224], found {quote(given)}"
        raise InvalidInputsError(message, expected="a list of sizes", found=given)
    dims = tuple(given)
    get_limits().check("max_rank", len(dims), "a tensor's rank")
    return tuple(map(_dim, dims))


def _dim(given: Any) -> Written:
    written = _number_or_text(given, "a size")
    if isinstance(written, float) or (isinstance(written, int) and written < -1):
        message = f"expected a size (a whole number, a name, or -1 where unknown), found {quote(given)}"
        raise InvalidInputsError(message, expected="a size", found=given)
    return None if written in (-1, "?", "None", "null") else written


def _number_or_text(given: Any, expected: str) -> Written | float:
    if given is None or isinstance(given, Expr):
        return given
    limits = get_limits()
    if isinstance(given, str):
        given = given.strip()
        limits.check("max_expression_length", len(given), "the length of an expression")
        if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", given):
            return str(given)
        limits.check("max_digits", len(given.lstrip("-")), "the number of digits in a number")
        given = float(given) if "." in given else int(given)
    if isinstance(given, float) and not (given.is_integer() and abs(given) <= 2**63):
        return float(given)
    try:
        if isinstance(given, bool):
            raise TypeError
        number = int(given) if isinstance(given, float) else operator.index(given)
    except TypeError:
        raise InvalidInputsError(f"expected {expected}, found {quote(given)}", expected=expected, found=given) from None
    return within_digits(number)


def within_digits(number: int) -> int:
    """The number, once it is seen to be within `max_digits`."""
    limits = get_limits()
    if number.bit_length() > limits.max_digits:
        # Python refuses to print a very long number, so its digits are estimated: log10(2) for each bit.
        digits = len(str(abs(number))) if number.bit_length() < 4000 else int(number.bit_length() * 0.30103)
        limits.check("max_digits", digits, "the number of digits in a number")
    return int(number)


def _elements(value: Any, dtype: str | None) -> tuple[Written | float, ...]:
    if hasattr(value, "reshape"):
        value = value.reshape(-1).tolist()
    if isinstance(value, str):
        value = split_dims(value)
    elif not _is_list(value):
        value = [value]
    plain = [item.item() if hasattr(item, "item") else item for item in value]
    expected = "a flat list of numbers as the value"
    elements = tuple(int(item) if isinstance(item, bool) else _number_or_text(item, expected) for item in plain)
    if dtype is None:
        # Without a dtype, a whole float stays a float: nothing else says that 7.0/2.0 is 3.5 and not 3.
        return tuple(item if type(item) is float else element for item, element in zip(plain, elements, strict=True))
    if bounds := dtypes.integer_range(dtype):
        low, high = bounds
        for element in elements:
            if isinstance(element, float) or (isinstance(element, int) and not low <= element <= high):
                expected = f"whole numbers from {low} to {high}"
                message = f"a value of {dtype}: expected {expected}, found {quote(element)}"
                raise InvalidInputsError(message, expected=expected, found=element)
    return elements


def split_dims(text: str) -> list[str]:
    """The dims in `1,3,H,W`, `[1, 3, ?, ?]`, `(1,)`, `1 3 8 8` or `1x3x224x224`."""
    limits = get_limits()
    # The text may be as long as the longest expression for each of the most dims.
    limits.check("max_expression_length", len(text) // limits.max_rank, "the length of an expression")
    text = text.strip().removeprefix("torch.Size").strip()
    depth = 0
    while _is_bracketed(text):
        limits.check("max_expression_depth", depth, "the depth of the brackets around a shape")
        depth += 1
        text = text[1:-1].strip()
    parts = _top_level_parts(text)
    if parts is None:
        raise InvalidInputsError(f"the brackets in {quote(text)} don't match", found=text)
    if len(parts) == 1 and len(text) <= limits.max_expression_length:
        if _is_crossed(text):
            return [part.strip() for part in re.split(r"[x\u00d7]|(?<=[0-9])X(?=[0-9])", text)]
        if named := _CROSSED_AFTER_NAME.fullmatch(text):
            return [named[1], *named[2].split("x")[1:]]
        if re.fullmatch(r"[\w?.:]+(\s+[\w?.:]+)+", text) and " if " not in text:
            return text.split()
    if not parts[-1]:
        parts.pop()
    return [part.strip("'\"") for part in parts]


def _is_bracketed(text: str) -> bool:
    """Whether one pair of brackets encloses all of the text, unlike those of `(N + 1)*(M + 1)`."""
    return text[:1] + text[-1:] in ("[]", "()", "{}") and _top_level_parts(text[1:-1]) is not None


def _is_crossed(text: str) -> bool:
    if not _CROSSED.fullmatch(text):
        return False
    # A single x may be part of a name, as in `MaxLen`, unless the text begins or ends like a number.
    return text.count("x") != 1 or text[0] in "0123456789?" or text[-1] in "0123456789?"


def _top_level_parts(text: str) -> list[str] | None:
    """The text split at commas outside brackets; None where the brackets don't match."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(r"[][(){},]", text):
        if match[0] in "[({":
            depth += 1
        elif match[0] in "])}":
            depth -= 1
            if depth < 0:
                return None
        elif not depth:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return None if depth else [*parts, text[start:].strip()]
