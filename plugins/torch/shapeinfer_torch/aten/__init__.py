"""PyTorch's operators, one module for each family.

A rule follows its operator's schema. Tensor arguments are its inputs and the others its parameters, all under the
schema's names and with its defaults. A list of tensors is the rule's `*rest`; two lists follow each other there.
"""
