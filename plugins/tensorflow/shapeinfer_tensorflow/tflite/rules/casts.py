"""Changing a tensor's dtype."""

from __future__ import annotations

from pydantic import Field

from shapeinfer.dialect import example
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import casts


class CastOptions(casts.CastParams):
    DstT: Dtype = Field(alias="out_data_type")

    ignored = ("in_data_type",)


class BitcastOptions(casts.BitcastParams):
    type: Dtype = Field(alias="output_type")


tflite.variant(casts.cast, "CAST", params=CastOptions, example=example([2, 3], out_data_type="int32"))
tflite.variant(casts.bitcast, "BITCAST", params=BitcastOptions, example=example([2, 3], output_type="uint8"))
