"""The branches of TensorFlow 1, which have no bodies: a Switch makes all nodes behind one of its outputs dead.

Each such node stays in its graph, under its name, and becomes a branch of its own. It has a gate for each Switch
before it, and is inferred only where all are open. A Merge drops the gates that tell its inputs apart.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple, TypeAlias

from shapeinfer import Context, Params, Rule, Tensor, get_limits, ops, rule
from shapeinfer.dims import Truth, all_of
from shapeinfer_tensorflow.tensorflow.files.nodes import CLASSES, Node, NodeClass, Nodes, Port, origin_of
from shapeinfer_tensorflow.tensorflow.files.outputs import output_ranges
from shapeinfer_tensorflow.tensorflow.rules import tensor_lists
from shapeinfer_tensorflow.tensorflow.rules.branches import takes_side

# A dead tensor isn't there, which is another thing than not being known. Its mark tells it from an OptionalNone.
_DEAD = ops.optional(ops.Run(1, None, None, detail="dead"), present=False)
_COSTLY_KINDS = ("window", "product", "recurrent", "control")


class Side(NamedTuple):
    """One of a Switch's outputs. Of two, the first is for false."""

    number: int
    among: int


class Gate(NamedTuple):
    """Open where a predicate chooses this side. Without a predicate, nothing tells where that is."""

    predicate: Port | None
    side: Side


Gates: TypeAlias = tuple[Gate, ...]  # the outermost first
_UNTOLD = Gate(None, Side(0, 2))


class Gating:
    """The gates of a graph's nodes, which are added in the order in which they run."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        self._gates: dict[str, Gates] = {}
        self._switches: dict[str, tuple[Port, int]] = {}  # the predicate, and the number of outputs

    def of_port(self, port: Port) -> Gates:
        name, number = port
        gates = self._gates.get(name, ())
        if name not in self._switches:
            return gates
        predicate, count = self._switches[name]
        return tuple(dict.fromkeys([*gates, Gate(predicate, Side(number, count))]))

    def add(self, node: Node) -> Gates:
        """The gates that must be open for a node to run."""
        gates: Gates = ()
        if self._switches:
            if node.node_class is NodeClass.MERGE:
                gates = self._of_merge(node)
            else:
                before = [*map(self.of_port, node.inputs), *[self._gates.get(name, ()) for name in node.controls]]
                gates = tuple(dict.fromkeys(gate for each in before for gate in each))
        if gates:
            get_limits().check("max_nesting", len(gates), "the depth of nested branches")
            self._gates[node.name] = gates
        if node.node_class is NodeClass.SWITCH and len(node.inputs) == 2:
            count = sum(map(len, output_ranges(node.operation, node.attributes).values()))
            self._switches[node.name] = origin_of(self._nodes, node.inputs[1]), count
        return gates

    def own_gates(self, merge: Node) -> list[Gates]:
        """For each input of a Merge, the gates that it has beyond the Merge's own."""
        shared = self._gates.get(merge.name, ())
        return [tuple(gate for gate in self.of_port(port) if gate not in shared) for port in merge.inputs]

    def _of_merge(self, merge: Node) -> Gates:
        each = [self.of_port(port) for port in merge.inputs] or [()]
        shared = tuple(gate for gate in each[0] if all(gate in gates for gates in each))
        own = [tuple(gate for gate in gates if gate not in shared) for gates in each]
        return shared if _one_is_open(own) else tuple(dict.fromkeys([*shared, _UNTOLD]))


def _one_is_open(alternatives: Sequence[Gates]) -> bool:
    """Whether some of these is open throughout, whatever the predicates are."""
    if not alternatives or not all(alternatives):
        return bool(alternatives)
    predicate, (_, count) = alternatives[0][0]
    if predicate is None or count > len(alternatives):
        return False
    for number in range(count):
        gate = Gate(predicate, Side(number, count))
        rests = [tuple(other for other in gates if other != gate) for gates in alternatives if gate in gates]
        if not _one_is_open(rests):
            return False
    return True


def are_exclusive(alternatives: Sequence[Gates]) -> bool:
    """Whether no two of these can be open at once."""

    def clash(first: Gates, second: Gates) -> bool:
        return any(a.predicate and a.predicate == b.predicate and a.side != b.side for a in first for b in second)

    return len(alternatives) <= get_limits().max_nesting and all(clash(*pair) for pair in combinations(alternatives, 2))


def _is_open(ctx: Context, predicate: Tensor | None, side: Side) -> Truth | None:
    if predicate == _DEAD:
        return False
    return None if predicate is None else takes_side(ctx, predicate, *side)


def _where_open(
    ctx: Context, gates: Sequence[tuple[Tensor | None, Side]], infer: Callable[[], list[Tensor]]
) -> list[Tensor]:
    """What `infer` gives where all gates are open. What it needs is required only there."""
    if not gates:
        return infer()
    dead = [_DEAD] * (ctx.num_outputs or 0)
    test = _is_open(ctx, *gates[0])
    return ops.branch(ctx, test, lambda: _where_open(ctx, gates[1:], infer), lambda: dead, join=_where_live)


def _where_live(ctx: Context, live: Tensor, dead: Tensor, test: Truth | None) -> Tensor:
    """A tensor has the shape that it has where it is live. Elsewhere its formulas mean nothing, but stay sizes."""
    if live.shape is None or all(ctx.decide(size >= 0) for size in live.shape):
        return live
    return live.with_shape([ctx.maximum(size, 0) for size in live.shape])


@lru_cache(4096)
def gated(base: Rule, sides: tuple[Side, ...]) -> Rule:
    """A rule like `base`, whose first inputs are the predicates of its gates."""
    is_costly = base.kind in _COSTLY_KINDS and CLASSES.get(base.name) is not NodeClass.SWITCH

    def infer(ctx: Context, params: Params, *given: Tensor) -> list[Tensor]:
        gates, inputs = list(zip(given, sides, strict=False)), given[len(sides) :]
        count = ctx.num_outputs or 0
        if _DEAD in inputs:
            return [_DEAD] * count

        def outputs() -> list[Tensor]:
            returned = base(ctx, params, *inputs)
            tensors = [returned] if isinstance(returned, Tensor) else list(returned)
            ctx.require(len(tensors) >= count, "the node has fewer outputs than the graph uses", found=len(tensors))
            return tensors[:count]

        live = _where_open(ctx, gates, outputs)
        if is_costly and _DEAD not in live and None in [_is_open(ctx, *gate) for gate in gates]:
            ctx.count_macs(None)  # node by node, the dearer side can't be told
        return live

    slots = [*["predicate?"] * len(sides), *map(str, base.inputs)]
    return rule(base.name, domain=base.domain, kind=base.kind, params=base.params, inputs=slots)(infer)


@lru_cache(256)
def merging(base: Rule, sides: tuple[tuple[Side, ...], ...], *, exclusive: bool) -> Rule:
    """A Merge whose inputs are followed by the predicates of the gates that each has, with these `sides`."""

    def infer(ctx: Context, params: Params, *given: Tensor) -> list[Tensor]:
        predicates = iter(given[len(sides) :])
        candidates = []
        for number, (tensor, own) in enumerate(zip(given, sides, strict=False)):
            tests = [_is_open(ctx, next(predicates, None), side) for side in own]
            if tensor != _DEAD and False not in tests:
                known = [test for test in tests if test is not None]
                test = ctx.reduce(all_of(known)) if exclusive and len(known) == len(tests) else None
                candidates.append((test, [tensor, Tensor((), "int32", (number,))]))
        if not candidates:
            return [_DEAD, _DEAD]
        _, outputs = candidates.pop()
        for test, others in reversed(candidates):
            outputs = [tensor_lists.join(ctx, a, b, test) for a, b in zip(others, outputs, strict=True)]
        return outputs

    return rule(base.name, domain=base.domain, kind="control", params=base.params, inputs=["*inputs"])(infer)
