"""The command that gives a model other input sizes."""

from __future__ import annotations

from typing import Annotated

import typer

from shapeinfer.cli.arguments import parse_inputs, parse_sizes
from shapeinfer.cli.exit_status import reported
from shapeinfer.cli.findings import finding_sections, shape_text
from shapeinfer.cli.models import Inputs, load_model
from shapeinfer.cli.options import Json, Sizes
from shapeinfer.cli.terminal import plain, progress, section, table, write_json, write_sections
from shapeinfer.cli.termination import unwinding_on_termination


def reshape(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An ONNX file; - is standard input.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="Where to write the new model.")],
    inputs: Inputs = None,
    size: Sizes = None,
    fold: Annotated[bool, typer.Option("--fold", help="Also replace what the sizes decide by constants.")] = False,
    as_json: Json = False,
) -> None:
    """Write a model that works at other input sizes.

    Where that isn't sure, nothing is written, and the exit status is 1.

    \b
    shapeinfer reshape vit.onnx --input x=N,3,224,224 --output vit-batched.onnx
    shapeinfer reshape bert.onnx --size batch=1,seq=128 --fold --output bert-128.onnx
    """
    with reported(as_json):
        given, numbers = parse_inputs(inputs), parse_sizes(size)
        loaded = load_model(file, None)
        with progress("reshaping"):
            reshaped = loaded.reshape(given, sizes=numbers, fold=fold)
        with unwinding_on_termination(), progress(f"writing {output}"):
            reshaped.save(output)
    answer = reshaped.to_json()
    if as_json:
        write_json(answer)
        return
    outputs = [(name, shape_text(each.shape), each.dtype or "") for name, each in reshaped.result.outputs.items()]
    write_sections(
        section("changes", [plain(change) for change in reshaped.changes] or ["none"]),
        section("outputs", table(outputs)),
        *finding_sections(answer),
    )
