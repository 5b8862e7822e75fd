"""How a command ends: its exit status, and the error that explains it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer

from shapeinfer import Problem, ShapeInferError
from shapeinfer.cli.terminal import complain, write_json
from shapeinfer.errors import (
    CannotReshapeError,
    InvalidRequestError,
    NeedsConcreteError,
    ShapeMismatchError,
    problem_details,
)

FAULTY = 1  # the layer or the model has an error
WRONG_CALL = 2  # or a file that can't be read


@contextmanager
def reported(as_json: bool, status: int = WRONG_CALL) -> Iterator[None]:
    """Turn our errors into a message and an exit status. `status` is for errors whose class doesn't decide it."""
    try:
        yield
    except ShapeInferError as error:
        if as_json:
            write_json(problem_details(error.http_status, error.to_json()))
        else:
            complain(str(error))
        if isinstance(error, ShapeMismatchError | NeedsConcreteError | CannotReshapeError):
            status = FAULTY
        elif isinstance(error, InvalidRequestError):
            status = WRONG_CALL
        raise typer.Exit(status) from None


def finish(problems: Iterable[Problem], strict: bool) -> None:
    """Exit with FAULTY where there is an error, or with `strict` a warning."""
    if any(strict or problem.severity == "error" for problem in problems):
        raise typer.Exit(FAULTY)
