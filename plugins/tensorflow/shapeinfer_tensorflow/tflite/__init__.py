"""The operators of TensorFlow Lite, and its model files."""
