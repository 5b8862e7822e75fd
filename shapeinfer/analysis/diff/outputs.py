"""Whether an output has the same sizes in both models, wherever both accept the inputs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shapeinfer.analysis.diff.calls import Calls
from shapeinfer.analysis.diff.interface import Interface
from shapeinfer.analysis.diff.proof import implies
from shapeinfer.analysis.diff.report import Difference, Example
from shapeinfer.dims import Dim, Expr, Truth, eq, is_vague, substitute, symbol
from shapeinfer.dims.atoms import Symbol
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.engine.tensor import Tensor

_LEFT_OPEN = re.compile(r"\bnull\b|\b_[0-9]")  # in the description of a sequence or an optional


class OutputSizes:
    """`calls` are OLD's, made to NEW. `from_data` collects the outputs with a size that the data decides in both."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._data_names: dict[str, Dim] = {}  # NEW's name for each of OLD's sizes that depend on the data
        self.from_data: dict[str, None] = {}

    def differences(self, name: str, new_name: str) -> Iterator[Difference]:
        old, new = self._calls.source.outputs[name], self._calls.answer.outputs.get(new_name, Tensor(None))
        if old.shape is None or new.shape is None or old.rank != new.rank:
            if not (isinstance(old.detail, str) and old == new and not _LEFT_OPEN.search(old.detail)):
                message = f"was {_text(old)}, and is {_text(new)}"
                yield self._at_some_size(name, new_name, False, message)
            return
        for axis, (was, now) in enumerate(zip(old.shape, new.shape, strict=True)):
            message = f"axis {axis} was {was}, and is {now}"
            if not is_vague(was, now):
                if not implies(self._calls.known, same := _equal(was, now)):
                    yield self._at_some_size(name, new_name, same, message, axis)
            elif self._are_alike(was, now):
                self.from_data[name] = None
            else:
                message = f"axis {axis} was {_sized(was, self._calls.source)}, and is {_sized(now, self._calls.answer)}"
                yield self._at_some_size(name, new_name, False, message, axis)

    def _at_some_size(self, name: str, new_name: str, same: Truth, message: str, axis: int | None = None) -> Difference:
        """The difference breaks callers if both models, inferred at some numbers, give different shapes."""
        for example in self._calls.examples(same):
            if shown := self._shown_at(example, name, new_name, axis):
                is_plain = message.endswith(shown)
                return Difference(
                    "size", True, message if is_plain else f"{message} ({shown})", "output", name, example
                )
        return Difference("size", None, f"{message}, which may or may not be the same", "output", name)

    def _shown_at(self, example: Example, name: str, new_name: str, axis: int | None) -> str | None:
        old, new = self._calls.source_at(example), self._calls.target_at(example)
        if not old.works or self._calls.target_refuses(example):
            return None
        was, now = old.outputs[name].shape, new.outputs.get(new_name, Tensor(None)).shape
        if was is None or now is None:
            return None
        if axis is not None and len(was) == len(now):
            return f"was {was[axis]}, and is {now[axis]}" if _differ(was[axis], now[axis]) else None
        differ = len(was) != len(now) or any(map(_differ, was, now))
        return f"was {list(was)}, and is {list(now)}" if differ else None

    def _are_alike(self, was: Dim, now: Dim) -> bool:
        """Whether both are one formula in sizes that the data decides, with NEW's within the bounds of OLD's."""
        olds, news = _vague_symbols(was), _vague_symbols(now)
        if len(olds) != len(news):
            return False
        for old, new in zip(olds, news, strict=True):
            if not (depends_on_data(old.name, self._calls.source) and depends_on_data(new.name, self._calls.answer)):
                return False
            if new.min < old.min or (old.max is not None and (new.max is None or new.max > old.max)):
                return False
            # Callers may rely on two sizes being one, as the numbers of boxes and of scores are.
            size = symbol(new.name, new.min, new.max)
            if self._data_names.setdefault(old.name, size) is not size:
                return False
        return implies(self._calls.known, _equal(substitute(was, self._data_names), now))


def depends_on_data(name: str, model: Interface) -> bool:
    return name in model.symbols and model.symbols[name].cause == "data"


def _equal(was: Dim, now: Dim) -> Truth:
    try:
        return eq(was, now)
    except TooComplexError:
        return False  # which nothing proves, so that only an example can decide


def _differ(was: Dim, now: Dim) -> bool:
    """Whether two sizes differ whatever the data. The `_` names of two models have nothing to do with each other."""
    apart = {own.name: symbol(f"_{own.name}", own.min, own.max) for own in _vague_symbols(was)}
    return eq(substitute(was, apart), now) is False


def _vague_symbols(dim: Dim) -> list[Symbol]:
    """In the order in which layers gave them."""
    vague = [own for own in dim.symbols if own.name.startswith("_")] if isinstance(dim, Expr) else []
    return sorted(vague, key=lambda own: (len(own.name), own.name))


def _sized(dim: Dim, model: Interface) -> str:
    notes = []
    for own in _vague_symbols(dim):
        bounds = f"at least {own.min}" if own.max is None else f"{own.min} to {own.max}"
        notes.append(f"{own.name} is {bounds}, {'by the data' if depends_on_data(own.name, model) else 'unknown'}")
    return f"{dim} ({'; '.join(notes)})" if notes else str(dim)


def _text(tensor: Tensor) -> str:
    if tensor.shape is None:
        return str(tensor.detail or "of unknown rank")
    return str(list(tensor.shape))
