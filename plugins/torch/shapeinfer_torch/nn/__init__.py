"""The layers of torch.nn, one module for each family. Importing a module declares its types."""

from shapeinfer_torch.nn import (  # noqa: F401
    containers,
    elementwise,
    reshaping,
    sparse,
)
