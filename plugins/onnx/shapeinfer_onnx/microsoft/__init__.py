"""The operators that onnxruntime adds to the standard, and that its optimizers and quantizers write."""
