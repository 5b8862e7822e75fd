"""What it takes to make a model work at other sizes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shapeinfer.edits import SetOperand, SetTarget
from shapeinfer.engine.problem import Problem


class Plan(NamedTuple):
    """`old_sizes` has the size that the file was made for, for each name that is freed.

    A name that an edit's `sizes` leaves out is read from an input. `warnings` say what the file can't tell.
    """

    edits: Sequence[SetTarget | SetOperand]
    old_sizes: Mapping[str, int]
    warnings: Sequence[Problem] = ()
