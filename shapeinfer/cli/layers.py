"""The commands about one layer or one tensor."""

from __future__ import annotations

from typing import Annotated, Any

import typer

import shapeinfer
from shapeinfer.cli.arguments import parse_params, parse_tensor
from shapeinfer.cli.exit_status import FAULTY, finish, reported
from shapeinfer.cli.findings import finding_sections, list_text, shape_text
from shapeinfer.cli.options import Json, Strict
from shapeinfer.cli.settings import set_up
from shapeinfer.cli.terminal import table, write_json, write_sections


def layer(
    type: Annotated[
        str,
        typer.Argument(
            metavar="TYPE", help="NAME or DOMAIN/NAME, which may have arguments. `shapeinfer types` lists them."
        ),
    ],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="SHAPE[:DTYPE][@VALUE], or @VALUE alone, or - to omit an input."),
    ] = None,
    params: Annotated[
        list[str] | None, typer.Option("--param", "-p", metavar="NAME=VALUE", help="A parameter. Repeat for more.")
    ] = None,
    domain: Annotated[str, typer.Option("--domain", "-d", metavar="NAME", help="The type's dialect.")] = "ie",
    version: Annotated[int | None, typer.Option(metavar="N", help="The opset; the newest unless given.")] = None,
    num_outputs: Annotated[int | None, typer.Option(metavar="N", help="How many outputs the layer has.")] = None,
    cost: Annotated[bool, typer.Option("--cost", help="Add the multiply-accumulates and parameters.")] = False,
    as_json: Json = False,
    strict: Strict = False,
) -> None:
    """Infer the output shapes of one layer.

    \b
    shapeinfer layer Convolution N,3,H,224 -p kernel=7,7 -p strides=2 -p output=64
    shapeinfer layer 'nn.Conv2d(3, 64, 7, stride=2)' N,3,H,224
    shapeinfer layer Reshape N,512,7,7:float32 @0,-1 --domain onnx
    """
    with reported(as_json):
        set_up()
        if inputs and len(inputs) > 1 and all(text.isdigit() for text in inputs):
            message = (
                f"each argument is one input: write {','.join(inputs)} for one shape, or [{inputs[0]}] for a vector"
            )
            raise shapeinfer.InvalidRequestError(message)
    with reported(as_json, FAULTY):
        tensors = [parse_tensor(text) for text in inputs or ()]
        named = parse_params(params)
        result = shapeinfer.infer(type, tensors, named, domain=domain, version=version, num_outputs=num_outputs)
    costs = shapeinfer.layer_cost(result).to_json() if cost else {}
    answer = result.to_json() | costs
    if as_json:
        write_json(answer)
    else:
        outputs = table([_output_row(output) for output in answer["outputs"]])
        figures = table([(name, "unknown" if figure is None else str(figure)) for name, figure in costs.items()])
        write_sections(outputs, figures, *finding_sections(answer))
    finish(result.problems, strict)


def _output_row(output: dict[str, Any]) -> tuple[str, str]:
    contents = output["dtype"] or ""
    if "value" in output:
        contents += f" = {list_text(output['value'])}"
    return shape_text(output["shape"]), contents.lstrip()


def layout(
    shape: Annotated[str, typer.Argument(metavar="SHAPE", help="Such as N,C,H,W or 1x3x224x224:float16.")],
    dtype: Annotated[str | None, typer.Option(metavar="NAME", help="The element type, for the bytes.")] = None,
    minor_to_major: Annotated[
        str | None, typer.Option(metavar="AXES", help="The axes from fastest to slowest; row-major unless given.")
    ] = None,
    index: Annotated[str | None, typer.Option(metavar="LIST", help="Give this element's offset.")] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="LIST", help="Give the largest execution window for these steps.")
    ] = None,
    border: Annotated[str | None, typer.Option(metavar="LIST", help="The border that the window leaves out.")] = None,
    as_json: Json = False,
) -> None:
    """Give a tensor's element count, bytes and strides.

    \b
    shapeinfer layout N,C,H,W --dtype float16 --minor-to-major 1,3,2,0
    """
    with reported(as_json):
        set_up()
        tensor = parse_tensor(shape) or {}
        laid_out = shapeinfer.layout(tensor.get("shape"), dtype or tensor.get("dtype"), minor_to_major)
        answer = laid_out.to_json(index=index, steps=steps, border=border)
    if as_json:
        write_json(answer)
    else:
        facts = {name: value for name, value in answer.items() if name not in ("symbols", "conditions")}
        rows = [(name, _cell(value)) for name, value in facts.items() if value is not None]
        write_sections(table(rows), *finding_sections(answer))


def _cell(value: Any) -> str:
    return list_text(value) if isinstance(value, list) else str(value)
