"""The built-in file formats."""

from shapeinfer.core.format import Format
from shapeinfer.formats import json_graph, legacy

FORMATS: list[Format] = [json_graph.FORMAT, legacy.FORMAT]
