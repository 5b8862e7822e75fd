"""What a legacy IR's tensors are called, and which of them each port reads."""

from __future__ import annotations

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.ir import Net, NetLayer, Port


class Wiring:
    """The tensor names of one net or body. Its layers' ports are put in the order of their ids, as the engine's are."""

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
        origins = [self._net.edges.get((layer.id, port.id)) for port in layer.inputs]
        return [self.outputs[origin] if origin else f"{layer.name}:in{i}" for i, origin in enumerate(origins)]

    def unfed(self, layer: NetLayer) -> list[tuple[int, Port, str]]:
        """The index, the port and the tensor of each input that no edge feeds."""
        return [
            (index, port, f"{layer.name}:in{index}")
            for index, port in enumerate(layer.inputs)
            if (layer.id, port.id) not in self._net.edges
        ]
