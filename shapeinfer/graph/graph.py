"""A network, ready to be walked: layers in order, and a numbered slot for every tensor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shapeinfer.dims import Truth
from shapeinfer.engine.context import Context
from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.engine.layer import Layer
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidRequestError, ShapeInferError, quote, suggestion
from shapeinfer.shapes import byte_size


@dataclass(slots=True, eq=False)
class Node:
    """A layer in its place. `layer` is None where its type is unknown or its parameters are wrong: see `fault`."""

    name: str
    type: str
    layer: Layer | None
    fault: ShapeInferError | None
    inputs: tuple[int, ...] = ()  # slot 0 is an omitted input; the last are the `captures`
    captures: tuple[str, ...] = ()
    outputs: slice = field(default_factory=lambda: slice(0, 0))
    open_ended: bool = False  # it has as many outputs as its rule gives


@dataclass(slots=True, eq=False)
class Origin:
    """A tensor that no layer computes: an input, or a constant."""

    name: str
    type: str
    slot: int
    spec: TensorSpec | None = None


@dataclass(eq=False, repr=False)
class Graph:
    """Made by `GraphBuilder`. A rule with a body holds one among its parameters, and calls `run`."""

    _nodes: list[Node]
    _inputs: list[Origin]
    _constants: list[Origin]
    _overridable: dict[str, int]
    _captures: dict[str, int]
    _outputs: list[tuple[str, int]] | None  # None: whatever no layer reads
    _initial: list[Tensor | None]
    _slots: dict[str, int]
    _aliases: dict[str, int]
    _declared: dict[int, tuple[tuple[int | None, ...] | None, str | None]]
    _problems: list[Problem]
    _depth: int
    _weight_bytes: int = 0  # beside its own constants: in bodies, or held by layers

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(origin.name for origin in self._inputs)

    @property
    def output_names(self) -> tuple[str, ...]:
        """The outputs that were named when the graph was built."""
        return tuple(name for name, _ in self._outputs or ())

    def run(self, ctx: Context, inputs: Sequence[Tensor | None], when: Truth | None = True) -> list[Tensor] | None:
        """The outputs of this graph as the body of the layer that `ctx` is at.

        `when` says at which sizes the body runs: its conditions hold only there. None means that data decides.
        The answer is None where the body can't run; with `when=True` that is an error instead.
        """
        from shapeinfer.graph.bodies import run_body

        return run_body(self, ctx, inputs, when)

    def _find(self, name: str) -> int | None:
        """A name that a file gives a tensor wins over the short form of `NAME:0`."""
        for table, key in ((self._slots, name), (self._aliases, name), (self._slots, f"{name}:0")):
            if key in table:
                return table[key]
        return None

    def __repr__(self) -> str:
        return f"<Graph of {len(self._nodes)} layers>"


def bodies_of(layer: Layer) -> list[Graph]:
    """The graphs among a layer's parameters."""
    values = vars(layer.params).values()
    return [item for value in values for item in (value if type(value) is tuple else (value,)) if type(item) is Graph]


def parameter_bytes(graph: Graph) -> int:
    constants = filter(None, (graph._initial[origin.slot] for origin in graph._constants))
    sizes = (byte_size(tensor.shape, tensor.dtype) for tensor in constants)
    return graph._weight_bytes + sum(size for size in sizes if isinstance(size, int))


class UnknownTensorError(InvalidRequestError, KeyError):
    """Also a KeyError, since results are looked into like mappings."""


def unknown_tensor(name: str, known: Mapping[str, object]) -> UnknownTensorError:
    nearby = list(known)[:20_000]
    return UnknownTensorError(f"the model has no tensor {quote(name)}{suggestion(str(name), nearby)}", found=name)
