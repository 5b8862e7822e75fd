"""The command line."""

from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.callback()
def root() -> None:
    """Output shapes of layers and models, without running them."""


@app.command()
def serve(
    host: Annotated[str | None, typer.Option()] = None,
    port: Annotated[int | None, typer.Option()] = None,
    workers: Annotated[int | None, typer.Option()] = None,
) -> None:
    """Start the HTTP service."""
    import shapeinfer_api

    given = {"host": host, "port": port, "workers": workers}
    shapeinfer_api.serve(shapeinfer_api.Settings(**{name: v for name, v in given.items() if v is not None}))


def main() -> None:
    app(prog_name="shapeinfer")
