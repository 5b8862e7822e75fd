"""XLA's convolution, reduce_window and dot_general for shapeinfer."""

from shapeinfer import Rule, hookimpl
from shapeinfer_xla.convolution import convolution
from shapeinfer_xla.dot_general import dot_general
from shapeinfer_xla.reduce_window import reduce_window


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [convolution, dot_general, reduce_window]
