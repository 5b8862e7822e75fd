"""A model's local functions. A call is a layer whose body is the function, with the call's attributes filled in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from shapeinfer import Context, InvalidInputsError, Params, Rule, Tensor, UnreadableModelError, get_limits, rule
from shapeinfer.graph import Graph
from shapeinfer_onnx.files.operators import domain_of
from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.scope import Attributes, FunctionReader, Scope, key_of
from shapeinfer_onnx.files.serialization import name_of


class CallParams(Params):
    body: Any


def run_function(ctx: Context, body: Graph, inputs: Sequence[Tensor | None]) -> list[Tensor]:
    """A function's outputs. A call may leave out its last inputs."""
    count = len(body.input_names)
    if len(inputs) > count:
        message = f"wrong number of inputs: expected at most {count}, found {len(inputs)}"
        raise InvalidInputsError(message, expected=count, found=len(inputs))
    omitted = [None] * (count - len(inputs))
    return body.run(ctx, [*inputs, *omitted]) or []


def _call(ctx: Context, params: CallParams, *inputs: Tensor | None) -> list[Tensor]:
    """Call a function of the model."""
    return run_function(ctx, params.body, inputs)


class _Identity(NamedTuple):
    domain: str
    name: str
    overload: str


class _Instance(NamedTuple):
    """A function with one set of attributes."""

    rule: Rule
    body: Graph
    node_count: int  # with the calls in it expanded


class Functions:
    """A model's functions. Each is read when it is first called, once for each set of attributes."""

    def __init__(self, protos: Iterable[protos.FunctionProto], read: FunctionReader) -> None:
        self._protos = {
            _Identity(domain_of(name_of(proto.domain)), name_of(proto.name), name_of(proto.overload)): proto
            for proto in protos
        }
        self._read = read
        self._instances: dict[object, _Instance] = {}
        self._being_read: list[_Identity] = []
        self._expanded = 0

    def count(self, nodes: int) -> None:
        """Keep count of the nodes that the model would have if each call were replaced by its body."""
        self._expanded += nodes
        get_limits().check("max_expanded_layers", self._expanded, "the number of layers with functions expanded")

    def call(
        self, domain: str, name: str, overload: str, attributes: Attributes, scope: Scope
    ) -> tuple[Rule, dict[str, Any]] | None:
        """The rule and parameters for a node, if it calls one of the functions."""
        identity = _Identity(domain, name, overload)
        if identity not in self._protos:
            return None
        if identity in self._being_read:
            cycle = [*self._being_read[self._being_read.index(identity) :], identity]
            chain = " calls ".join(repr(function.name[:60]) for function in cycle)
            raise UnreadableModelError(f"functions can't be recursive: {chain}", found=name)
        key = identity, key_of(attributes)
        if key in self._instances:
            self.count(self._instances[key].node_count)
        else:
            self._instances[key] = self._instantiate(identity, attributes, scope)
        instance = self._instances[key]
        return instance.rule, {"body": instance.body}

    def _instantiate(self, identity: _Identity, attributes: Attributes, scope: Scope) -> _Instance:
        count_before = self._expanded
        self._being_read.append(identity)
        body = self._read(self._protos[identity], attributes, scope)
        self._being_read.pop()
        caller = rule(identity.name or "function", domain=identity.domain, kind="control")(_call)
        return _Instance(caller, body, self._expanded - count_before)
