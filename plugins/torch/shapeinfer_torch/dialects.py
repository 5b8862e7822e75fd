"""The domains `torch`, of the layers in torch.nn, and `aten`, of the operators in exported programs."""

from shapeinfer import Dialect

nn = Dialect(
    "torch",
    declared_in="shapeinfer_torch.nn",
    stoppable=True,
    channels_first=True,
    positional=True,
    prefixes=["nn", "torch.nn"],
    example_dtype="float32",
)
# An operator's tensor of rank 4 need not be an image, so its axes have no names.
aten = Dialect(
    "aten",
    declared_in="shapeinfer_torch.aten",
    stoppable=True,
    prefixes=["aten", "torch.ops.aten"],
    example_dtype="float32",
)
