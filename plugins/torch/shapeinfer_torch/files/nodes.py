"""Putting the nodes of a graph, and of the graphs inside it, into a builder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from shapeinfer import Registry, Tensor, UnreadableModelError, get_limits
from shapeinfer.graph import Graph, GraphBuilder
from shapeinfer_torch.files.autocast import Autocast
from shapeinfer_torch.files.binding import DOMAIN, Binder, Binding
from shapeinfer_torch.files.mutation import overwritten, overwritten_results
from shapeinfer_torch.files.origins import module_path, source_line
from shapeinfer_torch.files.schema import DTYPES, FxGraph, Node
from shapeinfer_torch.files.values import Reference, flattened, items_of, value_of

_HIGHER_ORDER = "torch.ops.higher_order."


@dataclass(frozen=True)
class Scope:
    """Where a graph's nodes go. A wrapper's graph shares the builder around it, and its names get a prefix."""

    builder: GraphBuilder
    prefix: str = ""
    outer_names: dict[str, str] = field(
        default_factory=dict
    )  # of a wrapper's inputs and outputs, or overwritten inputs
    autocast: Autocast | None = None
    depth: int = 0

    def name(self, inner: str) -> str:
        return self.outer_names.get(inner) or self.prefix + inner


class NodeReader:
    """`devices` are the kinds of device that the program's tensors are on."""

    def __init__(self, registry: Registry, devices: set[str]) -> None:
        self._registry = registry
        self._devices = devices
        self._binder = Binder(registry)
        self._source_line = cache(source_line)
        self._literals = 0

    def add_program(self, graph: FxGraph, builder: GraphBuilder, inputs: Sequence[str]) -> None:
        """A request may give an input's value. Where the program overwrites that input, its nodes read it without."""
        changed = overwritten(graph["nodes"])
        aliases = {name: f"{name}/overwritten" for name in inputs if name in changed}
        for name, alias in aliases.items():
            binding = self._binder.bind("torch.ops.aten.alias", [("self", Reference(name))], None, forgets_values=True)
            builder.add_layer(alias, binding.type, binding.params, binding.reads, [alias], domain=DOMAIN)
        self._add_nodes(graph, Scope(builder, outer_names=aliases), changed)

    def _add_nodes(self, graph: FxGraph, scope: Scope, changed: set[str]) -> None:
        """`changed` are the graph's tensors that are written to."""
        get_limits().check("max_nesting", scope.depth, "the depth of nested graphs")
        for index, node in enumerate(graph["nodes"]):
            outputs = [item.name if isinstance(item, Reference) else None for item in flattened(node["outputs"])]
            while outputs and outputs[-1] is None:
                outputs.pop()
            name = scope.prefix + (node.get("name") or next(filter(None, outputs), f"node_{index}"))
            arguments = [(given["name"], value_of(given["arg"])) for given in node["inputs"]]
            if node["target"] in (f"{_HIGHER_ORDER}wrap_with_set_grad_enabled", f"{_HIGHER_ORDER}wrap_with_autocast"):
                self._inline(name, node, outputs, scope, changed)
                continue
            binding = self._control_flow(name, node, scope)
            if binding is None:
                binding = self._binder.bind(node["target"], arguments, scope.autocast, not changed.isdisjoint(outputs))
                binding = binding._replace(reads=[read and scope.name(read) for read in binding.reads])
            metadata = node.get("metadata", {})
            scope.builder.add_layer(
                name,
                binding.type,
                binding.params,
                binding.reads,
                [output and scope.name(output) for output in outputs],
                domain=DOMAIN,
                module=module_path(metadata.get("nn_module_stack")),
                source_line=self._source_line(metadata.get("stack_trace")),
            )
            for output in filter(None, outputs):
                if stored := graph["tensor_values"].get(output):
                    sizes = [size.get("as_int") for size in stored["sizes"]]
                    scope.builder.declare(scope.name(output), sizes, DTYPES.get(stored["dtype"]))

    def _control_flow(self, name: str, node: Node, scope: Scope) -> Binding | None:
        if not node["target"].startswith(_HIGHER_ORDER):
            return None
        kind = node["target"].removeprefix(_HIGHER_ORDER)
        counts = {}
        match kind, [value_of(given["arg"]) for given in node["inputs"]]:
            case "cond", [predicate, {"graph": then}, {"graph": otherwise}, operands]:
                bodies = {"true_graph": then, "false_graph": otherwise}
                inputs = [predicate, *items_of(operands)]
            case "while_loop", [{"graph": test}, {"graph": body}, carried, additional]:
                bodies = {"cond_graph": test, "body_graph": body}
                inputs = [*items_of(carried), *items_of(additional)]
            case "map_impl", [{"graph": body}, mapped, additional]:
                bodies = {"body_graph": body}
                counts = {"num_scanned": len(items_of(mapped))}
                inputs = [*items_of(mapped), *items_of(additional)]
            case "scan", [{"graph": body}, carried, scanned, additional]:
                bodies = {"body_graph": body}
                counts = {"num_carried": len(items_of(carried)), "num_scanned": len(items_of(scanned))}
                inputs = [*items_of(carried), *items_of(scanned), *items_of(additional)]
            case "cond" | "while_loop", _:
                raise _malformed(name)
            case _:
                return None
        params = {key: self._body(name, graph, scope) for key, graph in bodies.items()}
        return Binding(kind, params | counts, [self._tensor(name, item, scope) for item in inputs])

    def _body(self, name: str, graph: FxGraph, around: Scope) -> Graph:
        builder = GraphBuilder(self._registry, exact_names=True)
        scope = Scope(builder, autocast=around.autocast, depth=around.depth + 1)
        for index, given in enumerate(flattened(graph["inputs"])):
            builder.add_input(given.name if isinstance(given, Reference) else f"unused:{index}", {"shape": None})
        self._add_nodes(graph, scope, overwritten(graph["nodes"]))
        for output in flattened(graph["outputs"]):
            builder.add_output(self._tensor(name, output, scope))
        return builder.build()

    def _inline(self, name: str, node: Node, outputs: list[str | None], around: Scope, changed: set[str]) -> None:
        """A wrapper's graph always runs, so its nodes become layers like any others."""
        match [value_of(given["arg"]) for given in node["inputs"]]:
            case [bool(), {"graph": graph}, *operands]:
                autocast = around.autocast
            case [str(device), dtype, bool(enabled), _, {"graph": graph}, *operands]:
                autocast = self._autocast(device, dtype, enabled, around.autocast)
            case _:
                raise _malformed(name)
        inputs, results = flattened(graph["inputs"]), flattened(graph["outputs"])
        if len(inputs) != len(operands) or len(results) < len(outputs):
            raise _malformed(name)
        names = {}
        for inner, operand in zip(inputs, operands, strict=True):
            if isinstance(inner, Reference):
                names[inner.name] = self._tensor(name, operand, around)
        repeated = []  # the outputs that have another name already
        for result, output in zip(results, outputs, strict=False):
            if output and isinstance(result, Reference) and result.name not in names:
                names[result.name] = around.name(output)
            elif output:
                repeated.append((result, around.name(output)))
        scope = replace(around, prefix=f"{name}/", outer_names=names, autocast=autocast, depth=around.depth + 1)
        self._add_nodes(graph, scope, overwritten(graph["nodes"], overwritten_results(node, graph, changed)))
        for result, output in repeated:
            scope.builder.add_layer(output, "alias", {}, [self._tensor(name, result, scope)], [output], domain=DOMAIN)

    def _autocast(self, device: str, dtype: Any, enabled: bool, around: Autocast | None) -> Autocast | None:
        if device not in self._devices:
            return around  # it casts only the tensors on its own device
        if not enabled:
            return None
        if isinstance(dtype, str) and dtype in DTYPES.values():
            return Autocast(device, dtype)
        return around or Autocast(device, "bfloat16" if device == "cpu" else "float16")

    def _tensor(self, layer: str, item: Any, scope: Scope) -> str:
        """The name of a tensor for an operand or a result of a subgraph. A number becomes a constant."""
        if isinstance(item, Reference):
            return scope.name(item.name)
        if not isinstance(item, int | float):
            raise _malformed(layer)
        self._literals += 1
        name = f"{layer}/number_{self._literals}"
        scope.builder.add_constant(name, Tensor((), None, (item,)))
        return name


def _malformed(name: str) -> UnreadableModelError:
    return UnreadableModelError(f"the arguments of node {name[:80]!r} don't fit its operator or its graph")
