"""TensorFlow reads its settings once, so they are made before any test imports it."""

import os

# On some processors oneDNN's kernels are the default. They refuse other sizes than TensorFlow's own, and crash on some.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
