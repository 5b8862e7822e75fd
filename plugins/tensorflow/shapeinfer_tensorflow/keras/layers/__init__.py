"""The classes of keras.layers. Importing a module declares its rules."""

from shapeinfer_tensorflow.keras.layers import (  # noqa: F401
    applications,
    attention,
    augmentation,
    boundary,
    containers,
    convolution,
    elementwise,
    indexing,
    merging,
    normalization,
    padding,
    pooling,
    products,
    recurrent,
    reshaping,
    resizing,
    signals,
    text,
)
