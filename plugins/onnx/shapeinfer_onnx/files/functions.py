"""A model's local functions. A call is a layer whose body is the function, with the call's attributes filled in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import onnx

from shapeinfer import Context, InvalidInputsError, Params, Rule, Tensor, UnreadableModelError, get_limits, rule
from shapeinfer.graph import Graph
from shapeinfer_onnx.files.operators import domain_of
from shapeinfer_onnx.files.serialization import name_of

if TYPE_CHECKING:
    from shapeinfer_onnx.files.reader import Scope


class CallParams(Params):
    body: Any


def run_function(ctx: Context, body: Graph, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    """A function's outputs. A call may leave out its last inputs."""
    count = len(body.input_names)
    if len(inputs) > count:
        message = f"wrong number of inputs: expected at most {count}, found {len(inputs)}"
        raise InvalidInputsError(message, expected=count, found=len(inputs))
    return body.run(ctx, [*inputs, *[None] * (count - len(inputs))]) or []


def _call(ctx: Context, params: CallParams, *inputs: Tensor | None) -> list[Tensor]:
    """Call a function of the model."""
    return run_function(ctx, params.body, inputs)


class Functions:
    def __init__(
        self, protos: Iterable[onnx.FunctionProto], build: Callable[[onnx.FunctionProto, dict[str, Any], Scope], Graph]
    ) -> None:
        self._protos = {(domain_of(name_of(f.domain)), name_of(f.name), name_of(f.overload)): f for f in protos}
        self._build = build
        self._built: dict[object, tuple[Rule, Graph, int]] = {}
        self._open: list[tuple[str, str, str]] = []
        self._expanded = 0

    def count(self, nodes: int) -> None:
        """Keep count of the nodes that the model would have with each call spelled out."""
        self._expanded += nodes
        get_limits().check("max_expanded_layers", self._expanded, "the number of layers with functions expanded")

    def call(
        self, domain: str, name: str, overload: str, attributes: dict[str, Any], scope: Scope
    ) -> tuple[Rule, dict[str, Any]] | None:
        """The rule and parameters for a node, if it calls one of the functions."""
        identity = domain, name, overload
        if identity not in self._protos:
            return None
        if identity in self._open:
            chain = " calls ".join(
                repr(own[:60]) for _, own, _ in [*self._open[self._open.index(identity) :], identity]
            )
            raise UnreadableModelError(f"functions can't be recursive: {chain}", found=name)
        # Equal numbers of different types are different attributes.
        key = identity, tuple((own, value, type(value)) for own, value in sorted(attributes.items()))
        if key in self._built:
            self.count(self._built[key][2])
        else:
            before = self._expanded
            self._open.append(identity)
            body = self._build(self._protos[identity], attributes, scope)
            self._open.pop()
            caller = rule(name or "function", domain=domain, kind="control")(_call)
            self._built[key] = caller, body, self._expanded - before
        caller, body, _ = self._built[key]
        return caller, {"body": body}
