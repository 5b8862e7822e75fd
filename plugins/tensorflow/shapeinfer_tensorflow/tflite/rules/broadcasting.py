"""Operators that repeat a tensor."""

from __future__ import annotations

from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import broadcasting

tflite.variant(broadcasting.broadcast_to, "BROADCAST_TO")
tflite.variant(broadcasting.broadcast_args, "BROADCAST_ARGS")
tflite.variant(broadcasting.tile, "TILE")
