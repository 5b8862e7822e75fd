"""The layers of torch.nn, one module for each family."""
