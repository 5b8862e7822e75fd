"""TensorFlow's operations, one module for each family. Importing a module declares its types.

A rule follows its operation's definition, as `tf.raw_ops` shows it: the inputs in their order, and the attributes under
their names and with their defaults, since files may leave those out. It refuses what the kernel on the CPU refuses.
"""

from shapeinfer_tensorflow.tensorflow.rules import (  # noqa: F401
    boundary,
    branches,
    broadcasting,
    casts,
    colors,
    concatenation,
    convolution,
    creation,
    decoding,
    elementwise,
    indexing,
    linalg,
    loops,
    losses,
    media,
    normalization,
    optionals,
    padding,
    patches,
    permutation,
    pooling,
    products,
    quantization,
    records,
    recurrent,
    reductions,
    regions,
    reshaping,
    resizing,
    search,
    sequences,
    signals,
    slicing,
    sparse,
    suppression,
    text,
)
