"""The operations of TensorFlow, and the formats GraphDef and SavedModel."""

from shapeinfer_tensorflow.tensorflow import files, rules  # noqa: F401 - importing the rules declares them

FORMATS = [files.GRAPH_DEF, files.SAVED_MODEL]
