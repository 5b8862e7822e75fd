"""Reading a Sequential or a Functional model. A nested model is written out at each of its calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeGuard

import shapeinfer
from shapeinfer import Context, Params, Registry, Tensor, UnreadableModelError, rule
from shapeinfer.errors import quote
from shapeinfer.graph import Graph, GraphBuilder
from shapeinfer_tensorflow.keras.files.binding import bind
from shapeinfer_tensorflow.keras.files.entries import (
    Call,
    Entry,
    Port,
    calls_of,
    config_of,
    expanded_size,
    is_functional,
    is_model,
    is_tensor,
    layers_of,
    leaves,
    port_of_tensor,
    ports_in,
    subclassed_model,
    unreadable,
)
from shapeinfer_tensorflow.keras.files.literals import LITERAL, literal_tensor
from shapeinfer_tensorflow.keras.serialization import DOMAIN, is_known, is_object, params_of, type_of


@rule("Model", domain=DOMAIN, kind="identity")
def _model_outputs(ctx: Context, params: Params, *outputs: Tensor) -> Sequence[Tensor]:
    """A nested model's outputs, under the model's own name."""
    return outputs


_MODEL_OUTPUTS = {
    name: replace(_model_outputs, name=name, plugin="tensorflow") for name in ("Functional", "Sequential")
}


class _Scope(NamedTuple):
    """Where in the nested models a layer is."""

    prefix: str = ""  # of its name
    module: str = ""
    is_repeat: bool = False  # a later call of a shared model, whose weights are counted already

    def name(self, layer: str, call: int = 0) -> str:
        return f"{self.prefix}{layer}#{call + 1}" if call else self.prefix + layer

    def tensor(self, port: Port) -> str:
        return f"{self.name(port.layer, port.call)}:{port.output}"

    def path(self, layer: str) -> str:
        return f"{self.module}.{layer}" if self.module else layer


def read_model(document: Any, registry: Registry) -> Graph:
    if not is_object(document):
        raise unreadable("a model's config", "an object with a class_name", document)
    if not is_model(document):
        raise subclassed_model(document["class_name"])
    config = config_of(document)
    reader = _Reader(registry, config)
    if is_functional(document):
        for tensor in reader.add_functional(config, _Scope(), None):
            reader.builder.add_output(tensor)
    else:
        reader.add_sequential(config, _Scope(), None)
    return reader.builder.build()


def read_body(config: Mapping[str, Any], registry: Registry) -> Graph:
    """A Functional model as the body of a layer, which gives it its inputs."""
    reader = _Reader(registry, config)
    inputs = [f"input {index}" for index in range(len(ports_in(config.get("input_layers"))))]
    for name in inputs:
        reader.builder.add_input(name, {"shape": None})
    for tensor in reader.add_functional(config, _Scope(), inputs):
        reader.builder.add_output(tensor)
    return reader.builder.build()


class _Reader:
    def __init__(self, registry: Registry, config: Mapping[str, Any]) -> None:
        shapeinfer.get_limits().check("max_layers", expanded_size(config), "the number of layers")
        self.registry = registry
        self.builder = GraphBuilder(registry, exact_names=True)
        self._sharing_ids: dict[str, list[object]] = {}  # by a layer's name, the id of each layer that has it

    def add_functional(self, config: Mapping[str, Any], scope: _Scope, given: Sequence[str] | None) -> list[str]:
        """Add a model, and name its outputs. `given` are the tensors that a nested one is called with."""
        layers = layers_of(config)
        inputs = ports_in(config.get("input_layers"))
        outputs = [_as_called(port, layers) for port in ports_in(config.get("output_layers"))]
        if given is not None and len(given) != len(inputs):
            raise unreadable(f"the inputs of the model {quote(scope.module)}", str(len(inputs)), len(given))
        for index, port in enumerate(inputs):
            if port.layer not in layers or type_of(layers[port.layer]) != "InputLayer":
                raise unreadable("a model's input", "the name of an InputLayer", port.layer)
            if given is None:
                batch = "batch" if len(inputs) == 1 else f"{port.layer}_batch"
                self._add_input(port.layer, config_of(layers[port.layer]), batch)
            else:
                self._add_inner_input(port.layer, layers[port.layer], scope, given[index], check_sizes=True)

        calls = {name: calls_of(name, entry) for name, entry in layers.items()}
        tensors = [tensor for own in calls.values() for tensor in leaves(list(map(list, own))) if is_tensor(tensor)]
        counts: Counter[tuple[str, int]] = Counter()  # how many outputs of each call are read
        for layer, call, output in (*map(port_of_tensor, tensors), *outputs):
            counts[layer, call] = max(counts[layer, call], output + 1)
        for name, entry in layers.items():
            for index, arguments in enumerate(calls[name]):
                self._add_call(name, index, entry, arguments, scope, counts[name, index] or 1)

        unknown = {name for name, entry in layers.items() if not is_known(entry, self.registry) and not is_model(entry)}
        for tensor in tensors if unknown else ():
            if (port := port_of_tensor(tensor)).layer in unknown:
                self._declare(scope.tensor(port), config_of(tensor).get("shape"), config_of(tensor).get("dtype"))
        return [scope.tensor(port) for port in outputs]

    def add_sequential(
        self, config: Mapping[str, Any], scope: _Scope, given: Sequence[str] | None, output_count: int = 1
    ) -> list[str]:
        """As `add_functional`. `output_count` is how many outputs of its last layer are read."""
        layers = list(layers_of(config).items())
        name, first = layers[0]
        if type_of(first) == "InputLayer":
            del layers[0]
            if given is None:
                self._add_input(name, config_of(first), "batch")
            elif len(given) == 1:
                self._add_inner_input(name, first, scope, given[0], check_sizes=False)
            else:
                raise unreadable(f"the inputs of the model {quote(scope.module)}", "1", len(given))
            given = [f"{scope.name(name)}:0"]
        elif given is None:  # it was saved before it was built
            self.builder.add_input("input", {"shape": None})
            given = ["input"]

        tensors = list(given)
        follows_unknown = False
        for position, (name, entry) in enumerate(layers, 1):
            if follows_unknown and isinstance(built := entry.get("build_config"), Mapping):
                self._declare(tensors[0], built.get("input_shape"), None)
            count = output_count if position == len(layers) else 1
            if is_model(entry):
                tensors = self._add_model(name, 0, entry, tensors, scope, count)
            else:
                tensors = self._add_layer(name, 0, entry, params_of(entry, self.registry), tensors, scope, count)
            follows_unknown = not is_model(entry) and not is_known(entry, self.registry)
        return tensors

    def _add_input(self, name: str, config: Mapping[str, Any], batch: str) -> None:
        shape = config.get("batch_shape")
        if not _is_shape(shape):
            raise unreadable(f"the batch_shape of input {quote(name)}", "a list of sizes and nulls", shape)
        sizes = [
            batch if size is None and axis == 0 and batch.isidentifier() else size for axis, size in enumerate(shape)
        ]
        declared = {"shape": sizes, "dtype": config.get("dtype")}
        self.builder.add_input(name, declared, tensor=f"{name}:0", type="InputLayer")

    def _add_inner_input(self, name: str, entry: Entry, scope: _Scope, tensor: str, *, check_sizes: bool) -> None:
        params = params_of(entry, self.registry) | {"check_sizes": check_sizes}
        self.builder.add_layer(scope.name(name), "InputLayer", params, [tensor], domain=DOMAIN, module=scope.path(name))

    def _add_call(self, name: str, index: int, entry: Entry, call: Call, scope: _Scope, count: int) -> None:
        if is_model(entry):
            tensors = [scope.tensor(port_of_tensor(tensor)) for tensor in _model_inputs(entry, call)]
            self._add_model(name, index, entry, tensors, scope, count)
            return
        params = params_of(entry, self.registry)
        rules = self.registry.versions(type_of(entry), DOMAIN)
        inputs: list[str | None] = []
        for position, value in enumerate(bind(rules[0] if rules else None, call, params)):
            if value is None:
                inputs.append(None)
            elif is_tensor(value):
                inputs.append(scope.tensor(port_of_tensor(value)))
            else:
                constant = f"{scope.name(name, index)}/argument_{position}"
                literal = {"tensor": literal_tensor(value)}
                self.builder.add_layer(constant, LITERAL, literal, [], [f"{constant}:0"], module=scope.path(name))
                inputs.append(f"{constant}:0")
        self._add_layer(name, index, entry, params, inputs, scope, count)

    def _add_layer(
        self,
        name: str,
        index: int,
        entry: Entry,
        params: Mapping[str, Any],
        inputs: Sequence[str | None],
        scope: _Scope,
        count: int,
    ) -> list[str]:
        outputs = [scope.tensor(Port(name, index, output)) for output in range(count)]
        self.builder.add_layer(
            scope.name(name, index),
            type_of(entry),
            params,
            inputs,
            None if is_known(entry, self.registry) else outputs,  # a rule tells its outputs, read or not
            domain=DOMAIN,
            module=scope.path(name) if scope.module or index else None,
            weights=() if self._is_counted(name, index, entry, scope) else None,
        )
        return outputs

    def _add_model(
        self, name: str, index: int, entry: Entry, inputs: Sequence[str], scope: _Scope, count: int
    ) -> list[str]:
        inner = _Scope(f"{scope.name(name, index)}/", scope.path(name), self._is_counted(name, index, entry, scope))
        if is_functional(entry):
            kind, results = "Functional", self.add_functional(config_of(entry), inner, inputs)
        else:
            kind, results = "Sequential", self.add_sequential(config_of(entry), inner, inputs, count)
        outputs = [scope.tensor(Port(name, index, output)) for output in range(len(results))]
        self.builder.add_layer(scope.name(name, index), _MODEL_OUTPUTS[kind], {}, results, outputs, module=inner.module)
        return outputs

    def _is_counted(self, name: str, call: int, entry: Entry, scope: _Scope) -> bool:
        """Whether an earlier call, here or in another nested model, has counted a layer's weights."""
        if call or scope.is_repeat:
            return True
        # Keras gives an id to a layer that it writes twice, though not always to the first copy.
        own = entry.get("shared_object_id")
        earlier = self._sharing_ids.setdefault(name, [])
        is_counted = any(earlier) if own is None else (own in earlier or None in earlier)
        if own not in earlier:
            earlier.append(own)
        return is_counted

    def _declare(self, tensor: str, shape: Any, dtype: Any) -> None:
        """What Keras took a layer's output to be when the model was built, for a layer that has no rule."""
        if _is_shape(shape):
            self.builder.declare(tensor, shape, dtype if dtype in _DTYPES else None)


_DTYPES = (
    *("bool", "string", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
)


def _is_shape(shape: Any) -> TypeGuard[list[int | None]]:
    return isinstance(shape, list) and all(size is None or (type(size) is int and 0 <= size < 2**63) for size in shape)


def _as_called(port: Port, layers: Mapping[str, Entry]) -> Port:
    """Among a model's outputs, the first call of a nested Functional has the number 1."""
    if port.layer in layers and is_functional(layers[port.layer]) and port.call:
        return port._replace(call=port.call - 1)
    return port


def _model_inputs(entry: Entry, call: Call) -> list[Entry]:
    """The tensors that a nested model is called with, in the order of its inputs."""
    given = call.args[0] if call.args else call.kwargs.get("inputs")
    structure = config_of(entry).get("input_layers")
    if isinstance(given, dict) and not is_tensor(given) and structure is not None:
        keys = sorted(structure) if isinstance(structure, dict) else [port.layer for port in ports_in(structure)]
        given = [given.get(key) for key in keys]
    tensors = list(leaves(given))
    if not all(map(is_tensor, tensors)):
        name = config_of(entry).get("name")
        raise UnreadableModelError(f"the nested model {quote(name)} is called without a tensor for each of its inputs")
    return tensors
