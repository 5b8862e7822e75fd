"""The operators that onnxruntime adds to the standard, and that its optimizers and quantizers write.

Importing a module declares its rules.
"""

from shapeinfer_onnx.microsoft import (  # noqa: F401
    attention,
    concatenation,
    convolution,
    creation,
    decoding,
    elementwise,
    grouped_attention,
    indexing,
    linear_attention,
    multi_head_attention,
    normalization,
    patches,
    permutation,
    pooling,
    products,
    quantization,
    recurrent,
    reductions,
    regions,
    reshaping,
    resizing,
    rotary,
    search,
    slicing,
    text,
)
