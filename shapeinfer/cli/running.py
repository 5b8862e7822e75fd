"""What surrounds every command: its settings, its common flags, and how it ends."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer
from pydantic import ValidationError
from typer.core import TyperCommand

from shapeinfer import Limits, Problem, Registry, ShapeInferError, default_registry, set_limits
from shapeinfer.cli.terminal import complain, write_json
from shapeinfer.errors import InvalidRequestError, NeedsConcreteError, ShapeMismatchError, quote, validation_message

if TYPE_CHECKING:
    from shapeinfer_api import Settings

FAULTY = 1  # the layer or the model has an error
WRONG_CALL = 2  # or a file that can't be read

Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print what the HTTP service answers.")]
Strict: TypeAlias = Annotated[bool, typer.Option("--strict", help="Exit with status 1 on a warning too.")]


def new_app(**settings: Any) -> typer.Typer:
    """Help and usage errors are plain text, since they repeat arguments that may look like markup."""
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
        **settings,
    )


class NumbersCommand(TyperCommand):
    """A command whose arguments may begin with a negative number, such as the shape `-1,3,224,224`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A leading space keeps the parser from seeing a flag, and means nothing to a shape.
        return super().parse_args(ctx, [f" {arg}" if re.match(r"-[0-9]", arg) else arg for arg in args])


@contextmanager
def reported(as_json: bool, status: int = WRONG_CALL) -> Iterator[None]:
    """Turn our errors into a message and an exit status."""
    try:
        yield
    except ShapeInferError as error:
        if as_json:
            from shapeinfer_api.failures import failure_of

            write_json(failure_of(error).to_json())
        else:
            complain(str(error))
        if isinstance(error, ShapeMismatchError | NeedsConcreteError):
            status = FAULTY
        raise typer.Exit(WRONG_CALL if isinstance(error, InvalidRequestError) else status) from None


def finish(problems: Iterable[Problem], strict: bool) -> None:
    if any(strict or problem.severity == "error" for problem in problems):
        raise typer.Exit(FAULTY)


def set_up() -> Registry:
    """Put the limits of the environment in force and load the plugins. One that fails is a warning."""
    set_limits(_limits_from_environment())
    registry = default_registry()
    for plugin in registry.plugins:
        if plugin.error:
            complain(plugin.error, "warning")
    return registry


def _limits_from_environment() -> Limits:
    if not any(variable.upper().startswith("SHAPEINFER_MAX_") for variable in os.environ):
        return Limits()  # the settings take longer to import than most commands to run
    from shapeinfer_api.settings import limits_of

    return limits_of(read_settings())


def read_settings(**flags: Any) -> Settings:
    """The service's settings, from these flags and the environment."""
    from shapeinfer_api import Settings

    try:
        return Settings(**flags)
    except ValidationError as error:
        detail = error.errors()[0]
        name = str(detail["loc"][0]) if detail["loc"] else "settings"
        source = flag_of(name) if name in flags else f"SHAPEINFER_{name.upper()}"
        complaint, _ = validation_message(detail)
        found = "" if name == "token" else f", found {quote(detail['input'])}"
        raise InvalidRequestError(f"{source}: {complaint}{found}") from None


def flag_of(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"
