"""The settings that a command heeds: limits and plugins from the environment, and the flags of `serve`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from shapeinfer import Limits, Registry, default_registry, set_limits
from shapeinfer.cli.terminal import complain
from shapeinfer.errors import InvalidRequestError, quote, validation_message
from shapeinfer.registry.registry import failures_so_far

if TYPE_CHECKING:
    from shapeinfer_api import Settings


def set_up() -> Registry:
    """Put the limits of the environment in force and find the plugins."""
    set_limits(_limits_from_environment())
    return default_registry()


def warn_of_failed_plugins() -> None:
    """For the end of a command, since a domain that is loaded at its first use may fail only then."""
    for failure in failures_so_far(default_registry()):
        complain(failure, "warning")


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
