"""Telling when a rule may have left work uncounted, so that a cost is incomplete without the rule saying so."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.engine.records import (
    UNKNOWN_COST,
    UNKNOWN_MACS,
    UNKNOWN_WEIGHT,
    BodyRun,
    Branches,
    Macs,
    Record,
    Repeated,
    Weight,
)
from shapeinfer.engine.tensor import Tensor

_MULTIPLYING = ("product", "recurrent")
# A window may be a pooling or a convolution, and "other" is the kind of a rule that states none.
MAY_MULTIPLY = frozenset([*_MULTIPLYING, "window", "other"])
_WORK = (Macs, BodyRun, Branches, Repeated)
_SELECTING_DTYPES = ("int32", "int64", "bool")


def after_early_end(kind: str) -> Sequence[Record]:
    """What to record for a rule that was ended before it could count."""
    return UNKNOWN_COST if kind in MAY_MULTIPLY or kind == "control" else [UNKNOWN_WEIGHT]


def after_return(kind: str, inputs: Sequence[Tensor | None], records: Sequence[Record]) -> Sequence[Record]:
    """What to add to the records of a rule whose kind may multiply."""
    for record in records:
        if isinstance(record, _WORK):
            return []
    if kind in _MULTIPLYING:
        return [UNKNOWN_MACS]
    if len(inputs) + len(records) < 2:
        return []
    # It looks like a product where it combines two matrices, and has no indices or mask to select by.
    given = [tensor for tensor in inputs if tensor is not None]
    if any(tensor.dtype in _SELECTING_DTYPES for tensor in given):
        return []
    shapes = [tensor.shape for tensor in given] + [record.shape for record in records if isinstance(record, Weight)]
    matrices = [shape for shape in shapes if shape is None or len(shape) >= 2]
    return [UNKNOWN_MACS] if len(matrices) >= 2 else []
