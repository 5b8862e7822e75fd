"""What is known of a sequence or an optional. It is the `detail` of a Tensor of that dtype."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from shapeinfer.dims import Dim, Truth, symbol
from shapeinfer.dims.monotony import depends_on
from shapeinfer.dims.sums import at_index
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Enclosure, Span, Stored, Tensor, Value
from shapeinfer.errors import InvalidInputsError

# Past these, a sequence keeps only its length and what its elements have in common.
_MAX_RUNS = 1024
_MAX_SYMBOLIC_RUNS = 8
_MAX_SHOWN = 64

# An element's position in its run. No answer holds this name.
POSITION = symbol("_position", 0)


@dataclass(frozen=True, slots=True)
class _ByPosition:
    """The `detail` of a run whose sizes follow from `POSITION`, such as the chunks that a loop has cut."""

    shape: tuple[Dim | None, ...]


class Marker:
    """The `detail` of a run that must be found again. No other run looks like it, and its elements don't inherit it."""


@dataclass(frozen=True, slots=True)
class Run:
    """`length` neighbours in a sequence that look alike.

    A `length` of None isn't known, and a size of None may differ from one element to the next.
    """

    length: Dim | None
    shape: tuple[Dim | None, ...] | None
    dtype: str | None
    content: Value | Stored | Span | Enclosure | None = None
    detail: Hashable = None

    @classmethod
    def of(cls, tensor: Tensor) -> Run:
        """The run of this one element."""
        return cls(1, tensor.shape, tensor.dtype, tensor.content, tensor.detail)

    def with_length(self, length: Dim | None) -> Run:
        """Another number of the same elements."""
        return Run(length, self.shape, self.dtype, self.content, self.detail)

    def one(self, ctx: Context) -> Tensor:
        """Any one of the elements, with a new name for each size that may differ."""
        shape = None
        if self.shape is not None:
            shape = tuple(ctx.fresh("data") if size is None else size for size in self.shape)
        return Tensor(shape, self.dtype, self.content, in_any_order(self).detail)

    def covering(self, other: Run) -> Run:
        """The elements of both runs, with what they have in common."""
        length = None if self.length is None or other.length is None else self.length + other.length
        if _can_merge(self, other):
            return self.with_length(length)
        shape = None
        if self.shape is not None and other.shape is not None and len(self.shape) == len(other.shape):
            shape = tuple(a if a == b else None for a, b in zip(self.shape, other.shape, strict=True))
        # The elements of a sequence share a dtype.
        return Run(length, shape, self.dtype or other.dtype)

    def to_json(self) -> dict[str, Any]:
        return {"shape": None if self.shape is None else list(map(_json, self.shape)), "dtype": self.dtype}


@dataclass(frozen=True, slots=True)
class SequenceInfo:
    """A sequence's elements, as runs. `dtype` is theirs, for when it has none."""

    runs: tuple[Run, ...]
    dtype: str | None = None

    @classmethod
    def of(cls, tensor: Tensor, what: str = "the input") -> SequenceInfo:
        """What is known of an input that must be a sequence."""
        if tensor.shape is not None or tensor.dtype not in ("sequence", None):
            expected = 'a sequence, such as {"items": [[2, 3], [4, 3]]}'
            found = "a tensor" if tensor.shape is not None else tensor.dtype
            raise InvalidInputsError(f"{what} must be {expected}: found {found}", expected="a sequence", found=found)
        detail = tensor.detail
        if type(detail) is tuple:  # a request's items
            detail = sequence(map(Run.of, detail)).detail
        return detail if isinstance(detail, SequenceInfo) else cls((Run(None, None, None),))

    @property
    def length(self) -> Dim | None:
        """The number of elements, where it is known."""
        lengths = [run.length for run in self.runs if run.length is not None]
        return sum(lengths) if len(lengths) == len(self.runs) else None

    def common(self) -> Run:
        """All elements as one run."""
        return in_any_order(reduce(Run.covering, self.runs)) if self.runs else Run(0, None, self.dtype)

    def listed(self, most: int) -> list[Run] | None:
        """A run for each element. None unless their number is fixed, and at most `most` or the number of runs."""
        lengths = [run.length for run in self.runs if isinstance(run.length, int)]
        if len(lengths) < len(self.runs) or sum(lengths) > max(most, len(lengths)):
            return None
        return [element_at(run, i) for run, length in zip(self.runs, lengths, strict=True) for i in range(length)]

    def to_json(self) -> dict[str, Any]:
        answer: dict[str, Any] = {"length": _json(self.length), "element": self.common().to_json()}
        listed = self.listed(_MAX_SHOWN)
        if listed is not None:
            answer["items"] = [run.to_json() for run in listed]
        return answer


@dataclass(frozen=True, slots=True)
class OptionalInfo:
    """What an optional holds, and at which sizes it does. `present` is None where data decides."""

    present: Truth | None
    element: Run

    @classmethod
    def of(cls, tensor: Tensor) -> OptionalInfo:
        """An input as an optional. A plain tensor or a sequence is one that is present."""
        if tensor.dtype != "optional":
            may_be_optional = tensor.dtype is None and tensor.shape is None
            return cls(None if may_be_optional else True, Run.of(tensor))
        detail = tensor.detail
        if type(detail) is tuple:  # a request's items
            if len(detail) > 1:
                raise InvalidInputsError(f"an optional holds one item at most: found {len(detail)}", found=len(detail))
            return cls(bool(detail), Run.of(detail[0] if detail else Tensor(None)))
        info = detail if isinstance(detail, OptionalInfo) else cls(None, Run(1, None, None))
        if tensor.shape is None:
            return info
        # A model's optional input has its element's shape, so that its sizes have names and a request can set them.
        return cls(info.present, replace(info.element, shape=tensor.shape))

    def to_json(self) -> dict[str, Any]:
        present = self.present if isinstance(self.present, bool | None) else str(self.present)
        return {"present": present, "element": self.element.to_json()}


def sequence(elements: Iterable[Tensor | Run], dtype: str | None = None) -> Tensor:
    """The sequence of these tensors, whose shapes may differ. A `Run` stands for several.

    `dtype` is that of the elements, for a sequence that has none.
    """
    runs: list[Run] = []
    for element in elements:
        run = element if isinstance(element, Run) else Run.of(plain_tensor(element))
        dtype = dtype or run.dtype
        if run.length == 0:
            continue
        if run.length == 1:
            run = element_at(run, 0)
        if runs and _can_merge(runs[-1], run):
            runs[-1] = runs[-1].covering(run)
        else:
            runs.append(run)
    symbolic = sum(not isinstance(run.length, int) for run in runs)
    if len(runs) > _MAX_RUNS or symbolic > _MAX_SYMBOLIC_RUNS:
        runs = [reduce(Run.covering, runs)]
    return Tensor(None, "sequence", detail=SequenceInfo(tuple(runs), dtype))


def optional(element: Run, present: Truth | None = True) -> Tensor:
    """An optional that holds such an element at the sizes where `present` holds. None means that data decides."""
    return Tensor(None, "optional", detail=OptionalInfo(present, element))


def plain_tensor(tensor: Tensor) -> Tensor:
    """An input that must be no sequence and no optional."""
    if tensor.dtype in ("sequence", "optional"):
        raise InvalidInputsError(f"expected a tensor, found {tensor.dtype}", expected="a tensor", found=tensor.dtype)
    return tensor


def is_foreign(tensor: Tensor) -> bool:
    """Whether a dialect describes a tensor in a way of its own, which only that dialect can read."""
    detail = tensor.detail
    if tensor.dtype == "sequence" and tensor.shape is not None:
        return True
    if type(detail) is tuple:
        return not all(isinstance(item, Tensor) for item in detail)
    return not isinstance(detail, SequenceInfo | OptionalInfo | None)


def look_alike(first: Run, second: Run) -> bool:
    """Whether two runs differ in their length at most."""
    return first.with_length(second.length) == second


def _can_merge(first: Run, second: Run) -> bool:
    # Positions start anew in each run.
    return look_alike(first, second) and not isinstance(first.detail, _ByPosition)


def run_by_position(length: Dim | None, shape: Sequence[Dim | None], dtype: str | None) -> Run:
    """A run whose sizes may be formulas in `POSITION`."""
    shared = tuple(None if size is None or depends_on(size, POSITION) else size for size in shape)
    return Run(length, shared, dtype, detail=None if shared == tuple(shape) else _ByPosition(tuple(shape)))


def shape_by_position(run: Run) -> tuple[Dim | None, ...] | None:
    """The shape of a run's elements, with formulas in `POSITION` for the sizes that differ and have one."""
    return run.detail.shape if isinstance(run.detail, _ByPosition) else run.shape


def rearranged(run: Run, length: Dim, position: Dim) -> Run:
    """`length` elements of a run. The one at `POSITION` is the one that was at `position`."""
    if not isinstance(run.detail, _ByPosition):
        return run.with_length(length)
    shape = [None if size is None else at_index(size, POSITION, position) for size in run.detail.shape]
    return run_by_position(length, shape, run.dtype)


def element_at(run: Run, position: Dim) -> Run:
    """The run of one of a run's elements."""
    return rearranged(run, 1, position)


def in_any_order(run: Run) -> Run:
    """A run without what is true only of these very elements in this order."""
    return replace(run, detail=None) if isinstance(run.detail, _ByPosition | Marker) else run


def _json(size: Dim | None) -> int | str | None:
    return size if isinstance(size, int | None) else str(size)
