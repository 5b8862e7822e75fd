"""PyTorch's operators, one module for each family. Importing a module declares its types.

A rule follows its operator's schema. Tensor arguments are its inputs and the others its parameters, all under the
schema's names and with its defaults. A list of tensors is the rule's `*rest`; two lists follow each other there.
"""

from shapeinfer_torch.aten import (  # noqa: F401
    attention,
    branches,
    broadcasting,
    casts,
    concatenation,
    convolution,
    creation,
    elementwise,
    gradients,
    indexing,
    linalg,
    loops,
    losses,
    normalization,
    padding,
    patches,
    permutation,
    pooling,
    products,
    recurrent,
    reductions,
    regions,
    reshaping,
    resizing,
    search,
    shuffles,
    signals,
    sizes,
    slicing,
    sparse,
)
