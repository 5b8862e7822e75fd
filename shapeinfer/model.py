"""A model that has been read: a graph, and the file that it came from.

Each analysis is imported by the method that uses it, which keeps it out of start-up.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapeinfer.analysis.result import ModelResult
from shapeinfer.formats.format import Format, Source
from shapeinfer.formats.model_file import ModelFile
from shapeinfer.graph.graph import Graph
from shapeinfer.graph.inputs import walk_request
from shapeinfer.registry.registry import Registry

if TYPE_CHECKING:
    from shapeinfer.analysis.cost.answer import Cost
    from shapeinfer.analysis.explanation import Explanation
    from shapeinfer.analysis.hints import Hint
    from shapeinfer.analysis.program import Program
    from shapeinfer.reshaping import Reshaped


class Model:
    """Made by `shapeinfer.load`. It never changes, and can be inferred any number of times."""

    def __init__(self, graph: Graph, format: Format, source: Source, *, registry: Registry | None = None) -> None:
        self._file = ModelFile(graph, format, source, registry)
        self._graph = self._file.graph

    @property
    def format(self) -> str:
        return self._file.format.name

    @property
    def input_names(self) -> tuple[str, ...]:
        return self._graph.input_names

    def infer(self, inputs: Any = None, *, sizes: Mapping[str, int] | None = None) -> ModelResult:
        """Every tensor's shape. `inputs` maps names to tensors that replace the declared ones.

        `sizes` then sets named sizes in every input, as in `{"batch": 1}`. Other names stay symbolic.
        A layer that fails raises nothing: it is among the result's `problems`.
        """
        walk = walk_request(self._graph, inputs, sizes)
        return ModelResult(self.format, walk, _more_hints=partial(_reshape_hints, self._file))

    def compile(self, inputs: Any = None, *, sizes: Mapping[str, int] | None = None) -> Program:
        """Infer once with symbols, for a program that gives the shapes at any size. Arguments are as for `infer`."""
        from shapeinfer.analysis.program import Program

        return Program(self.infer(inputs, sizes=sizes))

    def explain(self, tensor: str, inputs: Any = None, *, sizes: Mapping[str, int] | None = None) -> Explanation:
        """Where each dim of a tensor, or of a layer's first output, comes from; or why it has none."""
        from shapeinfer.analysis.explanation import explain

        return explain(self.infer(inputs, sizes=sizes), tensor)

    def cost(
        self,
        inputs: Any = None,
        *,
        sizes: Mapping[str, int] | None = None,
        depth: int | None = None,
        largest: str | None = None,
        max_bytes: float | str | None = None,
        max_macs: float | str | None = None,
    ) -> Cost:
        """Multiply-accumulates, parameters and bytes, in all and for each module down to a `depth`.

        `largest` names a size, and asks for its greatest valid value within a budget such as `max_bytes="8GiB"`.
        """
        from shapeinfer.analysis.cost.answer import cost_of

        result = self.infer(inputs, sizes=sizes)
        return cost_of(result, depth=depth, largest=largest, max_bytes=max_bytes, max_macs=max_macs)

    def details(self, result: ModelResult) -> dict[str, Any]:
        """What a viewer shows beside a result's shapes, as JSON: each layer's attributes, cost and bodies, and more."""
        from shapeinfer.analysis.details import details_of

        file = self._file
        file.require_own(result)
        actions = {"annotate": file.format.annotate is not None, "reshape": file.can_be_edited}
        supports = [name for name, is_possible in actions.items() if is_possible]
        return {"metadata": file.metadata(), "supports": supports, **details_of(result)}

    def annotate(self, result: ModelResult) -> bytes:
        """The model's file again, with a result's shapes written into it."""
        return self._file.annotated(result, None)

    def save(self, path: str | os.PathLike[str], result: ModelResult) -> None:
        """Write what `annotate` gives. If that fails, a file that was there stays whole."""
        self._file.save(Path(path), result)

    def reshape(self, inputs: Any = None, *, sizes: Mapping[str, int] | None = None, fold: bool = False) -> Reshaped:
        """The model, rewritten to work at these inputs; arguments are as for `infer`. Nothing is saved yet.

        `fold` also replaces what the sizes decide by constants. It raises `CannotReshapeError` where it can't be sure.
        """
        from shapeinfer.reshaping import reshape

        return reshape(self._file, inputs, sizes, fold=fold)

    def __repr__(self) -> str:
        return f"<Model {self.format}, {len(self._graph.nodes)} layers, inputs {list(self.input_names)}>"


def _reshape_hints(file: ModelFile, result: ModelResult) -> list[Hint]:
    if not file.can_be_edited or (result.ok and not result.conditions):
        return []
    from shapeinfer.reshaping import reshape_hints

    return reshape_hints(file, result)


def origin_of(model: Model) -> tuple[Format, Source]:
    """A model's format and files, for the core's own use."""
    return model._file.format, model._file.source  # noqa: SLF001  (private so that users don't see them)
