"""A model inferred once with symbols, and then evaluated at any size."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shapeinfer.analysis.result import ModelResult
from shapeinfer.dims import Expr, symbol
from shapeinfer.dims.compiling import Emitter, define
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, ShapeInferError, quote, suggestion
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.graph.walk import Walk

if TYPE_CHECKING:
    from shapeinfer.analysis.sizes import Sizes

Values = tuple[int, ...]
_LARGEST = 1 << 40  # past this, products may outgrow what a concrete inference accepts


class Program:
    """Made by `Model.compile`. Call it with a size for each name in `symbols`."""

    def __init__(self, symbolic: ModelResult) -> None:
        self._symbolic = symbolic
        ctx = symbolic._ctx
        self.symbols = {name: info for name, info in ctx._symbols.items() if info.cause is None}
        # The names themselves come first, so that an answer still knows its sizes.
        self._formulas = {symbol(name, info.min, info.max): None for name, info in self.symbols.items()} | {
            dim: None
            for tensor in set(filter(None, symbolic._walk.slots))
            for dim in (*(tensor.shape or ()), *(symbolic._final(tensor).shape or ()))
            if isinstance(dim, Expr) and self._knows(dim)
        }
        self._places = {dim: place for place, dim in enumerate(self._formulas)}
        self._makers: dict[str, Callable[[Values], Tensor]] = {}
        # Where a rule couldn't tell, the concrete sizes may show it an error that no condition records.
        decisive = (
            symbolic.ok and not ctx._may_hide_conditions and all(self._knows(c.predicate) for c in ctx._conditions)
        )
        self._evaluate = self._compiled() if decisive else lambda sizes: None

    def _knows(self, item: Any) -> bool:
        return all(own.name in self.symbols for own in item.symbols)

    def _compiled(self) -> Callable[[Mapping[str, int]], Values | None]:
        """A function that gives every formula's value, or None at sizes where the formulas don't apply."""
        code = Emitter({name: f"s{index}" for index, name in enumerate(self.symbols)})
        code.lines.append(f"if len(sizes)!={len(self.symbols)}: return")
        for index, info in enumerate(self.symbols.values()):
            code.lines.append(f"s{index}=sizes[name{index}]")
            most = _LARGEST if info.max is None else min(info.max, _LARGEST)
            code.lines.append(f"if type(s{index}) is not int or not {info.min:d}<=s{index}<={most:d}: return")
        reach = [predicate for predicate in dict.fromkeys(self._symbolic._ctx._reach) if self._knows(predicate)]
        for predicate in (*[condition.predicate for condition in self._symbolic.conditions], *reach):
            test = code.truth(predicate)
            code.lines.append(f"if not {test}: return")
        values = code.shape(self._formulas)
        names = {f"name{index}": name for index, name in enumerate(self.symbols)}
        return define("sizes", [*code.lines, f"return {values}"], names)

    def __call__(self, sizes: Mapping[str, int]) -> ModelResult:
        """The model at these sizes. It raises the first failed layer's error where they don't fit."""
        try:
            values = self._evaluate(sizes)
        except (LookupError, TypeError, ZeroDivisionError):
            values = None
        if values is None:
            return self._off_the_fast_path(sizes)
        result = _new(_Evaluated)
        result._program, result._values = self, values
        return result

    def _off_the_fast_path(self, given: Mapping[str, int]) -> ModelResult:
        sizes = self._checked(given)
        with suppress(ZeroDivisionError):
            if self._evaluate(sizes) is not None:
                return self(sizes)
        result = self._walked(sizes)
        try:
            result.raise_for_errors()
        except ShapeInferError as error:
            error.message += "".join(f"; {nearest.text}" for nearest in result.suggestions)
            raise
        return result

    def _checked(self, given: Mapping[str, int]) -> dict[str, int]:
        listed = ", ".join(self.symbols) or "none"
        if not isinstance(given, Mapping):
            raise InvalidInputsError(f"expected a size for each name ({listed}), found {quote(given)}")
        renamed = {info.original: name for name, info in self.symbols.items() if info.original}
        sizes = {}
        for written, size in given.items():
            name = written if written in self.symbols else renamed.get(written)
            if name is None:
                hint = suggestion(str(written), self.symbols)
                raise InvalidInputsError(f"the model has no size {quote(written)}: its sizes are {listed}{hint}")
            if isinstance(size, bool) or not hasattr(size, "__index__") or size < 0:
                raise InvalidInputsError(f"{name}: expected a whole number of at least 0, found {quote(size)}")
            sizes[name] = operator.index(size)
        if missing := [name for name in self.symbols if name not in sizes]:
            raise InvalidInputsError(f"expected a size for {', '.join(missing)} too", expected=list(self.symbols))
        return sizes

    def _walked(self, sizes: Mapping[str, int]) -> ModelResult:
        """The plain inference, with numbers for the formulas in the inputs."""
        walk = self._symbolic._walk
        try:
            specs = {name: spec_at(tensor, sizes) for name, tensor in walk.given.items()}
        except ZeroDivisionError:
            raise InvalidInputsError("an input's formula divides by 0 at these sizes") from None
        return ModelResult(self._symbolic.format, walk_graph(walk.graph, specs))

    def _maker(self, tensor: Tensor) -> Callable[[Values], Tensor] | None:
        """A function from the formulas' values to the tensor. None where the formulas don't tell all of it."""
        if tensor.shape is None or any(isinstance(dim, Expr) and dim not in self._places for dim in tensor.shape):
            return None
        dims = "".join(f"v[{self._places[d]}]," if isinstance(d, Expr) else f"{d:d}," for d in tensor.shape)
        names = {"new": tuple.__new__, "Tensor": Tensor, "dtype": tensor.dtype}
        return define("v", [f"return new(Tensor,(({dims}),dtype,None,None))"], names)

    def sizes(self) -> Sizes:
        """Which sizes the model accepts."""
        from shapeinfer.analysis.sizes import accepted_sizes

        return accepted_sizes(self._symbolic)

    def __repr__(self) -> str:
        return f"<Program of {', '.join(self.symbols) or 'no sizes'}>"


_new = object.__new__


class _Evaluated(ModelResult):
    """A program's answer. It holds the formulas' values, and makes a tensor only when asked for it."""

    _program: Program
    _values: Values

    def __getitem__(self, name: str) -> Tensor:
        try:
            return self._program._makers[name](self._values)
        except (KeyError, TypeError):
            maker = self._program._maker(self._program._symbolic[name])
        if maker is None:
            return super().__getitem__(name)
        self._program._makers[name] = maker
        return maker(self._values)

    def __getattr__(self, name: str) -> Any:
        if name in ("format", "_graph"):
            return getattr(self._program._symbolic, name)
        if name == "_ctx":
            return self._walk.ctx
        raise AttributeError(name)

    @cached_property
    def _walk(self) -> Walk:  # type: ignore[override]
        program = self._program
        symbolic = program._symbolic._walk
        values = dict(zip(program._formulas, self._values, strict=True))
        if len(program.symbols) < len(symbolic.ctx._symbols) or any(t and t.detail for t in symbolic.slots):
            return program._walked(dict(zip(program.symbols, self._values, strict=False)))._walk

        def at_size(tensor: Tensor) -> Tensor:
            return tensor.with_shape(tensor.shape and [values.get(dim, dim) for dim in tensor.shape])  # type: ignore[arg-type]

        made = {tensor: at_size(tensor) for tensor in set(filter(None, symbolic.slots))}
        walk = copy(symbolic)
        walk.ctx = Context()
        walk.ctx._problems += symbolic.graph._problems
        walk.slots = [made.get(tensor) for tensor in symbolic.slots]
        walk.given = {name: at_size(tensor) for name, tensor in symbolic.given.items()}
        walk.open_ended = {node: tuple(map(at_size, outputs)) for node, outputs in symbolic.open_ended.items()}
        return walk
