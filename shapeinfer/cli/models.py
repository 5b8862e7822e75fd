"""The commands about a model file."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import groupby
from typing import Annotated, Any, TypeAlias, TypeGuard

import typer

import shapeinfer
from shapeinfer import Model, ModelResult, Tensor
from shapeinfer.cli.arguments import parse_inputs, parse_sizes
from shapeinfer.cli.exit_status import finish, reported
from shapeinfer.cli.findings import finding_sections, problem_section, shape_text
from shapeinfer.cli.options import Json, Signature, Sizes, Strict
from shapeinfer.cli.settings import set_up
from shapeinfer.cli.terminal import complain, plain, plain_lines, progress, section, table, write_json, write_sections
from shapeinfer.cli.termination import unwinding_on_termination
from shapeinfer.engine.problem import Problem
from shapeinfer.model import origin_of
from shapeinfer.registry.hints import OUR_PLUGINS
from shapeinfer.shapes import Shape, byte_size

_MOST_OUTPUTS_APART = 12

File: TypeAlias = Annotated[
    str, typer.Argument(metavar="FILE", help="A model's file, or a SavedModel's folder; - is standard input.")
]
Inputs: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--input",
        "-i",
        metavar="NAME=SHAPE",
        help="Replace an input: SHAPE[:DTYPE][@VALUE]. A model's only input needs no name. Repeat for more.",
    ),
]
Weights: TypeAlias = Annotated[
    str | None, typer.Option(metavar="FILE", help="An IR's .bin, where it isn't beside the .xml.")
]


def model(
    file: File,
    inputs: Inputs = None,
    size: Sizes = None,
    weights: Weights = None,
    signature: Signature = None,
    tensors: Annotated[
        list[str] | None,
        typer.Option(
            "--tensors", "-t", metavar="NAME", help="List only these; * matches any text, and '' none. Repeat for more."
        ),
    ] = None,
    constants: Annotated[bool, typer.Option("--constants", help="List weights and other constants too.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write the model with the inferred shapes.")
    ] = None,
    as_json: Json = False,
    summary: Annotated[bool, typer.Option("--summary", help="With --json: add the memory summary.")] = False,
    layers: Annotated[bool, typer.Option("--layers", help="With --json: add the layers and their edges.")] = False,
    strict: Strict = False,
) -> None:
    """Infer the shape of every tensor in a model.

    \b
    shapeinfer model unet.onnx --input x=1,3,320,320
    shapeinfer model llama.onnx --size batch=1,seq=1,past=20,total=21
    shapeinfer model face.xml --input N,3,H,W --tensors 'conv*'
    """
    with reported(as_json):
        given, numbers = parse_inputs(inputs), parse_sizes(size)
        loaded = load_model(file, weights, signature)
        with progress("inferring"):
            result = loaded.infer(given, sizes=numbers)
            problems = result.problems
            if output is not None and result.ok:
                from shapeinfer.analysis.sizes import pinned_sizes  # few calls need it

                problems = problems + pinned_sizes(result)
            listed = {"problems": [problem.to_json() for problem in problems]}
            if as_json:
                answer = _answer(result, tensors, summary=summary, layers=layers) | listed
            else:
                sections = _sections(result, tensors, constants, result.to_json(tensors=[]) | listed)
        if output is not None and result.ok:
            with unwinding_on_termination(), progress(f"writing {output}"):
                loaded.save(output, result)
    if as_json:
        write_json(answer)
    else:
        write_sections(*sections)
    if output is not None and not result.ok:
        complain(f"{output} was not written, since the model has errors")
    finish(problems, strict)


def sizes(
    file: File,
    inputs: Inputs = None,
    size: Sizes = None,
    weights: Weights = None,
    signature: Signature = None,
    as_json: Json = False,
    strict: Strict = False,
) -> None:
    """Say which input sizes a model accepts.

    Where the file fixes a size, give it a name to ask what else would work.

    \b
    shapeinfer sizes unet.onnx --input x=N,3,H,W
    """
    with reported(as_json):
        given, numbers = parse_inputs(inputs), parse_sizes(size)
        loaded = load_model(file, weights, signature)
        with progress("inferring"):
            answer = loaded.compile(given, sizes=numbers).sizes()
    if as_json or any(problem.severity == "error" for problem in answer.problems):
        _print(answer, answer.problems, as_json)
    else:
        # Warnings come first, so that the answer ends with its example.
        write_sections(problem_section([problem.to_json() for problem in answer.problems]), plain_lines(str(answer)))
    finish(answer.problems, strict)


def explain(
    file: File,
    tensor: Annotated[str, typer.Argument(metavar="TENSOR", help="A tensor's name, as `shapeinfer model` lists it.")],
    inputs: Inputs = None,
    size: Sizes = None,
    weights: Weights = None,
    signature: Signature = None,
    as_json: Json = False,
    strict: Strict = False,
) -> None:
    """Trace a tensor's sizes back to where they came from.

    \b
    shapeinfer explain unet.onnx y --input x=1,3,100,100
    """
    with reported(as_json):
        given, numbers = parse_inputs(inputs), parse_sizes(size)
        loaded = load_model(file, weights, signature)
        with progress("inferring"):
            answer = loaded.explain(tensor, given, sizes=numbers)
    problems = answer.problems
    if answer.mismatch:
        # The explanation already gives this layer's error.
        problems = [each for each in problems if each.severity != "error" or each.layer != answer.mismatch.layer]
    _print(answer, problems, as_json)
    finish(answer.problems, strict)


def load_model(file: str, weights: str | None, signature: str | None = None) -> Model:
    set_up()
    source = sys.stdin.buffer.read() if file == "-" else file
    with progress(f"reading {file}"), _collector_paused():
        model = shapeinfer.load(source, weights, signature=signature)
    warn_of_unused_weights(model, weights)
    return model


def warn_of_unused_weights(model: Model, weights: str | None) -> None:
    """Of our formats, only an IR has a second file. Another plugin's may well read it."""
    format, _ = origin_of(model)
    if weights is not None and format.plugin in ("builtin", *OUR_PLUGINS) and format.suffix != ".xml":
        complain(f"{weights} isn't used: only an IR has a .bin, and the model's format is {format.name}", "warning")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A reader makes many objects and hardly any garbage, and on a huge model the search for it is slow.

    The command owns its process, so it may do what the library must not.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # the model, and the modules that were imported for it, stay to the end
        gc.enable()


def _print(answer: Any, problems: list[Problem], as_json: bool) -> None:
    if as_json:
        write_json(answer.to_json())
    else:
        write_sections(plain_lines(str(answer)), problem_section([problem.to_json() for problem in problems]))


def _answer(result: ModelResult, patterns: list[str] | None, *, summary: bool, layers: bool) -> dict[str, Any]:
    answer = result.to_json(patterns)
    if summary:
        answer["summary"] = result.summary().to_json()
    if layers:
        answer["layers"] = [layer.to_json() for layer in result.layers]
    return answer


def _sections(
    result: ModelResult, patterns: list[str] | None, constants: bool, findings: dict[str, Any]
) -> list[list[str]]:
    listed = result.tensors if patterns is None else result.select(patterns)
    tensors = _tensor_table(result, listed, constants or patterns is not None)
    if not tensors and patterns and any(patterns):
        tensors = [plain(f"no tensor matches {' or '.join(patterns)}")]
    # With a failed layer or a symbolic input, the totals would count only a part of the model.
    countable = result.ok and all(_is_concrete(tensor.shape) for tensor in result.inputs.values())
    return [
        tensors,
        section("outputs", table(_output_rows(result.outputs))),
        section("memory", plain_lines(str(result.summary())) if countable else []),
        *finding_sections(findings),
        [plain(suggestion.text) for suggestion in result.suggestions],
        [plain(hint) for hint in result.hints],
    ]


def _output_rows(outputs: dict[str, Tensor]) -> list[tuple[str, str, str]]:
    """Where there are many, as a decoder's caches are, a run of equal outputs takes one row."""
    rows = []
    for cells, run in groupby(outputs, lambda name: (shape_text(outputs[name].shape), outputs[name].dtype or "")):
        names = list(run)
        if len(outputs) > _MOST_OUTPUTS_APART and len(names) > 2:
            names = [f"{names[0]} ... {names[-1]} ({len(names)} outputs)"]
        rows += [(name, *cells) for name in names]
    return rows


def _is_concrete(shape: Shape | None) -> TypeGuard[Shape]:
    return shape is not None and all(isinstance(size, int) for size in shape)


def _tensor_table(result: ModelResult, listed: dict[str, Tensor], constants: bool) -> list[str]:
    @cache  # a large model has few distinct shapes
    def cells(shape: Shape | None, dtype: str | None) -> tuple[str, str, str]:
        size = byte_size(shape, dtype) if _is_concrete(shape) else None
        return shape_text(shape), dtype or "", "" if size is None else f"{size:,}"

    rows = []
    for layer in result.layers:
        if layer.kind == "constant" and not constants:
            continue
        for name in layer.outputs:
            if name in listed:
                tensor = listed[name]
                own_name = "" if name in (layer.name, f"{layer.name}:0") else name
                rows.append((layer.name, layer.type, *cells(tensor.shape, tensor.dtype), own_name))
    return _without_empty_columns(rows, ("layer", "type", "shape", "dtype", "bytes", "tensor"))


def _without_empty_columns(rows: Sequence[Sequence[str]], header: Sequence[str]) -> list[str]:
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    titles = [header[index] for index in used]
    right = [titles.index("bytes")] if "bytes" in titles else []
    return table([[row[index] for index in used] for row in rows], titles, right=right)
