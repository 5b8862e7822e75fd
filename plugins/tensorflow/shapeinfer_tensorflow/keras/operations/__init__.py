"""The functions of keras.ops, as the types `ops.NAME`. Importing a module declares its rules.

A saved model names an operation by its class. Where that isn't the function's name in snake case, it is an alias.
"""

from shapeinfer_tensorflow.keras.operations import (  # noqa: F401
    broadcasting,
    casts,
    concatenation,
    convolution,
    elementwise,
    indexing,
    losses,
    normalization,
    padding,
    permutation,
    pooling,
    products,
    reductions,
    reshaping,
    resizing,
    search,
    signals,
    slicing,
)
