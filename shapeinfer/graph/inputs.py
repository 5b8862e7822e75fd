"""Inferring a whole graph, with a request's inputs in place of the declared ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shapeinfer.dims import Dim, Expr, substitute
from shapeinfer.engine.context import Context
from shapeinfer.engine.input_spec import TensorSpec, tensor_spec
from shapeinfer.engine.input_symbols import at_input, resolve_inputs
from shapeinfer.engine.records import Retarget
from shapeinfer.engine.state import State
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, ShapeInferError, quote, suggestion
from shapeinfer.graph.given_sizes import checked_sizes, require_in_range
from shapeinfer.graph.missing_weights import with_one_warning
from shapeinfer.graph.structure import Structure
from shapeinfer.graph.walk import Walk

_MAX_NAMES_SHOWN = 20


def walk_request(graph: Structure, inputs: Any, sizes: Any = None) -> Walk:
    """The inference that a request asks for: its `inputs` replace the declared ones, and then its `sizes` apply."""
    specs = input_specs(graph, inputs)
    if sizes is None:
        return walk_graph(graph, specs)
    state = State()
    named = _resolved(state, specs)
    numbers = checked_sizes(sizes, state.symbols)
    require_in_range(numbers, state.symbols)
    walk = walk_graph(graph, specs, sizes=numbers)
    walk.sizes, walk.named = numbers, named
    return walk


def input_specs(graph: Structure, inputs: Any) -> dict[str, TensorSpec]:
    """Each input as declared or as given. A lone tensor, or the name "", means a model's only input."""
    specs = {origin.name: origin.spec for origin in graph.inputs if origin.spec}
    if inputs is None:
        return specs
    has_tensor_called_shape = "shape" in specs or graph.find("shape")
    if not isinstance(inputs, Mapping) or ("shape" in inputs and not has_tensor_called_shape):
        inputs = {"": inputs}
    given: set[str] = set()
    for written, tensor in inputs.items():
        name = _input_name(graph, written)
        if name in given:
            raise InvalidInputsError(f"input {quote(name)} is given twice", field=f"inputs.{name}")
        given.add(name)
        try:
            spec = tensor_spec({"shape": None} if tensor is None else tensor)
        except ShapeInferError as error:
            raise at_input(error, name) from None
        declared = specs.get(name) or graph.initial[graph.overridable[name]]
        if declared is not None:
            spec = spec._replace(dtype=spec.dtype or declared.dtype, detail=declared.detail)
        specs[name] = spec
    return specs


def _input_name(graph: Structure, written: Any) -> str:
    names = graph.input_names
    if written in names or written in graph.overridable:
        return str(written)
    if written == "" and len(names) == 1:
        return names[0]
    if isinstance(written, str):
        slot = graph.find(written) or graph.find(written.removesuffix(":0"))
        for origin in graph.inputs:
            if origin.slot == slot:
                return origin.name
    listed = ", ".join(map(quote, names[:_MAX_NAMES_SHOWN])) + (", ..." if len(names) > _MAX_NAMES_SHOWN else "")
    problem = "say which input is meant" if written == "" else f"the model has no input {quote(written)}"
    message = f"{problem}: its inputs are {listed or 'none'}{suggestion(str(written), names)}"
    if any(written in origin.spec.written() for origin in graph.inputs if origin.spec and isinstance(written, str)):
        message += f". {quote(written)} is one of their sizes: set it with --size, or with `sizes`"
    raise InvalidInputsError(message, expected=names, found=written, field="inputs")


def spec_at(tensor: Tensor, sizes: Mapping[str, Dim]) -> TensorSpec:
    """An input again, with other sizes in place of some of its names."""

    def at(items: Any) -> Any:
        return items and tuple(substitute(item, sizes) if isinstance(item, Expr) else item for item in items)

    if type(tensor.detail) is tuple:
        return TensorSpec(None, tensor.dtype, items=tuple(spec_at(item, sizes) for item in tensor.detail))
    return TensorSpec(at(tensor.shape), tensor.dtype, at(tensor.value), detail=tensor.detail)


def walk_graph(
    graph: Structure,
    specs: Mapping[str, TensorSpec],
    retarget: Retarget | None = None,
    *,
    sizes: Mapping[str, int] | None = None,
) -> Walk:
    state = State()
    state.retarget = retarget
    state.problems += graph.problems
    state.inputs_as_declared = not sizes and _are_as_declared(graph, specs)
    walk = Walk(graph, state, list(graph.initial))
    walk.given = _resolved(state, specs, sizes)
    for origin in graph.inputs:
        if origin.spec and origin.spec.shape == specs[origin.name].shape:
            walk.as_declared.add(origin.name)
    slot_of = {origin.name: origin.slot for origin in graph.inputs} | graph.overridable
    for name, tensor in walk.given.items():
        walk.slots[slot_of[name]] = tensor
    walk.run()
    if graph.problems:
        state.problems = with_one_warning(state.problems)
    return walk


def _resolved(
    state: State, specs: Mapping[str, TensorSpec], sizes: Mapping[str, int] | None = None
) -> dict[str, Tensor]:
    tensors = resolve_inputs(Context(state), specs, {name: name for name in specs}, sizes)
    return dict(zip(specs, tensors, strict=True))


def _are_as_declared(graph: Structure, specs: Mapping[str, TensorSpec]) -> bool:
    def description(spec: TensorSpec) -> tuple[object, ...]:
        return spec.shape, spec.dtype, spec.value, spec.items

    if len(specs) != len(graph.inputs):
        return False  # the request replaces a constant
    return all(origin.spec and description(origin.spec) == description(specs[origin.name]) for origin in graph.inputs)
