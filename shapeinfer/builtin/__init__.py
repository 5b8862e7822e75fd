"""The Inference Engine's layer types, and the formats that need no plugin. This package is laid out like a plugin."""

from shapeinfer.builtin import files, rules  # noqa: F401 - importing the rules declares them
from shapeinfer.builtin.dialect import ie
from shapeinfer.engine.rule import Rule
from shapeinfer.formats import json_graph
from shapeinfer.formats.format import Format
from shapeinfer.registry.hooks import hookimpl


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return ie.rules


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [json_graph.FORMAT, files.FORMAT]
