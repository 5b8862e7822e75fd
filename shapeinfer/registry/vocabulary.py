"""The field's words for its common layers, by which types of any domain are found. No answer depends on them."""

from __future__ import annotations

from typing import NamedTuple

# The longer forms of words, and the short form that stands for them.
SHORT_FORMS = {
    "average": "avg",
    "concatenate": "concat",
    "concatenation": "concat",
    "convolution": "conv",
    "convolutional": "conv",
    "deconvolution": "deconv",
    "maxima": "max",
    "maximum": "max",
    "minimum": "min",
    "multiplication": "mul",
    "multiply": "mul",
    "normalisation": "norm",
    "normalization": "norm",
    "padding": "pad",
    "pooling": "pool",
    "subtract": "sub",
    "transposed": "transpose",
    "upsampling": "upsample",
}


class Meaning(NamedTuple):
    """`names` all mean the same. A domain that has none of them does the job with one of `stand_ins`, best first."""

    names: tuple[str, ...]
    stand_ins: tuple[str, ...] = ()


MEANINGS = (
    Meaning(("conv transpose", "transpose conv", "deconv", "conv backprop data", "conv backprop input"), ("conv",)),
    Meaning(("max pool",), ("pool", "reduce window")),
    Meaning(("avg pool", "mean pool"), ("pool", "reduce window")),
    Meaning(("linear", "dense", "fully connected", "inner product", "fc"), ("gemm", "mat mul", "dot general")),
    Meaning(("mat mul", "matrix mul", "matrix product"), ("batch mat mul", "gemm", "dot general")),
    Meaning(("depthwise conv", "depthwise conv native"), ("group conv", "conv")),
    Meaning(("batch norm", "batch norm inference", "fused batch norm")),
    Meaning(("concat", "cat")),
    Meaning(("transpose", "permute")),
    Meaning(("upsample", "resize", "interpolate", "resample", "interp"), ("resize bilinear",)),
    Meaning(("unsqueeze", "expand dims")),
    Meaning(("pixel shuffle", "depth to space")),
    Meaning(("embedding",), ("embedding lookup", "gather")),
)
