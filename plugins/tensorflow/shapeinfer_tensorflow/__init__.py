"""Keras, TensorFlow and TensorFlow Lite for shapeinfer. It needs none of them."""

from shapeinfer import Dialect, hookimpl
from shapeinfer.graph import Format
from shapeinfer_tensorflow import dialects
from shapeinfer_tensorflow.keras.files import FORMAT as KERAS
from shapeinfer_tensorflow.tensorflow.files import GRAPH_DEF, SAVED_MODEL
from shapeinfer_tensorflow.tflite.files import FORMAT as TFLITE


@hookimpl
def shapeinfer_rules() -> list[Dialect]:
    return [dialects.keras, dialects.tensorflow, dialects.tflite]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [KERAS, TFLITE, GRAPH_DEF, SAVED_MODEL]
