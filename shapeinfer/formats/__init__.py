"""The built-in file formats."""

from shapeinfer.core.format import Format
from shapeinfer.formats import json_graph

FORMATS: list[Format] = [json_graph.FORMAT]
