"""Tells pickle how to store a layer's result. That takes the cost analysis, which `Result` itself can't import."""

from __future__ import annotations

import copyreg
from typing import Any

from shapeinfer.engine.result import Result


def _reduce(result: Result) -> tuple[Any, ...]:
    from shapeinfer.analysis.cost.answer import detached  # most processes never need it

    return detached(result)


copyreg.pickle(Result, _reduce)
