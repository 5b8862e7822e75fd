"""The operations of TensorFlow, and the formats GraphDef and SavedModel."""

from shapeinfer.graph import Format
from shapeinfer_tensorflow.tensorflow import rules  # noqa: F401 - importing the rules declares them

FORMATS: list[Format] = []
