"""OpenVINO operations and IR 10 and 11 files for shapeinfer."""

from shapeinfer import Rule, hookimpl


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return []
