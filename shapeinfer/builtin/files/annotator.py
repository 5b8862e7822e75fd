"""Writing a legacy IR again, with a result's dims on every port."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from shapeinfer.analysis.result import ModelResult
from shapeinfer.builtin.files.wiring import Wiring
from shapeinfer.dims import is_vague
from shapeinfer.errors import NeedsConcreteError, quote
from shapeinfer.formats.format import Source
from shapeinfer.formats.ir import Net, Port, read_net, rewrite


def annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    for name in result.inputs:
        _sizes(result, name, is_input=True)
    return rewrite(source, {port.place: sizes for port, sizes in _ports(read_net(source), result)})


def _ports(net: Net, result: ModelResult) -> Iterator[tuple[Port, list[int]]]:
    wiring = Wiring(net)
    for layer in net.layers.values():
        tensors = wiring.inputs_of(layer) + wiring.outputs_of(layer)
        for port, tensor in zip(layer.inputs + layer.outputs, tensors, strict=True):
            yield port, _sizes(result, tensor)
        if "body" in layer.bodies:
            for inside in filter(None, result.bodies(layer.name)):
                yield from _ports(layer.bodies["body"], inside)


def _sizes(result: ModelResult, name: str, *, is_input: bool = False) -> list[int]:
    shape = (result.inputs[name] if is_input else result[name]).shape
    sizes = [size for size in shape or () if isinstance(size, int)]
    if shape is not None and len(sizes) == len(shape):
        return sizes
    causes = [problem for problem in result.problems if problem.code in _CAUSES]
    is_unknown = shape is None or is_vague(*shape)
    if is_input or not is_unknown:
        remedy = "give every input concrete sizes"
    else:
        remedy = causes[0].message if causes else "the model's data decides it"
    found = "of unknown rank" if shape is None else str(list(shape))
    message = f"a legacy IR holds only fixed sizes, but {quote(name)} is {found}: {remedy}"
    raise NeedsConcreteError(message, expected="fixed sizes", found=shape and list(map(str, shape)))


_CAUSES = ("missing_weights", "unknown_type", "missing_value")
