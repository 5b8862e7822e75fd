"""Keras, TensorFlow and TensorFlow Lite for shapeinfer. It needs none of them."""

from shapeinfer import Rule, hookimpl
from shapeinfer.graph import Format
from shapeinfer_tensorflow import dialects, keras, tensorflow, tflite


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*dialects.keras.rules, *dialects.tensorflow.rules, *dialects.tflite.rules]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [*keras.FORMATS, *tflite.FORMATS, *tensorflow.FORMATS]
