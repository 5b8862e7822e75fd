"""TensorFlow Lite's operators, one module for each family. Importing a module declares its types.

A rule takes its operator's inputs in their order, and its options under the schema's names. It refuses what LiteRT's
kernel on the CPU refuses. Where that is what TensorFlow does, the rule is a variant of TensorFlow's, or calls it.
"""

from shapeinfer_tensorflow.tflite.rules import (  # noqa: F401
    boundary,
    branches,
    broadcasting,
    casts,
    concatenation,
    convolution,
    creation,
    elementwise,
    indexing,
    loops,
    normalization,
    padding,
    permutation,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    reshaping,
    resizing,
    search,
    signals,
    slicing,
    sparse,
    stablehlo,
    suppression,
    text,
)
