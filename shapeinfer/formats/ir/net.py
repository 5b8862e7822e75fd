"""The layers, ports and edges of a `<net>`, and of the bodies inside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.format import Source
from shapeinfer.formats.ir.document import as_utf8, malformed, parsable
from shapeinfer.limits import get_limits

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Place: TypeAlias = tuple[int, ...]  # the way to an element from the root: its index among each parent's children
Dims: TypeAlias = tuple[int | None, ...]

_BODIES = ("body", "then_body", "else_body")
# Bytes parsed at a time: so few that most elements are freed before the garbage collector has to look at them.
_PIECE = 1 << 12


class Port(NamedTuple):
    """A dim is None where the file leaves it open. `place` identifies the port to `rewrite`."""

    id: int
    dims: Dims
    precision: str | None
    names: str | None
    place: Place


@dataclass(slots=True, eq=False)
class NetLayer:
    """A `<layer>`, with its ports in the file's order, and its `bodies` by their tags.

    `element` has its attributes and its other children, such as `<data>`, `<blobs>` and `<port_map>`.
    """

    id: int
    name: str
    type: str
    inputs: list[Port]
    outputs: list[Port]
    bodies: dict[str, Net]
    element: Element
    place: Place

    @property
    def data(self) -> Mapping[str, str]:
        """The attributes of its `<data>`."""
        data = self.element.find("data")
        return {} if data is None else data.attrib

    def place_of(self, child: Element) -> Place:
        """What identifies a child of `element` to `rewrite`."""
        return (*self.place, list(self.element).index(child))


@dataclass(eq=False)
class Net:
    """A `<net>` or a body. `layers` go by id, in the file's order.

    `edges` maps the (layer id, port id) of each input that is fed to those of the output that feeds it.
    """

    attributes: Mapping[str, str]
    layers: dict[int, NetLayer] = field(default_factory=dict)
    edges: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)

    def all_layers(self) -> Iterator[NetLayer]:
        """Its layers, and those of the bodies in it."""
        for layer in self.layers.values():
            yield layer
            for body in layer.bodies.values():
                yield from body.all_layers()


def read_net(source: Source) -> Net:
    """The structure of an IR. Malformed XML, entities, ids that stand twice and dangling edges are refused."""
    from xml.etree.ElementTree import ParseError, TreeBuilder, XMLParser

    text = parsable(as_utf8(source.data.read()))
    builder = TreeBuilder()
    # The tree of a large file takes many times the file's memory, so finished layers are taken out of it as they come.
    # The builder shows its root only at the end, but under a parent of our own the root can be seen while it grows.
    document = builder.start("document", {})
    parser = XMLParser(target=builder)
    reader = _NetReader((), 0, _Shared())
    start = 0
    size = _PIECE
    try:
        while start < len(text):
            parser.feed(text[start : start + size])
            start += size
            if len(document) and reader.take(document[0], is_growing=True):
                size = _PIECE
            else:
                # The parser scans an unfinished comment or attribute anew for each piece, so use ever fewer pieces.
                size *= 2
        parser.close()
    except ParseError as error:
        raise malformed(error, error.code) from None
    return reader.finish(document[0])


def integer(element: Element, attribute: str, default: int | None = None) -> int:
    """An attribute that must be a whole number. Without a `default`, it must be there."""
    text = element.get(attribute)
    if text and len(text) < 20 and text.isdecimal():  # the usual case, quickly
        return int(text)
    if default is not None and not (text or "").strip():
        return default
    return _number(text, f"attribute {attribute!r} of <{element.tag}>")


def _number(text: str | None, what: str) -> int:
    digits = (text or "").strip().removeprefix("-")
    if text is None or not digits.isdecimal():
        message = f"{what}: expected a whole number, found {'none' if text is None else quote(text)}"
        raise UnreadableModelError(message, expected="a whole number", found=text)
    get_limits().check("max_digits", len(digits), "the number of digits in a number")
    return int(text)


@dataclass
class _Shared:
    """What the readers of a net and of its bodies share."""

    layer_count: int = 0
    dims: dict[tuple[str | None, ...], Dims] = field(default_factory=dict)  # by their texts, which repeat often


class _NetReader:
    def __init__(self, place: Place, depth: int, shared: _Shared) -> None:
        self._place = place
        self._depth = depth
        self._shared = shared
        self._net = Net({})
        self._section = 0  # which child of the root, such as <layers> or <edges>, is being read
        self._taken = 0  # how many of that section's children have been taken out

    def take(self, root: Element, *, is_growing: bool) -> bool:
        """Read the finished layers and edges, and drop their elements. Tells whether there were any.

        While the tree `is_growing`, the last child of the last section may be unfinished, and is left for later.
        """
        took = False
        for index in range(self._section, len(root)):
            if index != self._section:
                self._section = index
                self._taken = 0
            section = root[index]
            done = list(section)
            if done and is_growing and index == len(root) - 1:
                done.pop()
            for position, element in enumerate(done, self._taken):
                if (section.tag, element.tag) == ("layers", "layer"):
                    self._add_layer(element, (*self._place, index, position))
                elif (section.tag, element.tag) == ("edges", "edge"):
                    self._add_edge(element)
            self._taken += len(done)
            took |= bool(done)
            del section[: len(done)]
        return took

    def finish(self, root: Element) -> Net:
        self.take(root, is_growing=False)
        net = self._net
        net.attributes = root.attrib
        if not net.layers:
            raise UnreadableModelError(f"the <{root.tag}> has no layers")
        inputs = {(layer.id, port.id) for layer in net.layers.values() for port in layer.inputs}
        outputs = {(layer.id, port.id) for layer in net.layers.values() for port in layer.outputs}
        for target, origin in net.edges.items():
            if origin not in outputs:
                raise self._dangling("from", origin, "output")
            if target not in inputs:
                raise self._dangling("to", target, "input")
        return net

    def _dangling(self, direction: str, end: tuple[int, int], side: str) -> UnreadableModelError:
        layer_id, port_id = end
        layer = self._net.layers.get(layer_id)
        if layer is None:
            message = f"an edge runs {direction} layer id {layer_id}, which no layer has"
            return UnreadableModelError(message, found=layer_id)
        ports = layer.inputs if side == "input" else layer.outputs
        ids = [port.id for port in ports]
        message = f"an edge runs {direction} port {port_id} of layer {quote(layer.name)}"
        return UnreadableModelError(f"{message}, whose {side}s are {quote(ids)}", expected=ids, found=port_id)

    def _add_edge(self, element: Element) -> None:
        target = integer(element, "to-layer"), integer(element, "to-port")
        origin = integer(element, "from-layer"), integer(element, "from-port")
        if self._net.edges.setdefault(target, origin) != origin:
            layer_id, port_id = target
            raise UnreadableModelError(f"two edges run to port {port_id} of layer id {layer_id}")

    def _add_layer(self, element: Element, place: Place) -> None:
        self._shared.layer_count += 1
        get_limits().check("max_layers", self._shared.layer_count, "the number of layers")
        try:
            layer = self._layer(element, place)
        except UnreadableModelError as error:
            error.message = f"layer {quote(element.get('name') or element.get('id'))}: {error.message}"
            raise
        other = self._net.layers.setdefault(layer.id, layer)
        if other is not layer:
            message = f"layers {quote(other.name)} and {quote(layer.name)} both have id {layer.id}"
            raise UnreadableModelError(message, found=layer.id)

    def _layer(self, element: Element, place: Place) -> NetLayer:
        id = integer(element, "id")
        type = element.get("type", "").strip()
        if not type:
            raise UnreadableModelError("it has no type")
        name = element.get("name") or f"layer{id}"
        layer = NetLayer(id, name, type, inputs=[], outputs=[], bodies={}, element=element, place=place)
        for index, child in enumerate(element):
            if child.tag == "input":
                self._add_ports(layer.inputs, child, (*place, index))
            elif child.tag == "output":
                self._add_ports(layer.outputs, child, (*place, index))
            elif child.tag in _BODIES:
                get_limits().check("max_nesting", self._depth + 1, "the depth of nested graphs")
                body_reader = _NetReader((*place, index), self._depth + 1, self._shared)
                layer.bodies[child.tag] = body_reader.finish(child)
        return layer

    def _add_ports(self, ports: list[Port], parent: Element, place: Place) -> None:
        """Read the ports of an `<input>` or an `<output>`, and drop their elements."""
        for index, child in enumerate(parent):
            if child.tag == "port":
                ports.append(self._port(child, (*place, index)))
        if len(ports) > 1 and len({port.id for port in ports}) < len(ports):
            raise UnreadableModelError(f"two of its {parent.tag} ports have the same id")
        get_limits().check("max_tensors_per_layer", len(ports), "the number of a layer's tensors")
        parent.clear()

    def _port(self, element: Element, place: Place) -> Port:
        texts = tuple([dim.text for dim in element.findall("dim")])
        dims = self._shared.dims.get(texts)
        if dims is None:
            get_limits().check("max_rank", len(texts), "a tensor's rank")
            dims = tuple(map(_dim, texts))
            self._shared.dims[texts] = dims
        return Port(integer(element, "id"), dims, element.get("precision"), element.get("names"), place)


def _dim(text: str | None) -> int | None:
    """None for a size that is left open: -1, ?, or a range such as 1..8."""
    if text and (text.strip() in ("-1", "?") or ".." in text):
        return None
    size = _number(text, "a <dim>")
    if size < 0:
        raise UnreadableModelError(f"a <dim>: expected a size, found {size}", expected="a size", found=size)
    return size
