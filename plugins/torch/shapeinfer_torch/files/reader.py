"""Reading an exported program: its inputs and weights, its nodes, and what the export requires of the inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from shapeinfer import Context, Params, Registry, Tensor, UnreadableModelError, rule
from shapeinfer.graph import Graph, GraphBuilder, Source
from shapeinfer_torch.files.archive import program_json
from shapeinfer_torch.files.binding import DOMAIN
from shapeinfer_torch.files.guards import Guards
from shapeinfer_torch.files.input_sizes import Input, InputSizes
from shapeinfer_torch.files.nodes import NodeReader
from shapeinfer_torch.files.schema import DTYPES, Argument, FxGraph, TensorInfo, parse_program
from shapeinfer_torch.files.values import Reference, value_of

_GIVEN_BY_THE_CALLER = ("user_input", "constant_input")
_WEIGHTS = ("parameter", "buffer", "tensor_constant")


class _CheckParams(Params):
    require: Callable[[Context, Sequence[Tensor]], None]
    input_count: int


@rule("export", domain=DOMAIN, kind="shape")
def _check(ctx: Context, params: _CheckParams, *tensors: Tensor) -> list[Tensor]:
    """What an export requires of the program's inputs."""
    params.require(ctx, tensors[: params.input_count])
    return []


def metadata_of(source: Source) -> dict[str, str]:
    program = parse_program(program_json(source))
    opsets = [f"{domain} {version}" for domain, version in program.get("opset_version", {}).items()]
    return {"opset": ", ".join(opsets), "producer": f"PyTorch {program.get('torch_version', '')}".strip()}


def read(source: Source, registry: Registry) -> Graph:
    program = parse_program(program_json(source))
    module = program["graph_module"]
    graph, signature = module["graph"], module["signature"]
    builder = GraphBuilder(registry, exact_names=True)

    arguments = []
    for kind, value in _with_kinds(graph["inputs"], signature["input_specs"]):
        if kind in _GIVEN_BY_THE_CALLER:
            arguments.append(value)
        elif kind in _WEIGHTS and isinstance(value, Reference):
            builder.add_constant(value.name, _weight(graph, value.name), type=kind, is_parameter=kind == "parameter")
        elif isinstance(value, Reference):  # a token, which orders the nodes that have side effects
            builder.add_constant(value.name, Tensor((0,)), type=kind)
    inputs = [_input(graph, argument) for argument in arguments if isinstance(argument, Reference)]
    sizes = InputSizes(inputs, program["range_constraints"])
    for given, shape in zip(inputs, sizes.declared(program.get("shapeinfer_axis_names", {})), strict=True):
        if given.is_number:
            builder.add_input(given.name, {"shape": [], "dtype": given.dtype, "value": shape})
        else:
            builder.add_input(given.name, {"shape": shape, "dtype": given.dtype})

    names = [given.name for given in inputs]
    check = replace(_check, plugin="torch")
    builder.add_layer("export ranges", check, {"require": sizes.require, "input_count": len(names)}, names, [])
    devices = {stored["device"]["type"] for stored in graph["tensor_values"].values() if "device" in stored}
    NodeReader(registry, devices).add_program(graph, builder, names)

    outputs = []
    for kind, value in _with_kinds(graph["outputs"], signature["output_specs"]):
        if kind in ("user_output", "loss_output") and isinstance(value, Reference):
            builder.add_output(value.name)
            outputs.append(value.name)
    if code := program.get("guards_code"):
        # Many guards repeat what an operator needs, and the operator says it better. So the guards come last, and read
        # the outputs: they are skipped where an operator has failed.
        guards = Guards(code, sizes, module, arguments)
        params = {"require": guards.require, "input_count": len(names)}
        builder.add_layer("export guards", check, params, [*names, *outputs], [])
    return builder.build()


def _with_kinds(arguments: list[Argument], specs: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    if len(arguments) != len(specs):
        raise UnreadableModelError("the program's signature doesn't fit its graph")
    return [(next(iter(spec), ""), value_of(argument)) for argument, spec in zip(arguments, specs, strict=True)]


def _stored(graph: FxGraph, name: str) -> TensorInfo:
    if name not in graph["tensor_values"]:
        raise UnreadableModelError(f"the program has no shape for its input {name[:80]!r}")
    return graph["tensor_values"][name]


def _weight(graph: FxGraph, name: str) -> Tensor:
    stored = _stored(graph, name)
    shape = tuple(size["as_int"] for size in stored["sizes"] if "as_int" in size)
    return Tensor(shape if len(shape) == len(stored["sizes"]) else None, DTYPES.get(stored["dtype"]))


def _input(graph: FxGraph, argument: Reference) -> Input:
    name = argument.name
    if not argument.is_number:
        stored = _stored(graph, name)
        return Input(name, DTYPES.get(stored["dtype"]), stored["sizes"])
    if name not in graph.get("sym_int_values", {}):
        raise UnreadableModelError(f"the program's input {name[:80]!r} is neither a tensor nor a whole number")
    return Input(name, None, [graph["sym_int_values"][name]], is_number=True)
