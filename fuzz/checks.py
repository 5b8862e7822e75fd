"""What counts as a finding, and the calls that every model goes through."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

import shapeinfer
from fuzz import values
from shapeinfer import Model, PluginError, ShapeInferError
from shapeinfer.dims import UndecidedError


class FaultInAnswerError(Exception):
    """An answer lists the fault of one of our own rules among its problems."""


@contextmanager
def refusals_allowed() -> Iterator[None]:
    """Let through all but our own, well-formed refusals."""
    try:
        yield
    except ShapeInferError as error:
        # An UndecidedError means that a rule took the truth value of an open comparison.
        if isinstance(error, PluginError) or isinstance(error.__cause__, UndecidedError):
            raise
        check_answer(error.to_json())


def check_answer(answer: dict[str, Any]) -> None:
    json.dumps(answer, allow_nan=False)
    for problem in answer.get("problems", ()):
        if problem["code"] == PluginError.code:
            raise FaultInAnswerError(problem["message"])


def choices_for(data: bytes) -> Random:
    """The same input makes the same choices, so that a finding can be replayed."""
    return Random(zlib.crc32(data))


def exercise_model(data: bytes, weights: bytes | None = None) -> None:
    rng = choices_for(data)
    with refusals_allowed():
        model = shapeinfer.load(data, weights)
        declared = _exercise(model, None, rng)
        if declared and rng.random() < 0.3:
            name = rng.choice(list(declared))
            shape = [values.dim(rng) if rng.random() < 0.5 else size for size in declared[name].get("shape") or ()]
            _exercise(model, {name: shape if rng.random() < 0.8 else values.tensor(rng)}, rng)


def _exercise(model: Model, inputs: dict[str, Any] | None, rng: Random) -> dict[str, Any]:
    """Ask a model all that can be asked, and give its inputs."""
    result = model.infer(inputs)
    answer = result.to_json()
    check_answer(answer)
    with refusals_allowed():
        check_answer(result.summary().to_json())
    with refusals_allowed():
        program = model.compile(inputs)
        check_answer(program.sizes().to_json())
        check_answer(program({name: abs(values.integer(rng)) for name in program.symbols}).to_json())
    if result.tensors:
        with refusals_allowed():
            explanation = model.explain(rng.choice(list(result.tensors)[-3:]), inputs)
            check_answer(explanation.to_json())
            str(explanation)
    with refusals_allowed():
        model.annotate(result)
    return dict(answer["inputs"])
