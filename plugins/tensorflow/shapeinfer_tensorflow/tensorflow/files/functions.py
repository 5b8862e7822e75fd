"""Reading nodes from a graph and from its library of functions, and putting a function's nodes in place of its call.

A SavedModel is one call, so only in place can its nodes be listed, explained and counted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from shapeinfer import UnreadableModelError, get_limits
from shapeinfer.errors import quote
from shapeinfer_tensorflow.tensorflow.files.frames import without_frames
from shapeinfer_tensorflow.tensorflow.files.nodes import (
    Function,
    Node,
    NodeClass,
    Nodes,
    Port,
    by_name,
    missing_node,
    needed_by,
)
from shapeinfer_tensorflow.tensorflow.files.outputs import OUTPUTS, output_ranges

_MAX_INDEX_DIGITS = 9


def _index(written: str, digits: str) -> int:
    if not (digits.isascii() and digits.isdigit() and len(digits) <= _MAX_INDEX_DIGITS):
        raise UnreadableModelError(f"expected an output's number at the end of {quote(written)}", found=written)
    return int(digits)


def port_of(written: str) -> Port:
    """`node` or `node:1`, as a graph spells a tensor."""
    name, colon, digits = written.partition(":")
    return name, _index(written, digits) if colon else 0


def read_nodes(protos: Iterable[Any], find_port: Callable[[str], Port] = port_of) -> Iterator[Node]:
    for proto in protos:
        inputs, controls = [], []
        for written in proto.input:
            if written.startswith("^"):
                controls.append(written[1:])
            else:
                inputs.append(find_port(written))
        yield Node(proto.name, proto.op, inputs, controls, proto.attr)


class Library:
    """A file's functions. Each is read when it is first needed."""

    def __init__(self, protos: Iterable[Any]) -> None:
        self._protos = {proto.signature.name: proto for proto in protos}
        self._functions: dict[str, Function] = {}
        self._expansions: dict[str, tuple[int, int]] = {}
        self._called: set[str] = set()
        self._open: list[str] = []
        self._copied = 0

    def function(self, name: str) -> Function:
        """A function, without the nodes that neither its results nor its effects need."""
        if name not in self._functions:
            if name not in self._protos:
                raise UnreadableModelError(f"the file's library has no function {quote(name)}", found=name)
            self._functions[name] = self._read(self._protos[name])
        return self._functions[name]

    @contextmanager
    def inside(self, name: str) -> Iterator[None]:
        """Refuse recursion, and functions that are nested too deeply."""
        if name in self._open:
            raise UnreadableModelError(f"the function {quote(name)} calls itself, which isn't supported", found=name)
        get_limits().check("max_nesting", len(self._open) + 1, "the depth of nested functions")
        self._open.append(name)
        try:
            yield
        finally:
            self._open.pop()

    def without_calls(self, nodes: Nodes) -> Nodes:
        """The nodes with each call's own among them, as `CALL/NODE`. The call itself only passes on the results."""
        calls = [node for node in nodes.values() if self._callee(node) is not None]
        if not calls:
            return nodes
        self._copied += sum(self._expansion(call)[0] for call in calls)
        get_limits().check("max_expanded_layers", self._copied, "the number of layers inside called functions")
        inlined: Nodes = {}
        taken = set(nodes)
        for node in nodes.values():
            self._add(node, inlined, taken)
        return inlined

    def _callee(self, node: Node) -> str | None:
        if node.node_class is NodeClass.CALL:
            return str(node.attributes["f"].func.name) if "f" in node.attributes else ""
        return node.operation if node.operation in self._protos else None

    def _expansion(self, node: Node) -> tuple[int, int]:
        """How many nodes a call comes to, and how deeply calls are nested in it. Nothing is copied for that."""
        name = self._callee(node)
        if name is None:
            return 1, 0
        if name not in self._expansions:
            with self.inside(name):
                inner = [self._expansion(own) for own in self.function(name).nodes.values()]
            depth = 1 + max((depth for _, depth in inner), default=0)
            get_limits().check("max_nesting", depth, "the depth of nested functions")
            self._expansions[name] = 1 + sum(count for count, _ in inner), depth
        return self._expansions[name]

    def _add(self, node: Node, inlined: Nodes, taken: set[str]) -> None:
        name = self._callee(node)
        if name is None:
            inlined[node.name] = node
            return
        function = self.function(name)
        if len(node.inputs) != len(function.arguments):
            counts = f"expected {len(function.arguments)} inputs, found {len(node.inputs)}"
            raise UnreadableModelError(f"node {quote(node.name)} doesn't fit the function {quote(name)}: {counts}")
        prefix = f"{node.name}/"
        while any(prefix + own in taken for own in function.nodes):
            prefix += "_"
        taken.update(prefix + own for own in function.nodes)
        given = dict(zip(function.arguments, node.inputs, strict=True))
        is_copy = name in self._called
        self._called.add(name)

        def outside(port: Port) -> Port:
            return given.get(port[0]) or (prefix + port[0], port[1])

        for own in function.nodes.values():
            if own.name not in given:
                controls = [outside((other, 0))[0] for other in own.controls] + node.controls
                copy = replace(own, name=prefix + own.name, controls=controls, is_copy=is_copy)
                copy.inputs = list(map(outside, own.inputs))
                self._add(copy, inlined, taken)
        effects = [outside((effect, 0))[0] for effect in function.effects]
        inlined[node.name] = Node(node.name, "IdentityN", list(map(outside, function.results)), node.controls + effects)

    def _read(self, proto: Any) -> Function:
        signature = proto.signature
        own = {node.name: node for node in proto.node_def}

        def find_port(written: str) -> Port:
            """An argument's name, or `node:output:index`."""
            name, _, rest = written.partition(":")
            if not rest:
                return name, 0
            if name not in own:
                raise missing_node(f"the function {quote(signature.name)}", name)
            output, _, digits = rest.partition(":")
            return name, self._first_output(own[name], output) + _index(written, digits or "0")

        arguments = [argument.name for argument in signature.input_arg]
        nodes = by_name([*[Node(name, "_Arg", []) for name in arguments], *read_nodes(proto.node_def, find_port)])
        results = [find_port(proto.ret.get(output.name, "")) for output in signature.output_arg]
        effects = sorted(proto.control_ret.values())
        roots = [*arguments, *[name for name, _ in results], *effects]
        return Function(without_frames(needed_by(nodes, roots)), arguments, results, effects)

    def _first_output(self, node: Any, output: str) -> int:
        """The number of a node's output, or of the first in a list of them."""
        if node.op in self._protos:
            starts = {own.name: number for number, own in enumerate(self._protos[node.op].signature.output_arg)}
        elif node.op in OUTPUTS:
            starts = {name: numbers.start for name, numbers in output_ranges(node.op, node.attr).items()}
        else:
            return 0  # it has one output, or no rule
        if output not in starts:
            raise UnreadableModelError(f"node {quote(node.name)} has no output {quote(output)}", expected=list(starts))
        return starts[output]
