"""PyTorch's layers, operators and exported programs for shapeinfer. It needs no torch."""

from shapeinfer import Rule, hookimpl
from shapeinfer.graph import Format
from shapeinfer_torch import aten, dialects, nn, printed  # noqa: F401 - importing the rules declares them


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*dialects.nn.rules, *dialects.aten.rules]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [printed.FORMAT]
