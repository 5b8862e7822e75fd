"""PyTorch's layers, operators and exported programs for shapeinfer. It needs no torch."""

from shapeinfer import Dialect, hookimpl
from shapeinfer.graph import Format
from shapeinfer_torch import dialects, files, printed
from shapeinfer_torch.files.live import load_module

__all__ = ["load_module"]


@hookimpl
def shapeinfer_rules() -> list[Dialect]:
    return [dialects.nn, dialects.aten]


@hookimpl
def shapeinfer_formats() -> list[Format]:
    return [files.FORMAT, printed.FORMAT]
