"""The operators of TensorFlow Lite, and its model files."""

from shapeinfer.graph import Format
from shapeinfer_tensorflow.tflite import files, rules  # noqa: F401 - importing the rules declares them

FORMATS: list[Format] = [files.FORMAT]
