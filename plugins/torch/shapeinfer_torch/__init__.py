"""PyTorch's layers, operators and exported programs for shapeinfer. It needs no torch."""

from shapeinfer import Rule, hookimpl
from shapeinfer.graph import Format
from shapeinfer_torch import aten, dialects, files, nn, printed  # noqa: F401 - importing the rules declares them
from shapeinfer_torch.files.live import load_module

__all__ = ["load_module"]


@hookimpl
def shapeinfer_rules() -> list[Rule]:
    return [*dialects.nn.rules, *dialects.aten.rules]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [files.FORMAT, printed.FORMAT]
