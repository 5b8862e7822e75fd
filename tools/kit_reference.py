"""Write docs/kit.md from the signatures and docstrings of what a rule may use: `make docs`."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from importlib import import_module
from itertools import chain, groupby
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args, get_origin

from shapeinfer import Context, Dialect, Tensor, dialect, ops, shapes
from shapeinfer.graph import Graph

PAGE = Path(__file__).resolve().parents[1] / "docs" / "kit.md"
_HEAD = """\
<!-- Written by `make docs` from the source. Change the docstrings, not this file. -->
# Kit reference

What a rule may use. [Writing a plugin](plugins.md) shows how the parts fit together.

[Dialect](#dialect), [Context](#context), [Tensor](#tensor), [Graph](#graph), [ops](#ops), [shapes](#shapes)
"""


def page() -> str:
    blocks = [
        _HEAD.rstrip(),
        *_class_section(Dialect, "dialect"),
        *[block for name in dialect.__all__ if name != "Dialect" for block in _entry(name, getattr(dialect, name))],
        *_class_section(Context, "ctx"),
        *_class_section(Tensor, "tensor"),
        *_class_section(Graph, "graph"),
        *_module_section(ops),
        *_module_section(shapes),
    ]
    return "\n\n".join(blocks) + "\n"


def _class_section(kind: type, instance: str) -> Iterator[str]:
    yield f"## {kind.__name__}"
    if kind is Dialect:
        yield f"**`Dialect`**`{_signature(kind)}`"
    yield _docstring(kind.__name__, kind)
    for name, member in _members(kind):
        yield from _entry(f"{instance}.{name}", member)


def _members(kind: type) -> Iterator[tuple[str, Any]]:
    """The public methods and properties that a class of ours defines or inherits, apart from `to_json`."""
    names = [name for base in reversed(kind.__mro__) if base.__module__.startswith("shapeinfer") for name in vars(base)]
    for name in dict.fromkeys(names):
        member = getattr(kind, name, None)
        is_public = not name.startswith("_") and name != "to_json"
        if is_public and (inspect.isroutine(member) or isinstance(member, property)):
            yield name, member


def _module_section(module: ModuleType) -> Iterator[str]:
    """A module's public names, under the file that defines each."""
    short = module.__name__.removeprefix("shapeinfer.")
    yield f"## {short}"
    yield _docstring(short, module)
    by_file: dict[str, list[str]] = {}
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isfunction(value) or get_origin(value) is None:
            by_file.setdefault(value.__module__, []).append(name)
        elif get_origin(value) is Literal:
            yield f"**`{short}.{name}`** is one of {', '.join(f'`{word}`' for word in get_args(value))}."
        else:
            yield f"**`{short}.{name}`** is `{str(value).replace('shapeinfer.dims.expr.', '')}`."
    # Files of one name share a heading, as ops/convolution.py and shapes/convolution.py do.
    for topic, group in groupby(sorted(by_file, key=lambda file: (_topic(file), file)), _topic):
        files = list(group)
        yield f"### {short}: {topic}"
        yield _docstring(files[0], import_module(files[0]))
        for name in chain.from_iterable(by_file[file] for file in files):
            value = getattr(module, name)
            yield from _entry(f"{short}.{name}", value)
            if isinstance(value, type):
                for member_name, member in _members(value):
                    yield from _entry(f"{name}.{member_name}", member)


def _topic(file: str) -> str:
    return file.rpartition(".")[2].replace("_", " ")


def _entry(label: str, value: Any) -> Iterator[str]:
    signature = "" if isinstance(value, property) else f"`{_signature(value)}`"
    yield f"- **`{label}`**{signature}"
    yield "\n".join(f"  {line}".rstrip() for line in _docstring(label, value).splitlines())


def _signature(function: Any) -> str:
    """The arguments and their defaults. The docstrings say what they are, more briefly than the annotations would."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=_Default(parameter.default))
        if inspect.isroutine(parameter.default)
        else parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


class _Default:
    """A function as a default, shown by its name."""

    def __init__(self, function: Any) -> None:
        self._name: str = function.__name__

    def __repr__(self) -> str:
        return self._name


def _docstring(label: str, value: Any) -> str:
    text = inspect.getdoc(value)
    if not text:
        raise SystemExit(f"{label} is public, and needs a docstring")
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
