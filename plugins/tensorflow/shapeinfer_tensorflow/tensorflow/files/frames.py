"""Turning each loop of TensorFlow 1 into a While.

Such a loop is a frame: the nodes from its Enters to its Exits. Each variable goes round through four of them:

    Enter -> Merge -> Switch -> (the body) -> NextIteration -> Merge
                      Switch -> Exit, once the LoopCond is false
"""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from shapeinfer import UnreadableModelError, get_limits
from shapeinfer.errors import quote
from shapeinfer_tensorflow.tensorflow.files.attributes import value_of
from shapeinfer_tensorflow.tensorflow.files.nodes import (
    Function,
    Node,
    NodeClass,
    Nodes,
    Port,
    by_name,
    in_order,
    needed_by,
    origin_of,
    unused_name,
)

Frame: TypeAlias = tuple[str, ...]  # the names of the loops around a node, outermost first


def without_frames(nodes: Nodes) -> Nodes:
    """The nodes outside all loops, with a While for each outermost one."""
    if not any(node.node_class is NodeClass.ENTER for node in nodes.values()):
        return nodes
    members = _by_frame(nodes)
    taken = dict(nodes)
    for frame in sorted(members, key=len, reverse=True):
        if frame:
            name = unused_name(frame[-1].removesuffix("/while_context").replace(":", "_") or "while", taken)
            replacement = _Loop(name, members[frame]).as_nodes()
            taken[name] = replacement[name]
            members[frame[:-1]] |= replacement
    return members[()]


def _by_frame(nodes: Nodes) -> dict[Frame, Nodes]:
    def needs_at_first(node: Node) -> list[str]:
        if node.node_class is not NodeClass.MERGE:
            return node.needs()
        return [name for name in node.needs() if not _is(nodes, name, NodeClass.NEXT_ITERATION)]

    members: dict[Frame, Nodes] = defaultdict(dict, {(): {}})
    output_frames: dict[str, Frame] = {}
    for node in in_order(nodes, needs_at_first):
        frames = {output_frames[name] for name in needs_at_first(node)}
        if len(frames) > 1:
            raise UnreadableModelError(f"node {quote(node.name)} has inputs from inside and outside a loop")
        frame = frames.pop() if frames else ()
        if node.node_class is NodeClass.ENTER:
            frame = (*frame, str(_attribute(node, "frame_name")))
            get_limits().check("max_nesting", len(frame), "the depth of nested loops")
        members[frame][node.name] = node
        output_frames[node.name] = frame[:-1] if node.node_class is NodeClass.EXIT else frame
    return members


def _is(nodes: Nodes, name: str, node_class: NodeClass) -> bool:
    return name in nodes and nodes[name].node_class is node_class


def _attribute(node: Node, name: str) -> object:
    return value_of(node.attributes[name]) if name in node.attributes else None


class _Loop:
    """One frame, whose inner frames have been replaced already."""

    def __init__(self, name: str, members: Nodes) -> None:
        self._name = name
        self._members = members
        self._inner = dict(members)  # as its condition and its body see them
        self._arguments: list[str] = []
        self._initial: list[Port] = []
        self._following: list[Port] = []

    def as_nodes(self) -> Nodes:
        """The While, and the Exits, which now read it."""
        conditions = self._of_class(NodeClass.LOOP_COND)
        if len(conditions) != 1:
            raise self._malformed(f"it has {len(conditions)} LoopCond nodes")
        enters = self._of_class(NodeClass.ENTER)
        for enter in enters:
            if _attribute(enter, "is_constant"):
                self._add_variable(enter.name, self._only_input(enter), (enter.name, 0))
        for merge in self._of_class(NodeClass.MERGE):
            self._add_merge(merge)
        for switch in self._of_class(NodeClass.SWITCH):
            if len(switch.inputs) == 2 and switch.inputs[1][0] == conditions[0].name:
                self._inner[switch.name] = Node(switch.name, "IdentityN", switch.inputs[:1] * 2, switch.controls)

        # The Exits of inner loops read their While by now.
        own_exits = [node for node in self._of_class(NodeClass.EXIT) if not self._reads_a_while(node)]
        exits = list(map(self._exit, own_exits))
        functions = {"cond": self._function([(conditions[0].name, 0)]), "body": self._function(self._following)}
        controls = [name for enter in enters for name in enter.controls]
        return by_name([Node(self._name, "While", self._initial, controls, functions=functions), *exits])

    def _of_class(self, node_class: NodeClass) -> list[Node]:
        return [node for node in self._members.values() if node.node_class is node_class]

    def _malformed(self, reason: str) -> UnreadableModelError:
        return UnreadableModelError(f"the loop {quote(self._name)} is none that tf.while_loop makes: {reason}")

    def _only_input(self, node: Node) -> Port:
        if len(node.inputs) != 1:
            raise self._malformed(f"node {quote(node.name)} has {len(node.inputs)} inputs")
        return node.inputs[0]

    def _add_variable(self, name: str, initial: Port, following: Port) -> None:
        self._inner[name] = Node(name, "_Arg", [])
        self._arguments.append(name)
        self._initial.append(initial)
        self._following.append(following)

    def _add_merge(self, merge: Node) -> None:
        """A Merge that closes the cycle is a variable. Any other ends a branch inside the loop."""
        back = [port for port in merge.inputs if _is(self._members, port[0], NodeClass.NEXT_ITERATION)]
        if not back:
            return
        enters = [name for name, _ in merge.inputs if _is(self._members, name, NodeClass.ENTER)]
        if len(back) != 1 or len(enters) != 1:
            raise self._malformed(f"node {quote(merge.name)} doesn't merge one Enter with one NextIteration")
        self._add_variable(merge.name, self._only_input(self._members[enters[0]]), back[0])

    def _reads_a_while(self, node: Node) -> bool:
        return _is(self._members, self._only_input(node)[0], NodeClass.WHILE)

    def _exit(self, node: Node) -> Node:
        name, _ = origin_of(self._members, self._only_input(node))
        if _is(self._members, name, NodeClass.SWITCH) and self._members[name].inputs:
            name, _ = origin_of(self._members, self._members[name].inputs[0])
        if name not in self._arguments:
            raise self._malformed(f"node {quote(node.name)} gives none of its variables")
        return Node(node.name, node.operation, [(self._name, self._arguments.index(name))])

    def _function(self, results: list[Port]) -> Function:
        roots = [*self._arguments, *[name for name, _ in results]]
        return Function(needed_by(self._inner, roots), self._arguments, results)
