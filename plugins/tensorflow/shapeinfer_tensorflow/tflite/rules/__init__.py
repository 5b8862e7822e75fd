"""TensorFlow Lite's operators, one module for each family.

A rule takes its operator's inputs in their order, and its options under the schema's names. It refuses what LiteRT's
kernel on the CPU refuses. Where that is what TensorFlow does, the rule is a variant of TensorFlow's, or calls it.
"""
