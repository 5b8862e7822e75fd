"""The command that tells what a model costs."""

from __future__ import annotations

from typing import Annotated

import typer

from shapeinfer.cli.arguments import parse_inputs, parse_sizes
from shapeinfer.cli.exit_status import finish, reported
from shapeinfer.cli.models import File, Inputs, Weights, load_model
from shapeinfer.cli.options import Json, Signature, Sizes, Strict
from shapeinfer.cli.terminal import progress, write_json, write_sections


def cost(
    file: File,
    inputs: Inputs = None,
    size: Sizes = None,
    weights: Weights = None,
    signature: Signature = None,
    depth: Annotated[
        int | None, typer.Option(metavar="N", help="List modules to this depth; by default, as deep as fits a screen.")
    ] = None,
    largest: Annotated[
        str | None, typer.Option(metavar="NAME", help="Find the greatest valid value of this size within a budget.")
    ] = None,
    max_bytes: Annotated[
        str | None, typer.Option(metavar="BYTES", help="A budget for parameters and peak activations, such as 8GiB.")
    ] = None,
    max_macs: Annotated[
        str | None, typer.Option(metavar="COUNT", help="A budget for multiply-accumulates, such as 4G.")
    ] = None,
    as_json: Json = False,
    strict: Strict = False,
) -> None:
    """Count a model's multiply-accumulates, parameters and bytes, in all and by module.

    \b
    shapeinfer cost resnet50.onnx --size batch=1,height=224,width=224
    shapeinfer cost resnet50.onnx --size height=224,width=224 --largest batch --max-bytes 8GiB
    """
    # Imported here, which keeps the other commands quick.
    from shapeinfer.analysis.cost.answer import cost_of
    from shapeinfer.cli.cost_sections import cost_sections

    with reported(as_json):
        given, numbers = parse_inputs(inputs), parse_sizes(size)
        loaded = load_model(file, weights, signature)
        with progress("counting"):
            result = loaded.infer(given, sizes=numbers)
            answer = cost_of(result, depth=depth, largest=largest, max_bytes=max_bytes, max_macs=max_macs)
            sections = [] if as_json else cost_sections(answer, result, depth)
    if as_json:
        write_json(answer.to_json())
    else:
        write_sections(*sections)
    finish(answer.problems, strict)
