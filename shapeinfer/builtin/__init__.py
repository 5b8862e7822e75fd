"""The Inference Engine's layer types, and the formats that need no plugin. This package is laid out like a plugin."""

from shapeinfer.builtin import files
from shapeinfer.builtin.rules import RULES
from shapeinfer.engine.rule import Rule
from shapeinfer.formats import json_graph
from shapeinfer.formats.format import Format
from shapeinfer.registry.hooks import hookimpl


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return RULES


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [json_graph.FORMAT, files.FORMAT]
