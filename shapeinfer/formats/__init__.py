"""What the readers of file formats share. `body_parameter` lets a rule take a graph as its body."""

from shapeinfer.formats.json_graph import body_parameter

__all__ = ["body_parameter"]
