"""Reading back what `shapeinfer model --json` printed, as the old side of a comparison."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, StrictInt, StrictStr, ValidationError

from shapeinfer.analysis.diff.interface import Interface, description
from shapeinfer.analysis.diff.needs import Need
from shapeinfer.dims import Dim, DimSyntaxError, names_in, parse, parse_condition, symbol
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.format import Blob
from shapeinfer.formats.json_text import parse_json
from shapeinfer.formats.text import preview
from shapeinfer.limits import get_limits
from shapeinfer.shapes.constraints import Cause, SymbolInfo

_HEAD = 4096
_ANSWER_KEY = re.compile(r'"(?:format|conditions|symbols|complete|status)"\s*:')
_Parsed = TypeVar("_Parsed")


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class _Tensor(_Part):
    shape: list[StrictInt | StrictStr] | None
    dtype: str | None


class _Symbol(_Part):
    min: StrictInt
    max: StrictInt | None
    layer: str | None = None
    cause: Cause | None = None
    original: str | None = None


class _Condition(_Part):
    expr: str
    layer: str | None = None


class _Problem(_Part):
    severity: str
    code: str
    layer: str | None
    message: str


class _Answer(_Part):
    format: str
    inputs: dict[str, _Tensor]
    outputs: dict[str, _Tensor]
    symbols: dict[str, _Symbol]
    conditions: list[_Condition]
    problems: list[_Problem]
    tensors: dict[str, Any] = {}


def answer_in(source: Blob | Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The JSON of a saved answer, or None for anything that may be a model."""
    document: Any = source
    if isinstance(source, Blob):
        head = preview(source.read(0, _HEAD)).lstrip()
        if not head.startswith(("{", "/")):
            return None
        try:
            document = parse_json(source.read())
        except UnreadableModelError:
            if _ANSWER_KEY.search(head):
                raise
            return None
    if not isinstance(document, Mapping):
        return None
    if {"status", "code", "detail"} <= document.keys():
        raise UnreadableModelError(f"the saved answer is an error, not a model's shapes: {quote(document['detail'])}")
    return document if "symbols" in document or "conditions" in document else None


def read_answer(document: Mapping[str, Any]) -> Interface:
    try:
        answer = _Answer.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        raise _unreadable(f"{quote('.'.join(map(str, first['loc'][:4])))}: {first['msg'].lower()}") from None
    reader = _Reader(answer)
    inputs = {name: reader.tensor(tensor) for name, tensor in answer.inputs.items()}
    outputs = {name: reader.tensor(tensor) for name, tensor in answer.outputs.items()}
    needs = [Need.of(reader.parsed(parse_condition, each.expr), each.layer) for each in answer.conditions]
    if any(name.startswith("_") for tensor in inputs.values() for dim in tensor.shape or () for name in names_in(dim)):
        raise _unreadable("an input has a size whose name begins with _")
    errors = [f"{p.layer}: {p.message}" for p in answer.problems if p.severity == "error"]
    unknown = [f"{p.layer}: {p.message}" for p in answer.problems if p.code == "unknown_type"]
    gap, failure = next(iter(unknown), None), next(iter(errors), None)
    needs = [need for need in needs if need.truth is not True]
    return Interface(answer.format, inputs, outputs, reader.symbols, needs, gap, failure)


class _Reader:
    def __init__(self, answer: _Answer) -> None:
        self.symbols = {n: SymbolInfo(s.min, s.max, s.layer, s.cause, s.original) for n, s in answer.symbols.items()}
        for name, info in self.symbols.items():
            if info.max is not None and info.max < info.min:
                raise _unreadable(f"the range of {quote(name)} is empty")

    def tensor(self, tensor: _Tensor) -> Tensor:
        shape = None
        if tensor.shape is not None:
            get_limits().check("max_rank", len(tensor.shape), "a tensor's rank")
            shape = tuple(self.parsed(parse, str(dim)) for dim in tensor.shape)
            if any(isinstance(dim, int) and dim < 0 for dim in shape):
                raise _unreadable(f"the shape {quote(tensor.shape)} has a negative size")
        return Tensor(shape, tensor.dtype, detail=description(tensor.model_extra or {}))

    def parsed(self, parser: Callable[[str, Callable[[str], Dim]], _Parsed], text: str) -> _Parsed:
        try:
            return parser(text, self._named)
        except DimSyntaxError as error:
            raise _unreadable(f"{quote(text)} is no formula: {error}") from None

    def _named(self, name: str) -> Dim:
        if name not in self.symbols:
            raise _unreadable(f"{quote(name)} is not among its symbols")
        return symbol(name, self.symbols[name].min, self.symbols[name].max)


def _unreadable(reason: str) -> UnreadableModelError:
    return UnreadableModelError(f"this is no whole answer of `shapeinfer model --json`: {reason}")
