"""XLA's types, one module for each family. Importing a module declares its types."""

from shapeinfer_xla.rules import convolution, pooling, products  # noqa: F401
