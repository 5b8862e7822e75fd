"""The commands, put together."""

from __future__ import annotations

from typing import Annotated

import typer

from shapeinfer import __version__
from shapeinfer.cli import catalog, cost, diff, layers, models, reshape, scaffold, server
from shapeinfer.cli.options import NumbersCommand, new_app
from shapeinfer.cli.settings import warn_of_failed_plugins
from shapeinfer.cli.terminal import write


def _print_version(asked: bool) -> None:
    if asked:
        write([f"shapeinfer {__version__}"])
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Output shapes of layers and models, without running them: integers, exact formulas and conditions.

    Exit status: 0; 1 where the layer or model has an error; 2 for a wrong call or an unreadable file.
    """
    if context.invoked_subcommand not in ("plugins", "serve"):  # these report failures in their own way
        context.call_on_close(warn_of_failed_plugins)


plugins = new_app(callback=catalog.plugins, invoke_without_command=True)
plugins.command()(scaffold.new)

app = new_app(callback=_root, no_args_is_help=True)
app.command(cls=NumbersCommand)(layers.layer)
app.command()(models.model)
app.command()(models.sizes)
app.command()(models.explain)
app.command()(cost.cost)
app.command()(diff.diff)
app.command()(reshape.reshape)
app.command(cls=NumbersCommand)(layers.layout)
app.command()(catalog.types)
app.command(context_settings=server.PASS_THROUGH, add_help_option=False)(server.serve)
app.add_typer(plugins, name="plugins")
