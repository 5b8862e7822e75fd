"""XLA's types, one module for each family."""
