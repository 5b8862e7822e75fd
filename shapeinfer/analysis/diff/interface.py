"""What a model offers its callers: inputs, outputs and conditions. A saved answer tells the same."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from shapeinfer.analysis.diff.needs import Need, bind, declared_needs
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.dims import Dim, is_vague
from shapeinfer.dims.rewriting import Rewriter
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor
from shapeinfer.graph.inputs import spec_at, walk_graph
from shapeinfer.shapes import Shape
from shapeinfer.shapes.constraints import SymbolInfo


@dataclass
class Interface:
    """`gap` says why there may be more conditions than `needs`, and `failure` why no size works.

    `result` is None for a saved answer. The `detail` of a sequence or an optional is its description, as JSON text.
    """

    format: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    symbols: dict[str, SymbolInfo]
    needs: list[Need]
    gap: str | None
    failure: str | None
    result: ModelResult | None = None
    _at: dict[tuple[tuple[str, Shape], ...], Interface] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, result: ModelResult) -> Interface:
        errors = [f"{p.layer}: {p.message}" for p in result.problems if p.severity == "error"]
        unknown = [f"{p.layer}: {p.message}" for p in result.problems if p.code == "unknown_type"]
        gap = None if state_of(result).complete else next(iter(unknown), "some of its checks can't be made on sizes")
        return cls(
            format=result.format,
            inputs={name: _described(tensor) for name, tensor in result.inputs.items()},
            outputs={name: _described(tensor) for name, tensor in result.outputs.items()},
            symbols=result.symbols,
            needs=[Need.of(c.predicate, c.layer) for c in result.conditions],
            gap=gap,
            failure=next(iter(errors), None),
            result=result,
        )

    @property
    def shapes(self) -> dict[str, Shape]:
        """Of the inputs whose rank is known."""
        return {name: tensor.shape for name, tensor in self.inputs.items() if tensor.shape is not None}

    @property
    def size_needs(self) -> list[Need]:
        """The conditions that the inputs' sizes decide."""
        return [need for need in self.needs if not is_vague(need.truth)]

    @property
    def works(self) -> bool | None:
        """For inputs without names: whether they are accepted, or None where that isn't known."""
        if self.failure:
            return False
        return None if self.gap or self.needs else True

    def declared_needs(self, shapes: Mapping[str, Shape]) -> list[Need]:
        """What the inputs' declarations ask of these shapes: fixed sizes, ranges, and ties between axes."""
        return declared_needs(self.shapes, shapes, can_infer=self.result is not None)

    def is_declared_like(self, other: Interface) -> bool:
        """Whether the inputs of both are declared alike, but for the names of their sizes."""
        ranks, others = ({name: tensor.rank for name, tensor in each.inputs.items()} for each in (self, other))
        return ranks == others and not self.declared_needs(other.shapes) and not other.declared_needs(self.shapes)

    def at(self, shapes: Mapping[str, Shape]) -> Interface:
        """The same model with these input shapes, whether or not its declarations allow them."""
        if shapes == self.shapes:
            return self
        key = tuple(shapes.items())
        if key not in self._at:
            try:
                sizes = bind(self.shapes, shapes)
                if self.result is None:
                    self._at[key] = self._substituted(sizes)
                else:
                    self._at[key] = Interface.of(_inferred_again(self.result, shapes, sizes))
            except ZeroDivisionError:
                self._at[key] = replace(self, failure="one of its formulas divides by 0")
        return self._at[key]

    def _substituted(self, sizes: Mapping[str, Dim]) -> Interface:
        rewriter = Rewriter(sizes)

        def table(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
            return {n: t._replace(shape=t.shape and tuple(map(rewriter.dim, t.shape))) for n, t in tensors.items()}

        needs = []
        for need in self.needs:
            truth = rewriter.truth(need.truth)
            if truth is False:
                return replace(self, failure=f"it needs {need.text}")
            if truth is not True:
                needs.append(Need.of(truth, need.layer))
        return replace(self, inputs=table(self.inputs), outputs=table(self.outputs), needs=needs)


def description(tensor: Mapping[str, Any]) -> str | None:
    """What a tensor's JSON holds beside its shape and dtype."""
    rest = {key: value for key, value in tensor.items() if key not in ("shape", "dtype", "value")}
    return json.dumps(rest, sort_keys=True) if rest else None


def _described(tensor: Tensor) -> Tensor:
    return Tensor(tensor.shape, tensor.dtype, detail=description(tensor.to_json()))


def _inferred_again(result: ModelResult, shapes: Mapping[str, Shape], sizes: Mapping[str, Dim]) -> ModelResult:
    walk = walk_of(result)
    specs = {}
    for name, tensor in walk.given.items():
        spec = spec_at(tensor, sizes)
        specs[name] = spec._replace(shape=shapes.get(name, spec.shape))
    return ModelResult(result.format, walk_graph(walk.graph, specs))
