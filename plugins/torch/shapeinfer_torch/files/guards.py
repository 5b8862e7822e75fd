"""An export's guards: the tests on sizes that were true while it was traced, and that its graph relies on."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shapeinfer import Context, Tensor
from shapeinfer.dims import Predicate
from shapeinfer_torch.files.expressions import FormulaError, Formulas
from shapeinfer_torch.files.input_sizes import InputSizes
from shapeinfer_torch.files.schema import GraphModule
from shapeinfer_torch.files.values import Reference

# As in L['batch']['image'].size()[2]. Without the last part, it is an input that is a number.
_SOURCE = re.compile(r"L(?P<path>(?:\['[^']*'\]|\[[0-9]+\]|\.(?!size\()\w+)++)(?:\.size\(\)\[(?P<axis>[0-9]{1,3})\])?")
_KEY = re.compile(r"\['([^']*)'\]|(\w+)")
_MAX_SHOWN = 120


class Guards:
    """`arguments` are those of the program's caller, flattened: references to inputs, and literals."""

    def __init__(self, code: Sequence[str], sizes: InputSizes, module: GraphModule, arguments: Sequence[Any]) -> None:
        self._sizes = sizes
        self._by_path = _arguments_by_path(module, arguments)
        self._indices = {given.name: index for index, given in enumerate(sizes.inputs)}
        self._spellings: dict[str, str] = {}
        self._formulas = Formulas()
        self._guards: list[tuple[int | None, str]] = []
        for text in dict.fromkeys(code):
            try:
                step = self._formulas.add(_SOURCE.sub(self._spelling, text))
            except FormulaError:
                step = None
            self._guards.append((step, _shortened(text)))

    def _spelling(self, source: re.Match[str]) -> str:
        if source[0] not in self._spellings:
            path = "_".join(quoted or plain for quoted, plain in _KEY.findall(source["path"]))
            self._spellings[source[0]] = self._name_of(self._by_path.get(path), source["axis"])
        return self._spellings[source[0]]

    def _name_of(self, argument: Any, axis: str | None) -> str:
        if isinstance(argument, int | float) and axis is None:
            return f"({argument})"
        is_input = isinstance(argument, Reference) and argument.name in self._indices
        if is_input and argument.is_number == (axis is None):
            return f"size_{self._indices[argument.name]}_{axis or 0}"
        return "unknown"

    def require(self, ctx: Context, tensors: Sequence[Tensor]) -> None:
        sizes = self._sizes.as_traced(self._sizes.sizes_of(ctx, tensors))
        values = self._formulas.values({f"size_{place.input}_{place.axis}": size for place, size in sizes.items()})
        unchecked = []
        for step, text in self._guards:
            truth = None if step is None else values[step]
            if isinstance(truth, bool | Predicate):
                ctx.require(truth, f"the export's guard {text} must hold")
            else:
                unchecked.append(text)
        if unchecked:
            ctx.incomplete()
            others = f", nor can {len(unchecked) - 1} more" if len(unchecked) > 1 else ""
            ctx.warn("unchecked_guard", f"the export's guard {unchecked[0]} can't be checked{others}")


def _shortened(guard: str) -> str:
    text = re.sub(r"L\['(\w+)'\]", r"\1", guard[: 4 * _MAX_SHOWN]).replace(".size()[", ".shape[")
    return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}..."


def _arguments_by_path(module: GraphModule, arguments: Sequence[Any]) -> Mapping[str, Any]:
    """The arguments by the keys that lead to them in a call of `forward`, joined by underscores."""
    # PyTorch names an input after that path, unless the name is taken. This also finds the fields of classes.
    by_path: dict[str, Any] = {argument.name: argument for argument in arguments if isinstance(argument, Reference)}
    by_path |= {f"flat_args_{index}": argument for index, argument in enumerate(arguments)}
    paths = _paths(module)
    if len(paths) != len(arguments):
        return by_path
    seen = set()
    for path, argument in zip(paths, arguments, strict=True):
        by_path[path] = None if path in seen else argument  # `x[0]` beside `x_0` is ambiguous
        seen.add(path)
    return by_path


def _paths(module: GraphModule) -> list[str]:
    calls = module.get("module_call_graph")
    signature = calls[0].get("signature") if calls else None
    if not signature:
        return []
    try:
        _, tree = json.loads(signature["in_spec"])
        positional, keywords = tree["children_spec"]
        children = [*positional["children_spec"], *keywords["children_spec"]]
        names = signature["forward_arg_names"] or []
        return [path for name, child in zip(names, children, strict=True) for path in _leaves(name, child)]
    except (KeyError, TypeError, ValueError):
        return []


def _leaves(path: str, tree: Any) -> Iterator[str]:
    if tree["type"] is None:
        yield path
        return
    children = tree["children_spec"]
    is_mapping = tree["type"] in ("builtins.dict", "collections.OrderedDict")
    keys = json.loads(tree["context"]) if is_mapping else range(len(children))
    for key, child in zip(keys, children, strict=True):
        yield from _leaves(f"{path}_{key}", child)
