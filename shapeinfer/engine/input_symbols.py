"""Giving every dynamic dim of a request's inputs its symbol."""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import prod

from shapeinfer.dims import Dim, DimSyntaxError, Expr, ne, parse, symbol
from shapeinfer.dims.conditions import divisors_in
from shapeinfer.dims.errors import DimLimitError, TooComplexError
from shapeinfer.dims.parsing import is_name
from shapeinfer.engine.context import Context
from shapeinfer.engine.input_spec import TensorSpec, Written, in_part, within_digits
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Element, Tensor, Value
from shapeinfer.errors import InvalidInputsError, ShapeInferError, quote
from shapeinfer.limits import get_limits
from shapeinfer.shapes.constraints import SymbolInfo

_RANGE = re.compile(r"(?:(?P<name>[^:]*[^:\s])\s*:\s*)?(?P<min>[0-9]*)\s*\.\.\s*(?P<max>[0-9]*)")
_MAX_NAME = 80  # remembered expressions hold their names many times over
_WORD = re.compile(r"[^\W0-9]\w*")
_HYPHENATED = re.compile(r"\w-[^\W0-9]")


def resolve_inputs(
    ctx: Context, specs: Mapping[str, TensorSpec], fields: Mapping[str, str], sizes: Mapping[str, int] | None = None
) -> list[Tensor]:
    """The tensors that specs describe, with their symbols entered in `ctx`.

    `fields` has each one's place in errors. `sizes` has numbers that take the place of some symbols.
    """
    namer = _Namer(ctx, specs, sizes or {})
    tensors = []
    for step in (namer.declare_ranges, namer.tensor):
        for name, spec in specs.items():
            try:
                if tensor := step(name, spec):
                    tensors.append(tensor)
            except ShapeInferError as error:
                raise at_input(error, fields[name]) from None
            except TooComplexError:
                raise at_input(InvalidInputsError("a size's formula is too complex"), fields[name]) from None
    for name in sizes or ():
        del state_of(ctx).symbols[name]
    return tensors


def at_input(error: ShapeInferError, label: str) -> ShapeInferError:
    """The error, saying which input it is about."""
    error.message, error.field = f"input {label}: {error.message}", f"inputs.{label}"
    return error


class _Namer:
    def __init__(self, ctx: Context, specs: Mapping[str, TensorSpec], sizes: Mapping[str, int]) -> None:
        self.ctx = ctx
        self.sizes = sizes
        self.symbols: dict[str, Expr] = {}  # by the spelling that the request uses
        written = [dim for spec in specs.values() for dim in spec.written()]
        self.texts = {dim for dim in written if isinstance(dim, str)}
        self.taken = {word for text in self.texts for word in _WORD.findall(text)}
        for dim in written:
            if not isinstance(dim, Expr):
                continue
            for own in sorted(dim.symbols, key=lambda s: s.name):
                self.taken.add(own.name)
                self.declare(own.name, own.min, own.max)

    def declare_ranges(self, name: str, spec: TensorSpec) -> None:
        """Bounds hold for a name wherever it stands, so they are read before any expression."""
        for dim in spec.written():
            if isinstance(dim, str) and (match := _RANGE.fullmatch(dim)) and match["name"]:
                self.declare(match["name"], *_bounds(match))

    def declare(self, spelling: str, low: int = 1, high: int | None = None) -> Expr:
        if (known := self.symbols.get(spelling)) is not None:
            (own,) = known.symbols
            if (own.min, own.max) != (low, high):
                ranges = [f"{a}..{'' if b is None else b}" for a, b in ((own.min, own.max), (low, high))]
                message = f"{quote(spelling)} has two ranges: {ranges[0]} and {ranges[1]}"
                raise InvalidInputsError(message, expected=ranges[0], found=ranges[1])
            return known
        plain = is_name(spelling) and not spelling.startswith("_") and len(spelling) <= _MAX_NAME
        name = spelling if plain else self.unused(spelling)
        state_of(self.ctx).symbols[name] = SymbolInfo(low, high, original=None if plain else spelling)
        self.symbols[spelling] = symbol(name, low, high)
        return self.symbols[spelling]

    def unused(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", hint[-40:]).strip("_")
        stem = stem if is_name(stem) else f"dim_{stem}".rstrip("_")
        name, count = stem, 1
        while name in self.taken:
            # After a few tries, jump ahead: counting up for each of thousands of like names would take quadratic time.
            count = count + 1 if count <= 8 else max(count + 1, len(self.taken))
            name = f"{stem}_{count}"
        self.taken.add(name)
        return name

    def named(self, spelling: str) -> Dim:
        return self.number_or(self.symbols[spelling] if spelling in self.symbols else self.declare(spelling))

    def number_or(self, name: Expr) -> Dim:
        return self.sizes.get(str(name), name) if self.sizes else name

    def tensor(self, name: str, spec: TensorSpec) -> Tensor:
        if spec.items is not None:
            items = tuple(self.tensor(f"{name}_{index}", item) for index, item in enumerate(spec.items))
            return Tensor(None, spec.dtype, detail=items)
        if spec.shape is None:
            if spec.value is not None:
                raise InvalidInputsError("a value needs a shape: found an unknown rank")
            return Tensor(None, spec.dtype, detail=spec.detail)
        shape = tuple(self.dim(dim, f"{name}_{axis}", spec.from_file) for axis, dim in enumerate(spec.shape))
        for size in shape:
            for divisor in divisors_in(size):
                self.ctx.require(ne(divisor, 0), "a size's formula can't divide by 0")
            self.ctx.require(size >= 0, "a size can't be negative", found=size)
        if spec.value is None:
            return Tensor(shape, spec.dtype, detail=spec.detail)
        try:
            return Tensor(shape, spec.dtype, self.value(name, spec.value, shape))
        except ShapeInferError as error:
            raise in_part(error, "value") from None

    def value(self, name: str, written: tuple[Written | float, ...], shape: tuple[Dim, ...]) -> Value:
        if Expr in map(type, shape) or prod(shape) != len(written):
            message = f"the value doesn't fit the shape {list(shape)}: found {len(written)} elements"
            raise InvalidInputsError(message, expected=shape, found=len(written))
        value: list[Element] = []
        for element in written:
            if element == "?":
                value.append(None)
            elif isinstance(element, str | Expr):
                value.append(self.dim(element, f"{name}_value", from_file=False))
            else:
                value.append(element)
        return tuple(value)

    def dim(self, written: Written, hint: str, from_file: bool) -> Dim:
        if isinstance(written, int):
            return written
        if isinstance(written, Expr):
            return parse(str(written), self.named)
        if written is None:
            return self.number_or(self.declare(self.unused(hint)))
        if match := _RANGE.fullmatch(written):
            low, high = _bounds(match)
            if match["name"]:
                return self.named(match["name"])
            return low if low == high else self.number_or(self.declare(self.unused(hint), low, high))
        if written.isidentifier() or written in self.symbols or (from_file and not self.is_formula(written)):
            return self.named(written)
        limits = get_limits()
        try:
            size = parse(written, self.named, max_depth=limits.max_expression_depth, max_digits=limits.max_digits)
        except DimSyntaxError as error:
            if isinstance(error, DimLimitError):
                setting = "max_digits" if error.limit == "digits" else "max_expression_depth"
                limits.check(setting, error.found, f"the {error.limit} of {quote(written)}")
            message = f"{quote(written)} is no size or expression: {error}"
            raise InvalidInputsError(message, expected="a size or an expression", found=written) from None
        return size if isinstance(size, Expr) else within_digits(size)

    def is_formula(self, text: str) -> bool:
        """A file's `past + 1` is a formula. Its `batch-size` is a name, unless `batch` or `size` is a dim too."""
        try:
            parse(text)
        except DimSyntaxError:
            return False
        if not _HYPHENATED.search(text):
            return True
        new_words = set(_WORD.findall(text)) - self.texts - {"min", "max", "if", "else"}
        return len(new_words) <= 1


def _bounds(match: re.Match[str]) -> tuple[int, int | None]:
    get_limits().check("max_digits", max(len(match["min"]), len(match["max"])), "the number of digits in a number")
    low, high = int(match["min"] or 1), int(match["max"]) if match["max"] else None
    if high is not None and high < low:
        raise InvalidInputsError(f"the range {quote(match[0])} is empty", expected="min..max", found=match[0])
    return low, high
