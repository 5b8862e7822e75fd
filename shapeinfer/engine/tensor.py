"""What is known of a tensor: its shape, its dtype and, for small ones, its value."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, NamedTuple, TypeAlias

from shapeinfer.dims import Dim, Expr, Predicate
from shapeinfer.engine.real import Real
from shapeinfer.errors import ShapeInferError
from shapeinfer.shapes import Shape, normalize_axis

# A number or a formula; None where one element isn't known. Booleans are 0 and 1.
Element: TypeAlias = int | float | Expr | Real | None
Value: TypeAlias = tuple[Element, ...]


class Stored:
    """The value of a constant in a file, read when a rule first asks for it.

    `fault` says why `read` gives None, such as an absent file. It joins the warning of a rule that needs the value.
    """

    __slots__ = ("_read", "_value", "fault")

    def __init__(self, read: Callable[[], Value | None], fault: str | None = None) -> None:
        self.fault = fault
        self._read: Callable[[], Value | None] | None = read
        self._value: Value | None = None

    def get(self) -> Value | None:
        if read := self._read:
            self._value, self._read = read(), None
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled with its value, since another process may have neither the file nor the function that reads it."""
        try:
            return _already_read, (self.get(), self.fault)
        except ShapeInferError as error:
            return _already_read, (None, error.message)

    def __copy__(self) -> Stored:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Stored:
        return self


def _already_read(value: Value | None, fault: str | None) -> Stored:
    return Stored(lambda: value, fault)


@dataclass(frozen=True, slots=True)
class Formula:
    """Each element of a tensor of this shape, as a formula in its positions; see `ops/positions.py`."""

    shape: Shape
    element: Dim


@dataclass(frozen=True, slots=True)
class Span:
    """The least and the greatest element of a tensor that is too long to list, such as a range of positions."""

    low: Dim
    high: Dim
    formula: Formula | None = field(default=None, kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Enclosure:
    """What is known where no `Span` is: two bounds that may not be attained, or a formula, or both."""

    low: Dim | None = None
    high: Dim | None = None
    formula: Formula | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Cases:
    """The `detail` of a tensor that is `then` where `test` holds, and `otherwise` elsewhere. Both may have cases."""

    test: Predicate
    then: Tensor
    otherwise: Tensor


class Tensor(NamedTuple):
    """`shape` is None where the rank is unknown. `content` is the flat row-major value, or a way to it.

    `detail` is free for a dialect, to describe what is no plain tensor, such as a sequence. A request's
    `items` arrive there as a tuple of tensors; what a detail's own `to_json` gives joins the answer.
    """

    shape: Shape | None
    dtype: str | None = None
    content: Value | Stored | Span | Enclosure | None = None
    detail: Hashable = None

    @property
    def rank(self) -> int | None:
        """The number of axes, where it is known."""
        return None if self.shape is None else len(self.shape)

    @property
    def value(self) -> Value | None:
        """The flat row-major value, where it is known."""
        content = self.content
        if type(content) is tuple:
            return content
        return content.get() if isinstance(content, Stored) else None

    def with_shape(self, shape: Iterable[Dim] | None) -> Tensor:
        """A tensor of this dtype and that shape, without a value."""
        return _new(Tensor, (None if shape is None else tuple(shape), self.dtype, None, None))

    def with_size(self, axis: int, size: Dim) -> Tensor:
        """A tensor of this dtype and shape, but for one axis, without a value. An unknown rank stays unknown."""
        if self.shape is None:
            return self.with_shape(None)
        sizes = list(self.shape)
        sizes[normalize_axis(axis, len(sizes))] = size
        return self.with_shape(sizes)

    def with_dtype(self, dtype: str | None) -> Tensor:
        """A tensor of this shape and that dtype, without a value."""
        return Tensor(self.shape, dtype)

    def without_value(self) -> Tensor:
        """A tensor of this shape and dtype: the result of a layer that changes the elements."""
        if self.content is None and type(self.detail) is not Cases:
            return self
        return Tensor(self.shape, self.dtype)

    def to_json(self, *, value: bool = False) -> dict[str, Any]:
        """The tensor as HTTP answers give it. With `value`, that too, where all of it is known."""
        shape = None
        if self.shape is not None:
            shape = [dim if isinstance(dim, int) else str(dim) for dim in self.shape]
        answer: dict[str, Any] = {"shape": shape, "dtype": self.dtype}
        if hasattr(self.detail, "to_json"):
            answer |= self.detail.to_json()
        elif type(self.detail) is tuple:
            answer["items"] = [item.to_json() for item in self.detail]
        elements = self.value if value else None
        if elements is not None and all(
            isinstance(e, int | Expr) or (type(e) is float and isfinite(e)) for e in elements
        ):
            answer["value"] = [str(e) if isinstance(e, Expr) else e for e in elements]
        return answer


_new = tuple.__new__  # twice as quick as the constructor
UNKNOWN = Tensor(None)


def as_dim(element: Element) -> Dim | None:
    """An element as a size, where it is a whole number."""
    if isinstance(element, float):
        return int(element) if element.is_integer() else None
    return element if isinstance(element, int | Expr) else None
