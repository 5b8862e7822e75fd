"""A model that has been read: a graph, and the file that it came from."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shapeinfer.analysis.explanation import Explanation, explain
from shapeinfer.analysis.program import Program
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.errors import InvalidRequestError, quote
from shapeinfer.formats.files import write_whole
from shapeinfer.formats.format import Format, Source, after_rewriting, require_unchanged
from shapeinfer.formats.guards import guarded, returned
from shapeinfer.graph.graph import Graph, structure_of
from shapeinfer.graph.inputs import walk_request


class Model:
    """Made by `shapeinfer.load`. It never changes, and can be inferred any number of times."""

    def __init__(self, graph: Graph, format: Format, source: Source) -> None:
        self._graph = structure_of(graph)
        self._format = format
        self._source = source

    @property
    def format(self) -> str:
        return self._format.name

    @property
    def input_names(self) -> tuple[str, ...]:
        return self._graph.input_names

    def infer(self, inputs: Any = None, *, sizes: Mapping[str, int] | None = None) -> ModelResult:
        """Every tensor's shape. `inputs` maps names to tensors that replace the declared ones.

        `sizes` then sets named sizes in every input, as in `{"batch": 1}`. Other names stay symbolic.
        A layer that fails raises nothing: it is among the result's `problems`.
        """
        return ModelResult(self.format, walk_request(self._graph, inputs, sizes))

    def compile(self, inputs: Any = None, *, sizes: Mapping[str, int] | None = None) -> Program:
        """Infer once with symbols, for a program that gives the shapes at any size. Arguments are as for `infer`."""
        return Program(self.infer(inputs, sizes=sizes))

    def explain(self, tensor: str, inputs: Any = None, *, sizes: Mapping[str, int] | None = None) -> Explanation:
        """Where each dim of a tensor, or of a layer's first output, comes from; or why it has none."""
        return explain(self.infer(inputs, sizes=sizes), tensor)

    def annotate(self, result: ModelResult) -> bytes:
        """The model's file again, with a result's shapes written into it."""
        return self._annotated(result, None)

    def save(self, path: str | os.PathLike[str], result: ModelResult) -> None:
        """Write what `annotate` gives. If that fails, a file that was there stays whole."""
        write_whole(Path(path), self._annotated(result, Path(path)))
        own = self._source.data.path
        if own is not None and os.path.realpath(own) == os.path.realpath(path):
            self._source = after_rewriting(self._source)

    def _annotated(self, result: ModelResult, destination: Path | None) -> bytes:
        if self._format.annotate is None:
            raise InvalidRequestError(f"the {self.format} format has no place for inferred shapes")
        if not isinstance(result, ModelResult):
            raise InvalidRequestError(f"expected what this model's infer gave, found {quote(result)}")
        if walk_of(result).graph is not self._graph:
            raise InvalidRequestError("the result is another model's")
        result.raise_for_errors()
        require_unchanged(self._source)
        with guarded(self._format, "writer"):
            return returned(bytes, self._format.annotate(self._source, result, destination))

    def __repr__(self) -> str:
        return f"<Model {self.format}, {len(self._graph.nodes)} layers, inputs {list(self.input_names)}>"


def origin_of(model: Model) -> tuple[Format, Source]:
    """A model's format and files, for the core's own use."""
    return model._format, model._source  # noqa: SLF001  (private so that users don't see them)
