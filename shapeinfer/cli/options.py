"""The flags that several commands share, and how every command reads its arguments."""

from __future__ import annotations

import re
from typing import Annotated, Any, TypeAlias

import typer
from typer.core import TyperCommand

Json: TypeAlias = Annotated[bool, typer.Option("--json", help="Print what the HTTP service answers.")]
Strict: TypeAlias = Annotated[bool, typer.Option("--strict", help="Exit with status 1 on a warning too.")]
Sizes: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--size", metavar="NAME=NUMBER,...", help="Set named sizes in every input, as in batch=1,seq=20."),
]
Signature: TypeAlias = Annotated[
    str | None, typer.Option(metavar="NAME", help="The entry point to read, where a file has several.")
]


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
