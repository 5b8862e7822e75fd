"""The layers of torch.nn, one module for each family. Importing a module declares its types."""

from shapeinfer_torch.nn import (  # noqa: F401
    attention,
    containers,
    convolution,
    elementwise,
    losses,
    normalization,
    padding,
    patches,
    pooling,
    products,
    recurrent,
    reshaping,
    resizing,
    shuffles,
    sparse,
    transformers,
)
