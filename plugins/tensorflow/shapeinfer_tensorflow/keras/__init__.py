"""The layers and operations of Keras, and its model files."""

from shapeinfer.graph import Format
from shapeinfer_tensorflow.keras import files, layers, operations  # noqa: F401 - importing the rules declares them

FORMATS: list[Format] = [files.FORMAT]
