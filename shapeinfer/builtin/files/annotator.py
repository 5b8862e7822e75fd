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
from shapeinfer.shapes import Shape

# The problems that can leave a size unknown although every input is fixed.
_CAUSES = ("missing_weights", "unknown_type", "missing_value")
_GIVE_SIZES = "give every input concrete sizes"


def annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    # Inputs are checked first, so that the error names the one to fix.
    for name, tensor in result.inputs.items():
        if _fixed_sizes(tensor.shape) is None:
            raise _not_fixed(name, tensor.shape, _GIVE_SIZES)
    return rewrite(source, {port.place: sizes for port, sizes in _ports(read_net(source), result)})


def _ports(net: Net, result: ModelResult) -> Iterator[tuple[Port, list[int]]]:
    """Every port of a net and of its bodies, with its sizes in the result."""
    wiring = Wiring(net)
    for layer in net.layers.values():
        tensors = wiring.inputs_of(layer) + wiring.outputs_of(layer)
        for port, tensor in zip(layer.inputs + layer.outputs, tensors, strict=True):
            shape = result[tensor].shape
            sizes = _fixed_sizes(shape)
            if sizes is None:
                raise _not_fixed(tensor, shape, _remedy(result, shape))
            yield port, sizes
        if "body" in layer.bodies:
            for inside in filter(None, result.bodies(layer.name)):
                yield from _ports(layer.bodies["body"], inside)


def _fixed_sizes(shape: Shape | None) -> list[int] | None:
    """The sizes, where all of them are numbers."""
    if shape is None:
        return None
    sizes = [size for size in shape if isinstance(size, int)]
    return sizes if len(sizes) == len(shape) else None


def _remedy(result: ModelResult, shape: Shape | None) -> str:
    """What would make this shape fixed, or why nothing can."""
    if shape is not None and not is_vague(*shape):
        return _GIVE_SIZES
    for problem in result.problems:
        if problem.code in _CAUSES:
            return problem.message
    return "the model's data decides it"


def _not_fixed(name: str, shape: Shape | None, remedy: str) -> NeedsConcreteError:
    described = "of unknown rank" if shape is None else str(list(shape))
    found = None if shape is None else [str(size) for size in shape]
    message = f"a legacy IR holds only fixed sizes, but {quote(name)} is {described}: {remedy}"
    return NeedsConcreteError(message, expected="fixed sizes", found=found)
