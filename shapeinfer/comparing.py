"""`diff`: reading the two sides of a comparison."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from shapeinfer.analysis.diff.comparison import compare
from shapeinfer.analysis.diff.interface import Interface
from shapeinfer.analysis.diff.report import Diff
from shapeinfer.analysis.diff.sameness import gives_answer, leaves_only_data_open, same_layers
from shapeinfer.analysis.result import ModelResult, walk_of
from shapeinfer.errors import InvalidRequestError, ShapeInferError
from shapeinfer.formats.format import Blob, same_content
from shapeinfer.formats.saved_answer import answer_in, read_answer
from shapeinfer.loading import blob_of, load
from shapeinfer.model import Model, origin_of
from shapeinfer.registry.registry import Registry


def diff(
    old: Any, new: Any, inputs: Any = None, *, sizes: Mapping[str, int] | None = None, registry: Registry | None = None
) -> Diff:
    """Whether `new` can take the place of `old`, and how they differ in their inputs, outputs and accepted sizes.

    Each is a `Model`, or whatever `load` takes. `old` may also be a saved answer: what `ModelResult.to_json` gives,
    or a file that holds it. `inputs` replace the declared inputs of both models, and `sizes` narrows the comparison.
    """
    with _about("old"):
        before = _read(old, registry)
        was = Interface.of(before.infer(inputs)) if isinstance(before, Model) else read_answer(before)
    with _about("new"):
        after = _read(new, registry)
        if not isinstance(after, Model):
            raise InvalidRequestError("expected a model, found a saved answer, which only OLD may be")
        now = Interface.of(after.infer(inputs))
    format, source = origin_of(after)
    found = compare(was, now, sizes, outputs_by_position=format.outputs_by_position)
    if found.compatible is not None or was.failure or not now.is_declared_like(was):
        return found

    # What can't be known of a model is no difference from itself, whatever its sizes are called.
    result = now.at(was.shapes).result
    assert result is not None
    if isinstance(before, Model):
        assert was.result is not None
        if not gives_answer(result, was.result.to_json()):
            return found
        if same_content(origin_of(before)[1], source):
            return Diff([], [])
        if same_layers(walk_of(was.result).graph, walk_of(result).graph):
            return Diff([], ["what can't be known of either; both have the same layers"])
    elif gives_answer(result, before):
        if leaves_only_data_open(result):
            return Diff([], ["what only the data decides; NEW gives the very answer that was saved"])
        note = "the layers, which a saved answer lacks; NEW gives that very answer, so try the old model's file as OLD"
        return Diff(found.differences, [*found.notes, note])
    return found


def _read(given: Any, registry: Registry | None) -> Model | Mapping[str, Any]:
    if isinstance(given, Model):
        return given
    if isinstance(given, ModelResult):
        return given.to_json()
    is_folder = isinstance(given, str | os.PathLike) and os.path.isdir(os.path.expanduser(given))
    if isinstance(given, str | os.PathLike | bytes | bytearray | memoryview | Blob) and not is_folder:
        blob = blob_of(given)
        if (answer := answer_in(blob)) is not None:
            return answer
        if blob.path is None:
            given = blob  # a pipe can be read only once
    elif isinstance(given, Mapping) and answer_in(given) is not None:
        return given
    return load(given, registry=registry)


@contextmanager
def _about(side: str) -> Iterator[None]:
    """Errors say which of the two they are about."""
    try:
        yield
    except ShapeInferError as error:
        error.message = f"{side.upper()}: {error.message}"
        error.field = error.field or side
        raise
