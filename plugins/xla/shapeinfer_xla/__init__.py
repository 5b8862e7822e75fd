"""XLA's convolution, reduce_window and dot_general for shapeinfer."""

from shapeinfer import Rule, hookimpl


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return []
