"""The layers and operations of Keras, and its model files."""

from shapeinfer.graph import Format

FORMATS: list[Format] = []
