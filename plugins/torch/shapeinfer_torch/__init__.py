"""PyTorch's layers, operators and exported programs for shapeinfer. It needs no torch."""

from shapeinfer import Rule, hookimpl
from shapeinfer_torch import aten, dialects, nn  # noqa: F401 - importing the rules declares them


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*dialects.nn.rules, *dialects.aten.rules]
