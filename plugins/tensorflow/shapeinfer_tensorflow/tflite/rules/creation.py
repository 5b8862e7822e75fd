"""Tensors made from sizes and values alone."""

from __future__ import annotations

from pydantic import Field

from shapeinfer.dialect import example
from shapeinfer.params import Dtype
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import creation
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32

tflite.variant(creation.fill, "FILL")
tflite.variant(creation.zeros_like, "ZEROS_LIKE")
tflite.variant(creation.range_, "RANGE")


class RandomOptions(creation.DtypeParams):
    dtype: Dtype = Field("float32", alias="output_type")


for _name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
    tflite.variant(
        creation.random_uniform, _name, params=RandomOptions, inputs=["shape"], example=example(int32([2, 3]))
    )


class MultinomialOptions(creation.MultinomialParams):
    output_dtype: Dtype = Field("int64", alias="output_type")


tflite.variant(creation.multinomial, "MULTINOMIAL", params=MultinomialOptions, inputs=["logits", "num_samples"])
