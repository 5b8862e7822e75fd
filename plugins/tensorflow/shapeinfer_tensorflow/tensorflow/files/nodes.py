"""A graph's nodes as the reader works on them, and the class of each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeAlias

from shapeinfer import UnreadableModelError
from shapeinfer.errors import quote


class NodeClass(Enum):
    """What the reader must know of an operation. It is looked up once, when a node is made."""

    OTHER = auto()
    ARGUMENT = auto()  # of a function
    ASSERT = auto()
    ASSIGN = auto()
    CALL = auto()
    CHECKPOINT = auto()  # saves or restores variables, which no inference does
    CONSTANT = auto()
    DEFAULT = auto()  # an input that need not be fed
    ENTER = auto()
    EXIT = auto()
    IDENTITY = auto()
    LOOP_COND = auto()
    MERGE = auto()
    NEXT_ITERATION = auto()
    PLACEHOLDER = auto()
    SWITCH = auto()
    VARIABLE = auto()
    WHILE = auto()


_OPERATIONS = {
    NodeClass.ARGUMENT: "_Arg",
    NodeClass.ASSERT: "Assert",
    NodeClass.ASSIGN: "Assign AssignVariableOp",
    NodeClass.CALL: "PartitionedCall StatefulPartitionedCall",
    NodeClass.CHECKPOINT: "MergeV2Checkpoints Restore RestoreSlice RestoreV2 Save SaveSlices SaveV2 ShardedFilename",
    NodeClass.CONSTANT: "Const HostConst",
    NodeClass.DEFAULT: "PlaceholderWithDefault",
    NodeClass.ENTER: "Enter RefEnter",
    NodeClass.EXIT: "Exit RefExit",
    NodeClass.IDENTITY: "Identity RefIdentity",
    NodeClass.LOOP_COND: "LoopCond",
    NodeClass.MERGE: "Merge RefMerge _XlaMerge",
    NodeClass.NEXT_ITERATION: "NextIteration RefNextIteration",
    NodeClass.PLACEHOLDER: "Placeholder PlaceholderV2",
    NodeClass.SWITCH: "Switch RefSwitch _SwitchN _RefSwitchN",
    NodeClass.VARIABLE: "Variable VariableV2 VarHandleOp",
    NodeClass.WHILE: "While StatelessWhile",
}
CLASSES = {operation: node_class for node_class, names in _OPERATIONS.items() for operation in names.split()}

Port: TypeAlias = tuple[str, int]  # a node's name, and the number of one of its outputs


@dataclass(slots=True, eq=False)
class Node:
    name: str
    operation: str
    inputs: list[Port]
    controls: list[str] = field(default_factory=list)  # the nodes that must have run before it
    attributes: Mapping[str, Any] = field(default_factory=dict)  # still as protobuf messages
    functions: Mapping[str, Function] | None = None  # of a While that was made of a frame
    is_copy: bool = False  # it comes from a function that has been called before, so its weights count no more
    node_class: NodeClass = field(init=False)

    def __post_init__(self) -> None:
        self.node_class = CLASSES.get(self.operation, NodeClass.OTHER)

    def needs(self) -> list[str]:
        return [*[name for name, _ in self.inputs], *self.controls]


Nodes: TypeAlias = dict[str, Node]


@dataclass(slots=True, eq=False)
class Function:
    """Nodes with their arguments, their results, and those that run although no result needs them."""

    nodes: Nodes
    arguments: list[str]
    results: list[Port]
    effects: list[str] = field(default_factory=list)


def tensor_name(port: Port) -> str:
    return f"{port[0]}:{port[1]}"


def by_name(nodes: Iterable[Node]) -> Nodes:
    named: Nodes = {}
    for node in nodes:
        if named.setdefault(node.name, node) is not node:
            raise UnreadableModelError(f"two nodes are named {quote(node.name)}", found=node.name)
    return named


def unused_name(name: str, nodes: Nodes) -> str:
    while name in nodes:
        name += "_"
    return name


def missing_node(reader: str, name: str) -> UnreadableModelError:
    return UnreadableModelError(f"{reader} needs the node {quote(name)}, which the graph doesn't have", found=name)


def needed_by(nodes: Nodes, roots: Iterable[str]) -> Nodes:
    """The nodes that must run for these, in their old order."""
    pending = list(roots)
    needed = set(pending)
    if absent := needed - nodes.keys():
        raise missing_node("an output", min(absent))
    while pending:
        node = nodes[pending.pop()]
        for name in node.needs():
            if name not in needed:
                if name not in nodes:
                    raise missing_node(f"node {quote(node.name)}", name)
                needed.add(name)
                pending.append(name)
    return nodes if len(needed) == len(nodes) else {name: node for name, node in nodes.items() if name in needed}


def in_order(nodes: Nodes, needs: Callable[[Node], list[str]] = Node.needs) -> list[Node]:
    """The nodes, each after those that it needs."""
    ordered: list[Node] = []
    is_done: dict[str, bool] = {}  # false while a node waits for others
    for first in nodes.values():
        if first.name in is_done:
            continue
        is_done[first.name] = False
        path = [(first, iter(needs(first)))]
        while path:
            node, remaining = path[-1]
            for name in remaining:
                if is_done.get(name):
                    continue
                if name in is_done:
                    raise UnreadableModelError(f"node {quote(name)} is part of a cycle that is no loop", found=name)
                if name not in nodes:
                    raise missing_node(f"node {quote(node.name)}", name)
                is_done[name] = False
                path.append((nodes[name], iter(needs(nodes[name]))))
                break
            else:
                is_done[node.name] = True
                ordered.append(path.pop()[0])
    return ordered


def origin_of(nodes: Nodes, port: Port) -> Port:
    """The output that a chain of identities passes on. The nodes must have no cycle."""
    while (node := nodes[port[0]]).node_class is NodeClass.IDENTITY and node.inputs:
        port = node.inputs[0]
    return port
