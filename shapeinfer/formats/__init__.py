"""The built-in file formats. `body_parameter` lets a plugin's rule take a JSON graph as its body."""

from shapeinfer.core.format import Format
from shapeinfer.formats import json_graph, legacy
from shapeinfer.formats.json_graph import body_parameter

__all__ = ["body_parameter"]

FORMATS: list[Format] = [json_graph.FORMAT, legacy.FORMAT]
