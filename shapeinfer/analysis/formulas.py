"""The distinct formulas of a symbolic result, compiled into one function of the input sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from typing import TypeAlias

from shapeinfer.analysis.reinference import specs_of
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.dims import Dim, Expr, Predicate, symbol
from shapeinfer.dims.compiling import Emitter, define
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError
from shapeinfer.graph.inputs import walk_graph
from shapeinfer.graph.walk import Walk

Values: TypeAlias = tuple[int, ...]  # the input sizes, and then the other formulas' values
TensorMaker: TypeAlias = Callable[[Values], Tensor]

_MAX_SIZE = 1 << 40  # past this, products may outgrow what a concrete inference accepts


class Formulas:
    """`evaluate` gives every formula's value, or None at sizes where the formulas don't apply."""

    def __init__(self, symbolic: ModelResult) -> None:
        self.symbolic = symbolic
        self._walk = walk_of(symbolic)
        state = self._walk.state
        self.symbols = {name: info for name, info in state.symbols.items() if info.cause is None}
        self._positions = {dim: position for position, dim in enumerate(self._distinct_formulas())}
        self._makers: dict[str, TensorMaker | None] = {}
        # Where a check could not be made, concrete sizes may show an error that no condition records.
        all_checked = symbolic.ok and state.complete
        decisive = all_checked and all(self._has_only_inputs(condition.predicate) for condition in state.conditions)
        self.evaluate = self._compiled() if decisive else lambda sizes: None

    def _distinct_formulas(self) -> list[Dim]:
        formulas: list[Dim] = [symbol(name, info.min, info.max) for name, info in self.symbols.items()]
        tensors = set(filter(None, self._walk.slots))
        for outputs in self._walk.open_ended.values():
            tensors.update(outputs)  # also those that nothing reads, and that so have no slot
        for tensor in tensors:
            if tensor.shape:
                dims = (*tensor.shape, *(self._walk.simplified(tensor).shape or ()))
                formulas += [dim for dim in dims if isinstance(dim, Expr) and self._has_only_inputs(dim)]
        return list(dict.fromkeys(formulas))

    def _has_only_inputs(self, formula: Expr | Predicate) -> bool:
        return all(own.name in self.symbols for own in formula.symbols)

    def _compiled(self) -> Callable[[Mapping[str, int]], Values | None]:
        code = Emitter({name: f"s{index}" for index, name in enumerate(self.symbols)})
        code.lines.append(f"if len(sizes)!={len(self.symbols)}: return")
        for index, info in enumerate(self.symbols.values()):
            most = _MAX_SIZE if info.max is None else min(info.max, _MAX_SIZE)
            code.lines.append(f"s{index}=sizes[name{index}]")
            code.lines.append(f"if type(s{index}) is not int or not {info.min:d}<=s{index}<={most:d}: return")
        predicates = [condition.predicate for condition in self.symbolic.conditions]
        predicates += filter(self._has_only_inputs, dict.fromkeys(self._walk.state.exact_while))
        for predicate in predicates:
            test = code.truth(predicate)
            code.lines.append(f"if not {test}: return")
        values = code.shape(self._positions)
        names = {f"name{index}": name for index, name in enumerate(self.symbols)}
        return define("sizes", [*code.lines, f"return {values}"], names)

    def tensor_maker(self, name: str) -> TensorMaker | None:
        """A function from the values to a tensor. None where the formulas don't tell all of it."""
        try:
            return self._makers[name]
        except (KeyError, TypeError):
            tensor = self.symbolic[name]
        self._makers[name] = self._maker(tensor)
        return self._makers[name]

    def _maker(self, tensor: Tensor) -> TensorMaker | None:
        if tensor.shape is None:
            return None
        sizes = []
        for dim in tensor.shape:
            if isinstance(dim, int):
                sizes.append(f"{dim:d},")
            elif dim in self._positions:
                sizes.append(f"values[{self._positions[dim]}],")
            else:
                return None
        names = {"Tensor": Tensor, "dtype": tensor.dtype}
        return define("values", [f"return Tensor(({''.join(sizes)}),dtype)"], names)

    def walk_at(self, values: Values) -> Walk:
        """The symbolic walk with the values in its shapes. Its records keep their formulas."""
        symbolic = self._walk
        has_other_names = len(self.symbols) < len(symbolic.state.symbols)
        has_bodies = bool(symbolic.state.body_walks)  # their tensors have formulas only where they run
        has_details = any(tensor and tensor.detail for tensor in symbolic.slots)
        if has_other_names or has_bodies or has_details or symbolic.state.has_cases:
            return self.walk_again(dict(zip(self.symbols, values, strict=False)))

        def at_size(tensor: Tensor) -> Tensor:
            if tensor.shape is None:
                return tensor.without_value()
            return tensor.with_shape(
                [dim if isinstance(dim, int) else values[self._positions[dim]] for dim in tensor.shape]
            )

        made = {tensor: at_size(tensor) for tensor in set(filter(None, symbolic.slots))}
        walk = copy(symbolic)
        walk.state = State()
        walk.state.problems += symbolic.graph.problems
        walk.slots = [made.get(tensor) for tensor in symbolic.slots]
        walk.given = {name: at_size(tensor) for name, tensor in symbolic.given.items()}
        walk.open_ended = {node: tuple(map(at_size, outputs)) for node, outputs in symbolic.open_ended.items()}
        return walk

    def walk_again(self, sizes: Mapping[str, int]) -> Walk:
        """The plain inference, with numbers for the formulas in the inputs."""
        try:
            specs = specs_of(self._walk.given, sizes)
        except ZeroDivisionError:
            raise InvalidInputsError("an input's formula divides by 0 at these sizes") from None
        return walk_graph(self._walk.graph, specs)
