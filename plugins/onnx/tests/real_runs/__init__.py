"""Graphs that are run in onnxruntime, and the comparison of our answers with what it computes."""
