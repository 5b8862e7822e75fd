"""XLA's convolution, reduce_window and dot_general for shapeinfer."""

from shapeinfer import Dialect, hookimpl
from shapeinfer_xla.dialect import xla


@hookimpl
def shapeinfer_rules() -> list[Dialect]:
    return [xla]
