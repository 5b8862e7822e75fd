"""A model's file with the graph that was read from it: what is annotated, edited and saved."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.errors import CannotReshapeError, InvalidRequestError, UnknownFormatError, quote
from shapeinfer.formats.files import write_whole
from shapeinfer.formats.format import Blob, Format, Source, after_rewriting, require_unchanged, with_data
from shapeinfer.formats.guards import guarded, returned
from shapeinfer.graph.graph import Graph, structure_of

if TYPE_CHECKING:
    from shapeinfer.edits import Edit


class UnreadFile(NamedTuple):
    """What it takes to read a file again. Unlike a graph, it can be pickled."""

    format: str
    source: Source
    registry: Any  # a Registry, which can't be named here

    def read(self) -> ModelFile:
        format = next((format for format in self.registry.formats if format.name == self.format), None)
        if format is None:
            raise UnknownFormatError(f"no plugin of this process reads the {self.format} format", found=self.format)
        require_unchanged(self.source)
        return _read(format, self.source, self.registry)


class ModelFile:
    """`registry` is the one that it was read with. Without it, the file can't be read again after an edit."""

    def __init__(self, graph: Graph, format: Format, source: Source, registry: RuleTable | None) -> None:
        self.graph = structure_of(graph)
        self.format = format
        self.source = source
        self._registry = registry

    @property
    def can_be_edited(self) -> bool:
        return None not in (self.format.rewrite, self.format.annotate, self._registry)

    def metadata(self) -> dict[str, str | list[str]]:
        if self.format.metadata is None:
            return {}
        with guarded(self.format, "metadata reader"):
            return {key: value for key, value in self.format.metadata(self.source).items() if value}

    def require_editable(self) -> None:
        if not self.can_be_edited:
            message = f"the {self.format.name} format can't be rewritten: export the model to ONNX, and reshape that"
            raise CannotReshapeError(message, found=self.format.name)

    def require_own(self, result: ModelResult) -> None:
        if not isinstance(result, ModelResult):
            raise InvalidRequestError(f"expected what this model's infer gave, found {quote(result)}")
        if walk_of(result).graph is not self.graph:
            raise InvalidRequestError("the result is another model's")

    def edited(self, edits: Sequence[Edit], result: ModelResult) -> ModelFile:
        """The file with these edits, read again. Nothing is written. `result` is an inference of this file."""
        assert self.format.rewrite is not None
        require_unchanged(self.source)
        with guarded(self.format, "rewriter"):
            source = with_data(self.source, returned(Blob, self.format.rewrite(self.source, edits, result)))
        return _read(self.format, source, self._registry)

    def unread(self) -> UnreadFile:
        return UnreadFile(self.format.name, self.source, self._registry)

    def annotated(self, result: ModelResult, destination: Path | None) -> bytes:
        if self.format.annotate is None:
            raise InvalidRequestError(f"the {self.format.name} format has no place for inferred shapes")
        self.require_own(result)
        result.raise_for_errors()
        require_unchanged(self.source)
        with guarded(self.format, "writer"):
            return returned(bytes, self.format.annotate(self.source, result, destination))

    def save(self, path: Path, result: ModelResult) -> None:
        write_whole(path, self.annotated(result, path))
        own = self.source.data.path
        if own is not None and os.path.realpath(own) == os.path.realpath(path):
            self.source = after_rewriting(self.source)


def _read(format: Format, source: Source, registry: RuleTable | None) -> ModelFile:
    with guarded(format, "reader"):
        graph = returned(Graph, format.read(source, registry))
    return ModelFile(graph, format, source, registry)
