"""The layers of torch.nn, one module for each family. Importing a module declares its types."""

from shapeinfer_torch.nn import (  # noqa: F401
    containers,
    convolution,
    elementwise,
    padding,
    patches,
    pooling,
    reshaping,
    resizing,
    shuffles,
    sparse,
)
