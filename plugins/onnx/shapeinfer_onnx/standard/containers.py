"""What is known of a sequence or an optional. It is the `detail` of a Tensor of that dtype."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, cast

from shapeinfer import Context, InvalidInputsError, Tensor, ops, shapes
from shapeinfer.dims import Dim, Truth, if_else, negate

# Past these, a sequence keeps only its length and what its elements have in common.
_MAX_RUNS = 1024
_MAX_SYMBOLIC_RUNS = 8
_MAX_SHOWN = 64


class Run(NamedTuple):
    """Neighbours in a sequence that look alike. None is a length that isn't known, or a size that may differ."""

    length: Dim | None
    shape: tuple[Dim | None, ...] | None
    dtype: str | None
    content: Any = None
    detail: Hashable = None

    @classmethod
    def of(cls, tensor: Tensor, length: Dim | None = 1) -> Run:
        return cls(length, *tensor)

    def one(self, ctx: Context) -> Tensor:
        """Any one of the elements."""
        sizes = tuple(ctx.fresh("data") if size is None else size for size in self.shape or ())
        return Tensor(None if self.shape is None else sizes, self.dtype, self.content, self.detail)

    def covering(self, other: Run) -> Run:
        """The elements of both."""
        length = None if self.length is None or other.length is None else self.length + other.length
        if self[1:] == other[1:]:
            return self._replace(length=length)
        shape = None
        if self.shape is not None and other.shape is not None and len(self.shape) == len(other.shape):
            shape = tuple(a if a == b else None for a, b in zip(self.shape, other.shape, strict=True))
        # The elements of a sequence share a dtype.
        return Run(length, shape, self.dtype or other.dtype)

    def to_json(self) -> dict[str, Any]:
        return {"shape": None if self.shape is None else list(map(_plain, self.shape)), "dtype": self.dtype}


@dataclass(frozen=True, slots=True)
class Items:
    """A sequence. `dtype` is its elements', for when it has none."""

    runs: tuple[Run, ...]
    dtype: str | None = None

    @property
    def length(self) -> Dim | None:
        lengths = [run.length for run in self.runs if run.length is not None]
        return sum(lengths) if len(lengths) == len(self.runs) else None

    def common(self) -> Run:
        """All elements as one run."""
        return reduce(Run.covering, self.runs) if self.runs else Run(0, None, self.dtype)

    def listed(self, most: int) -> list[Run] | None:
        """A run for each element, where there is a fixed number of `most` or fewer."""
        lengths = [run.length for run in self.runs if isinstance(run.length, int)]
        if len(lengths) < len(self.runs) or sum(lengths) > max(most, len(lengths)):
            return None
        return [run._replace(length=1) for run, length in zip(self.runs, lengths, strict=True) for _ in range(length)]

    def to_json(self) -> dict[str, Any]:
        answer = {"length": _plain(self.length), "element": self.common().to_json()}
        listed = self.listed(_MAX_SHOWN)
        return answer if listed is None else answer | {"items": [run.to_json() for run in listed]}


@dataclass(frozen=True, slots=True)
class Maybe:
    """An optional. `present` is None where data decides."""

    present: Truth | None
    element: Run

    def to_json(self) -> dict[str, Any]:
        present = self.present if isinstance(self.present, bool | None) else str(self.present)
        return {"present": present, "element": self.element.to_json()}


def _plain(size: Dim | None) -> int | str | None:
    return size if isinstance(size, int | None) else str(size)


def sequence(runs: Iterable[Run], dtype: str | None = None) -> Tensor:
    """The sequence of these runs, in its shortest form."""
    kept: list[Run] = []
    for run in runs:
        dtype = dtype or run.dtype
        if run.length == 0:
            continue
        if kept and kept[-1][1:] == run[1:]:
            kept[-1] = kept[-1].covering(run)
        else:
            kept.append(run)
    if len(kept) > _MAX_RUNS or sum(not isinstance(run.length, int) for run in kept) > _MAX_SYMBOLIC_RUNS:
        kept = [reduce(Run.covering, kept)]
    return Tensor(None, "sequence", None, Items(tuple(kept), dtype))


def optional(present: Truth | None, element: Run) -> Tensor:
    return Tensor(None, "optional", None, Maybe(present, element))


def items_of(tensor: Tensor, what: str = "the input") -> Items:
    """The contents of an input that must be a sequence. A request gives them as a plain tuple."""
    if tensor.dtype not in ("sequence", None) or tensor.shape is not None:
        expected = 'a sequence, such as {"items": [[2, 3], [4, 3]]}'
        found = "a tensor" if tensor.shape is not None else tensor.dtype
        raise InvalidInputsError(f"{what} must be {expected}: found {found}", expected="a sequence", found=found)
    detail = sequence(map(Run.of, tensor.detail)).detail if type(tensor.detail) is tuple else tensor.detail
    return detail if isinstance(detail, Items) else Items((Run(None, None, None),))


def maybe_of(tensor: Tensor) -> Maybe:
    """An input as an optional. A plain tensor or sequence is one that is present."""
    detail = tensor.detail
    if tensor.dtype != "optional":
        return Maybe(None if tensor.dtype is None and tensor.shape is None else True, Run.of(tensor))
    if type(detail) is tuple:
        if len(detail) > 1:
            raise InvalidInputsError(f"an optional holds one item at most: found {len(detail)}", found=len(detail))
        return Maybe(bool(detail), Run.of(detail[0] if detail else Tensor(None)))
    maybe = detail if isinstance(detail, Maybe) else Maybe(None, Run(1, None, None))
    # A model's optional input has its element's shape, so that its sizes have names and a request can set them.
    return maybe if tensor.shape is None else Maybe(maybe.present, maybe.element._replace(shape=tensor.shape))


def require_tensors(tensors: Sequence[Tensor]) -> None:
    for tensor in tensors:
        if tensor.dtype in ("sequence", "optional"):
            raise InvalidInputsError(
                f"expected a tensor, found {tensor.dtype}", expected="a tensor", found=tensor.dtype
            )


def join(ctx: Context, first: Tensor, second: Tensor, test: Truth | None) -> Tensor:
    """`ops.join`, for sequences and optionals too."""
    if first == second:
        return first
    if "optional" in (first.dtype, second.dtype):
        return _join_optionals(ctx, maybe_of(first), maybe_of(second), test)
    if first.dtype == second.dtype == "sequence":
        return _join_sequences(ctx, items_of(first), items_of(second), test)
    return ops.join(ctx, first, second, test)


def _join_optionals(ctx: Context, first: Maybe, second: Maybe, test: Truth | None) -> Tensor:
    a, b = first.present, second.present
    present = a if a == b else None if test is None or a is None or b is None else (test & a) | (negate(test) & b)
    if a is False or b is False:
        return optional(present, second.element if a is False else first.element)
    return optional(present, Run.of(join(ctx, first.element.one(ctx), second.element.one(ctx), test)))


def _join_sequences(ctx: Context, first: Items, second: Items, test: Truth | None) -> Tensor:
    dtype = first.dtype or second.dtype
    left, right = first.listed(_MAX_SHOWN), second.listed(_MAX_SHOWN)
    if left is not None and right is not None and len(left) == len(right):
        pairs = zip(left, right, strict=True)
        return sequence([Run.of(ops.join(ctx, a.one(ctx), b.one(ctx), test)) for a, b in pairs], dtype)
    lengths = first.length, second.length
    if lengths[0] is None or lengths[1] is None:
        length = None
    elif test is not None:
        cases = [(when, run) for when, items in ((test, first), (negate(test), second)) for run in items.runs]
        return sequence([run._replace(length=if_else(when, cast(Dim, run.length), 0)) for when, run in cases], dtype)
    else:
        length = shapes.join_dims(ctx, lengths[0], lengths[1])
    return sequence([Items(first.runs + second.runs, dtype).common()._replace(length=length)], dtype)
