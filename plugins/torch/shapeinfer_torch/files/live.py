"""PyTorch's objects in memory. Whoever has such an object has imported torch, so nothing else here does."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Mapping
from importlib import import_module
from itertools import chain
from typing import Any

import shapeinfer
from shapeinfer import InvalidRequestError, Model, Registry, UnreadableModelError
from shapeinfer_torch.files.archive import archive_of
from shapeinfer_torch.files.size_names import is_size_name


def serialize(model: object) -> bytes | None:
    """An ExportedProgram as an archive without weights."""
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    if isinstance(model, torch.export.ExportedProgram):
        return archive_of(_json_of(model))
    if isinstance(model, torch.nn.Module):
        call = 'shapeinfer_torch.load_module(module, example_input, {"x": {0: "batch"}})'
        raise InvalidRequestError(f"an nn.Module has no graph until it is traced: call {call}")
    return None


def load_module(
    module: Any,
    args: Any = (),
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
    *,
    kwargs: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Model:
    """Trace an nn.Module with `torch.export`, which computes nothing, and read its graph.

    `args` is an example input or a tuple of them, and `kwargs` has those that go by keyword. Only the shapes and dtypes
    of their tensors count. `dynamic_axes` names the free axes by argument of `forward`: `{"x": {0: "N", 2: "H"}}`.
    A tensor inside an argument goes by its keys, joined by underscores: `past_0`, `batch_image`.
    """
    torch = import_module("torch")
    if not isinstance(module, torch.nn.Module):
        raise InvalidRequestError(f"expected an nn.Module, found {type(module).__name__}")
    if not isinstance(dynamic_axes, Mapping | None):
        raise InvalidRequestError('dynamic_axes: expected axes by input, as in {"x": {0: "batch"}}')
    args = args if isinstance(args, tuple) else (args,)
    args, kwargs = _blank_examples(torch, module, (args, dict(kwargs or {})))
    tensors = _tensors_by_name(torch, module, args, kwargs)

    free = torch.export.ShapesCollection()
    names: dict[int, dict[int, str]] = {}  # by the tensor's identity
    for name, axes in (dynamic_axes or {}).items():
        if name not in tensors:
            message = f"dynamic_axes: there is no input {name!r}; the inputs are {', '.join(tensors)}"
            raise InvalidRequestError(message, expected=list(tensors), found=name)
        tensor = tensors[name]
        names[id(tensor)] = _checked_axes(name, axes, tensor.dim())
        # With AUTO, a size that the module fixes becomes a condition, where DYNAMIC would fail the export.
        free[tensor] = dict.fromkeys(names[id(tensor)], torch.export.Dim.AUTO)

    # Without this setting, the trace would fix each size that is 1 in the example, and rule 1 out for the others.
    with import_module("torch.fx.experimental._config").patch(backed_size_oblivious=True):
        try:
            program = torch.export.export(module, args, kwargs, dynamic_shapes=free, strict=False)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0]
            raise UnreadableModelError(f"torch.export can't trace the module on these examples: {reason}") from error

    leaves = filter(torch.is_tensor, import_module("torch.utils._pytree").tree_leaves((args, kwargs)))
    document = json.loads(_json_of(program))
    inputs = [spec.get("user_input") for spec in document["graph_module"]["signature"]["input_specs"]]
    tensor_names = [given["arg"]["as_tensor"]["name"] for given in inputs if given and "as_tensor" in given["arg"]]
    pairs = zip(tensor_names, leaves, strict=True)
    document["shapeinfer_axis_names"] = {name: names.get(id(leaf), {}) for name, leaf in pairs}
    return shapeinfer.load(archive_of(json.dumps(document).encode()), registry=registry)


def _json_of(program: Any) -> bytes:
    serde = import_module("torch._export.serde.serialize")
    artifact = serde.serialize(
        program, serialize_state_dict=False, serialize_constants=False, serialize_example_inputs=False
    )
    return bytes(artifact.exported_program)


def _blank_examples(torch: Any, module: Any, examples: Any) -> Any:
    """A tensor of its own for each input, on the module's device, which may be `meta`."""
    device = next((weight.device for weight in chain(module.parameters(), module.buffers())), None)

    def blank(tensor: Any) -> Any:
        return torch.empty(tensor.shape, dtype=tensor.dtype, device=device or tensor.device)

    return import_module("torch.utils._pytree").tree_map_only(torch.Tensor, blank, examples)


def _tensors_by_name(torch: Any, module: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    try:
        arguments = inspect.signature(module.forward).bind(*args, **kwargs).arguments
    except TypeError as error:
        raise InvalidRequestError(f"the examples don't fit the module's forward: {error}") from None
    tensors = {}
    for path, leaf in import_module("torch.utils._pytree").tree_leaves_with_path(dict(arguments)):
        if torch.is_tensor(leaf):
            tensors["_".join(str(key).strip(".[]'") for key in path)] = leaf
    return tensors


def _checked_axes(name: str, axes: Mapping[int, str], rank: int) -> dict[int, str]:
    if not isinstance(axes, Mapping):
        raise InvalidRequestError(f'dynamic_axes: expected names by axis for {name!r}, as in {{0: "batch"}}')
    for axis, size in axes.items():
        if not isinstance(axis, int) or not -rank <= axis < rank:
            raise InvalidRequestError(f"dynamic_axes: {name!r} has rank {rank}, and so no axis {axis!r}", found=axis)
        if not isinstance(size, str) or not is_size_name(size):
            raise InvalidRequestError(f"dynamic_axes: expected a name such as 'batch', found {size!r}", found=size)
    return {axis % rank: size for axis, size in axes.items()}
