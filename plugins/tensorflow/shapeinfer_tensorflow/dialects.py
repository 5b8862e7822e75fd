"""The domains `keras`, `tensorflow` and `tflite`."""

from shapeinfer import Dialect

# Each layer says where it has its channels, so the axes have no fixed names.
keras = Dialect(
    "keras",
    declared_in=["shapeinfer_tensorflow.keras.layers", "shapeinfer_tensorflow.keras.operations"],
    stoppable=True,
    positional=True,
    prefixes=["keras", "keras.layers", "tf.keras.layers"],
    example_dtype="float32",
)
# An operation's tensor of rank 4 need not be an image, so its axes have no names.
tensorflow = Dialect(
    "tensorflow",
    declared_in="shapeinfer_tensorflow.tensorflow.rules",
    stoppable=True,
    prefixes=["tf.raw_ops"],
    example_dtype="float32",
)
tflite = Dialect("tflite", declared_in="shapeinfer_tensorflow.tflite.rules", stoppable=True, example_dtype="float32")
