"""What a legacy IR's tensors are called, and which of them each port reads."""

from __future__ import annotations

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.ir import Net, NetLayer, Port


class Wiring:
    """The tensor names of one net or body. Making it sorts each layer's ports by id, as the engine does."""

    def __init__(self, net: Net) -> None:
        self._net = net
        self.outputs: dict[tuple[int, int], str] = {}
        ids: dict[str, int] = {}
        for layer in net.layers.values():
            if ids.setdefault(layer.name, layer.id) != layer.id:
                message = f"two layers are named {quote(layer.name)}: ids {ids[layer.name]} and {layer.id}"
                raise UnreadableModelError(message, found=layer.name)
            layer.inputs.sort()
            layer.outputs.sort()
            for index, port in enumerate(layer.outputs):
                self.outputs[layer.id, port.id] = f"{layer.name}:{index}"

    def outputs_of(self, layer: NetLayer) -> list[str]:
        return [self.outputs[layer.id, port.id] for port in layer.outputs]

    def inputs_of(self, layer: NetLayer) -> list[str]:
        """A port that no edge feeds is an input of the net, and has a tensor of its own."""
        names = []
        for index, port in enumerate(layer.inputs):
            origin = self._net.edges.get((layer.id, port.id))
            names.append(self.outputs[origin] if origin else _unfed_name(layer, index))
        return names

    def unfed(self, layer: NetLayer) -> list[tuple[int, Port, str]]:
        """The index, the port and the tensor of each input that no edge feeds."""
        return [
            (index, port, _unfed_name(layer, index))
            for index, port in enumerate(layer.inputs)
            if (layer.id, port.id) not in self._net.edges
        ]


def _unfed_name(layer: NetLayer, index: int) -> str:
    return f"{layer.name}:in{index}"
