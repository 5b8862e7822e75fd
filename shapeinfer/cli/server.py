"""`shapeinfer serve`. Its flags are made from the service's settings, so that the two can't drift apart."""

from __future__ import annotations

from inspect import Parameter, Signature
from typing import Annotated, Any, get_args

import typer
from pydantic.fields import FieldInfo

from shapeinfer.cli.exit_status import reported
from shapeinfer.cli.options import new_app
from shapeinfer.cli.settings import flag_of, read_settings

PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}


def serve(context: typer.Context) -> None:
    """Start the HTTP service."""
    # The settings load only now, which keeps the other commands quick.
    serve_app()(context.args, prog_name=context.command_path)


def serve_app() -> typer.Typer:
    import shapeinfer_api

    def start(**flags: Any) -> None:
        """Start the HTTP service.

        Each flag can also be set by a variable: --max-rank by SHAPEINFER_MAX_RANK. The flag wins.
        """
        given = {name: value for name, value in flags.items() if value is not None}
        with reported(as_json=False):
            shapeinfer_api.serve(read_settings(**given))

    parameters = [_parameter(name, field) for name, field in shapeinfer_api.Settings.model_fields.items()]
    start.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    start.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = new_app()
    app.command()(start)
    return app


def _parameter(name: str, field: FieldInfo) -> Parameter:
    """A flag that passes its text on unchecked, and None where it isn't given: the settings do the rest."""
    kinds = {field.annotation, *get_args(field.annotation)}
    default = field.get_default(call_default_factory=True)
    shown = "" if default in (None, "") else f"  [default: {default}]"
    metavar = "N" if kinds & {int, float} else "TEXT"
    declaration = flag_of(name)
    kind: Any = str | None
    if bool in kinds:
        declaration += "/" + flag_of(f"no_{name}")
        kind = bool | None
    option = typer.Option(declaration, metavar=metavar, help=f"{field.description or ''}{shown}", show_default=False)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option])
