"""The operators of TensorFlow Lite, and its model files."""

from shapeinfer.graph import Format

FORMATS: list[Format] = []
