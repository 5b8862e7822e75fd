"""The operations of TensorFlow, and the formats GraphDef and SavedModel."""

from shapeinfer.graph import Format

FORMATS: list[Format] = []
