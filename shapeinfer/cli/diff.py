"""The command that compares two models."""

from __future__ import annotations

import sys
from typing import Annotated, Any

import typer

import shapeinfer
from shapeinfer.cli.arguments import parse_inputs, parse_sizes
from shapeinfer.cli.exit_status import FAULTY, reported
from shapeinfer.cli.models import Inputs, warn_of_unused_weights
from shapeinfer.cli.options import Json, Signature, Sizes
from shapeinfer.cli.settings import set_up
from shapeinfer.cli.terminal import plain_lines, progress, write, write_json
from shapeinfer.errors import InvalidRequestError


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A model, or a saved answer of `shapeinfer model --json`.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The model that is to take its place.")],
    inputs: Inputs = None,
    size: Sizes = None,
    old_weights: Annotated[str | None, typer.Option(metavar="FILE", help="OLD's .bin, if not beside it.")] = None,
    new_weights: Annotated[str | None, typer.Option(metavar="FILE", help="NEW's .bin, if not beside it.")] = None,
    signature: Signature = None,
    as_json: Json = False,
) -> None:
    """Check that a model can take the place of another.

    Exit status 1 where a difference breaks a caller, or where that can't be decided. One file may be -, for standard
    input.

    \b
    shapeinfer diff unet.pt2 unet.onnx
    shapeinfer diff contract.json unet.onnx --size batch=1
    """
    with reported(as_json):
        given, numbers = parse_inputs(inputs), parse_sizes(size)
        if old == new == "-":
            raise InvalidRequestError("only one of OLD and NEW can be standard input")
        set_up()
        with progress("comparing"):
            sides = _side(old, old_weights, signature), _side(new, new_weights, signature)
            answer = shapeinfer.diff(*sides, given, sizes=numbers)
    if as_json:
        write_json(answer.to_json())
    else:
        write(plain_lines(str(answer)))
    if not answer.compatible:
        raise typer.Exit(FAULTY)


def _side(file: str, weights: str | None, signature: str | None) -> Any:
    source = sys.stdin.buffer.read() if file == "-" else file
    if weights is None and signature is None:
        return source  # it may be a saved answer
    model = shapeinfer.load(source, weights, signature=signature)
    warn_of_unused_weights(model, weights)
    return model
