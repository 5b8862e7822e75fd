from typing import NamedTuple, Any
class Run(NamedTuple):
    count: Any
    shape: Any
    dtype: Any
    content: Any = None
    detail: Any = None
    @classmethod
    def of(cls, t): return cls(1, *t)
class Items(NamedTuple):
    runs: Any
class Maybe(NamedTuple):
    present: Any
    element: Any
def items_of(t): ...
def maybe_of(t): ...
