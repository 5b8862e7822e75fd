"""The built-in file formats. `read_body` lets a plugin's rule take a JSON graph as its body."""

from shapeinfer.core.format import Format
from shapeinfer.formats import json_graph, legacy
from shapeinfer.formats.json_graph import read_body

__all__ = ["read_body"]

FORMATS: list[Format] = [json_graph.FORMAT, legacy.FORMAT]
