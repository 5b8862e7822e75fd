"""Checking the numbers that a request gives for a model's named sizes."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from shapeinfer.engine.input_spec import within_digits
from shapeinfer.errors import InvalidInputsError, quote, suggestion
from shapeinfer.shapes.constraints import SymbolInfo

_MAX_NAMES_SHOWN = 20


def checked_sizes(given: Any, symbols: Mapping[str, SymbolInfo]) -> dict[str, int]:
    """The sizes by their symbols' names. A name may also be spelt as the file spells it."""
    if not isinstance(given, Mapping):
        message = f"expected a size for each name ({_listed(symbols)}), found {quote(given)}"
        raise InvalidInputsError(message, expected="sizes by name", field="sizes")
    renamed = {info.original: name for name, info in symbols.items() if info.original}
    sizes = {}
    for written, size in given.items():
        name = written if written in symbols else renamed.get(written)
        if name is None:
            raise _unknown_name(written, symbols)
        if name in sizes:
            raise InvalidInputsError(f"the size {quote(name)} is given twice", field=f"sizes.{name}")
        if isinstance(size, bool) or not hasattr(size, "__index__") or size < 0:
            expected = "a whole number of at least 0"
            message = f"{name}: expected {expected}, found {quote(size)}"
            raise InvalidInputsError(message, expected=expected, field=f"sizes.{name}")
        sizes[name] = operator.index(size)
    return sizes


def require_in_range(sizes: Mapping[str, int], symbols: Mapping[str, SymbolInfo]) -> None:
    """Every name starts at 1 unless told otherwise, so only a higher start rules out 0."""
    for name, size in sizes.items():
        within_digits(size)
        low, high = symbols[name].min, symbols[name].max
        if (low > 1 and size < low) or (high is not None and size > high):
            expected = f"at least {low}" if high is None else f"from {low} to {high}"
            message = f"{name}: expected {expected}, as the inputs declare, found {size}"
            message += ". To go outside that range, give the inputs' whole shapes"
            raise InvalidInputsError(message, expected=expected, found=size, field=f"sizes.{name}")


def _unknown_name(written: Any, symbols: Mapping[str, SymbolInfo]) -> InvalidInputsError:
    message = f"the model has no size {quote(written)}: "
    if symbols:
        message += f"its sizes are {_listed(symbols)}{suggestion(str(written), symbols)}"
    else:
        message += "its inputs have no named sizes. Give an input's whole shape, with numbers or names"
    return InvalidInputsError(message, expected=list(symbols), found=written, field="sizes")


def _listed(symbols: Mapping[str, SymbolInfo]) -> str:
    names = list(symbols)
    more = ", ..." if len(names) > _MAX_NAMES_SHOWN else ""
    return ", ".join(names[:_MAX_NAMES_SHOWN]) + more or "none"
