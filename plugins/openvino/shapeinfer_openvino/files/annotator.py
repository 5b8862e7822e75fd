"""Writing an IR again with a result's shapes, as a pair of files that OpenVINO loads."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from shapeinfer import InvalidRequestError, ModelResult, Tensor
from shapeinfer.dims import Dim
from shapeinfer.errors import quote
from shapeinfer.formats.ir import Net, NetLayer, Port, dtype_of, read_net, rewrite
from shapeinfer.graph import Blob, Source, write_whole
from shapeinfer_openvino.files.element_types import element_type, precision
from shapeinfer_openvino.files.reader import declared
from shapeinfer_openvino.files.wiring import Wiring
from shapeinfer_openvino.partial_shapes import Interval, interval_text

_CHUNK = 1 << 24
# A Loop is left out: its body may have other shapes in each iteration, and OpenVINO infers them as it loads.
_BODY_TAGS = {"if": ("then_body", "else_body"), "tensoriterator": ("body",)}


def annotate(source: Source, result: ModelResult, destination: Path | None) -> bytes:
    edits = _Edits()
    edits.add_net(read_net(source), result)
    text = rewrite(source, edits.dims, edits.attributes)
    if destination is not None and source.weights is not None:
        _copy_weights(source.weights, destination)
    return text


class _Edits:
    """New dims and attributes for the XML's elements, by their places in the file."""

    def __init__(self) -> None:
        self.dims: dict[tuple[int, ...], list[int]] = {}
        self.attributes: dict[tuple[int, ...], dict[str, str]] = {}

    def add_net(self, net: Net, result: ModelResult) -> None:
        wiring = Wiring(net)
        for layer in net.layers.values():
            outputs = [result[name] for name in wiring.outputs_of(layer)]
            inputs = [result[name] for name in wiring.inputs_of(layer)]
            for port, tensor in zip(layer.inputs + layer.outputs, inputs + outputs, strict=True):
                self._add_port(port, tensor)
            kind = layer.type.lower()
            if kind == "parameter":
                self._add_parameter(layer, outputs[0], result)
            elif kind in _BODY_TAGS:
                body_results = result.bodies(wiring.names[layer.id])
                for tag, body_result in zip(_BODY_TAGS[kind], body_results, strict=False):
                    if body_result is not None and body_result.ok:
                        self.add_net(layer.bodies[tag], body_result)

    def _add_port(self, port: Port, tensor: Tensor) -> None:
        self.dims[port.place] = [size if isinstance(size, int) else -1 for size in tensor.shape or ()]
        if port.precision and tensor.dtype not in (None, dtype_of(port.precision)):
            self.attributes[port.place] = {"precision": precision(_element_type(tensor))}

    def _add_parameter(self, layer: NetLayer, tensor: Tensor, result: ModelResult) -> None:
        old, dtype = declared(layer)
        data = layer.element.find("data")
        if data is None:
            return
        new = None if tensor.shape is None else [_interval(size, result) for size in tensor.shape]
        attributes = self.attributes[layer.place_of(data)] = {}
        if not _same_shape(old, new):
            attributes["shape"] = "..." if new is None else ",".join(interval_text(*dim) for dim in new)
        if tensor.dtype not in (None, dtype):
            attributes["element_type"] = _element_type(tensor)


def _interval(size: Dim, result: ModelResult) -> Interval:
    if isinstance(size, int):
        return size, size
    info = result.symbols.get(str(size))
    if info is None or (info.min <= 1 and info.max is None):
        return None, None
    return info.min, info.max


def _same_shape(old: Sequence[Interval] | None, new: Sequence[Interval] | None) -> bool:
    if old is None or new is None:
        return old is None and new is None
    return [_comparable(dim) for dim in old] == [_comparable(dim) for dim in new]


def _comparable(dim: Interval) -> Interval:
    """`..8`, `0..8` and `1..8` count as one, so that reading `..8` as "at least 1" doesn't change the file."""
    low, high = dim
    if low in (0, 1) and low != high:
        return None, high
    return dim


def _element_type(tensor: Tensor) -> str:
    name = element_type(tensor.dtype or "")
    if name is None:
        raise InvalidRequestError(f"an IR can't hold the dtype {tensor.dtype}", found=tensor.dtype)
    return name


def _copy_weights(weights: Blob, destination: Path) -> None:
    """OpenVINO looks for the .bin beside the XML. Another file of that name is never replaced."""
    target = destination.with_suffix(".bin") if destination.name else destination
    try:
        if destination.suffix.lower() == ".bin" or destination.is_dir():
            raise InvalidRequestError(f"can't write {quote(str(destination))}: expected the name of an .xml file")
        if not os.path.lexists(target):
            write_whole(target, weights.path or weights.read())
        elif not (target.is_file() and _same_bytes(weights, target)):
            message = f"{quote(str(target))} is not this model's .bin: remove it, or choose another name for the output"
            raise InvalidRequestError(message, found=str(target))
    except OSError as error:
        raise InvalidRequestError(f"can't write {quote(str(target))}: {error.strerror or error}") from None


def _same_bytes(weights: Blob, path: Path) -> bool:
    if weights.path is not None and path.samefile(weights.path):
        return True
    other = Blob(path)
    if len(other) != len(weights):
        return False
    return all(weights.read(start, _CHUNK) == other.read(start, _CHUNK) for start in range(0, len(weights), _CHUNK))
