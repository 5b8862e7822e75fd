"""The domains `keras`, `tensorflow` and `tflite`. Importing the package of the same name fills each with its rules."""

from shapeinfer import Dialect

# Each layer says where it has its channels, so the axes have no fixed names.
keras = Dialect(
    "keras", positional=True, prefixes=["keras", "keras.layers", "tf.keras.layers"], example_dtype="float32"
)
# An operation's tensor of rank 4 need not be an image, so its axes have no names.
tensorflow = Dialect("tensorflow", prefixes=["tf.raw_ops"], example_dtype="float32")
tflite = Dialect("tflite", example_dtype="float32")
