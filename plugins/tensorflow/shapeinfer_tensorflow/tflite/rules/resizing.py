"""Operators that resample images."""

from __future__ import annotations

from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import resizing

for _name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
    tflite.variant(resizing.resize_nearest, _name, ignored=["align_corners", "half_pixel_centers"])
