"""XLA's convolution, reduce_window and dot_general for shapeinfer."""

from shapeinfer import Rule, hookimpl
from shapeinfer_xla import rules  # noqa: F401 - importing the rules declares them
from shapeinfer_xla.dialect import xla


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return xla.rules
