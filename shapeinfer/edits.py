"""The changes that `reshape` makes to a model, in no format's terms. A `Format` with `rewrite` carries them out.

Layers and tensors go by the names that the format's reader gave them. A formula's names are sizes that the running
model reads: an edit's `sizes` says from which axis of which tensor.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from shapeinfer.dims import Dim
from shapeinfer.dims.operations import Operation
from shapeinfer.errors import shorten

__all__ = [
    "AxisSize",
    "Edit",
    "Grid",
    "InBranch",
    "Inline",
    "Listed",
    "Operation",
    "Rearranged",
    "Remove",
    "Repeated",
    "SetConstant",
    "SetOperand",
    "SetShape",
    "SetTarget",
    "Value",
]


class AxisSize(NamedTuple):
    """The size of one axis of a tensor, when the model runs."""

    tensor: str
    axis: int


@dataclass(frozen=True)
class Listed:
    """A tensor with these elements, in row-major order. Without a `shape` it is a vector."""

    elements: tuple[Dim | float, ...]
    dtype: str = "int64"
    shape: tuple[int, ...] | None = None

    def __str__(self) -> str:
        return str(self.elements[0]) if self.shape == () else _list_text(self.elements)


@dataclass(frozen=True)
class Grid:
    """A tensor whose `element` is a formula in the sizes and in `#0`, `#1`, ..., its index along each axis.

    With `choices`, the formula picks one of those, as 0 or 1 picks the two values of a mask.
    """

    shape: tuple[Dim, ...]
    element: Dim
    dtype: str = "int64"
    choices: tuple[float, ...] | None = None

    def __str__(self) -> str:
        element = self.element if self.choices is None else f"{_list_text(self.choices)}[{self.element}]"
        return f"a tensor {_list_text(self.shape)} whose element is {element} (#k is the index along axis k)"


@dataclass(frozen=True)
class Repeated:
    """A tensor of the model, whole, so many `times` along each axis. More entries than axes add leading axes.

    With `part`, only the leading corner of that shape is repeated. A format must refuse a constant that doesn't
    consist of copies of that corner. The result is taken `modulo` a vector along its last axis, and then `offset` is
    added, as when each sample's copy of an index must point at that sample.
    """

    tensor: str
    times: tuple[Dim, ...]
    offset: Grid | None = None
    part: tuple[int, ...] | None = None
    modulo: tuple[Dim, ...] | None = None

    def __str__(self) -> str:
        counts = [f"{count} times along axis {axis}" for axis, count in enumerate(self.times) if count != 1]
        text = self.tensor if self.part is None else f"the first {_list_text(self.part)} of {self.tensor}"
        if counts:
            text += f" repeated {' and '.join(counts)}"
        if self.modulo is not None:
            text += f", modulo {_list_text(self.modulo)}"
        return text if self.offset is None else f"{text}, plus {self.offset}"


@dataclass(frozen=True)
class Rearranged:
    """A tensor reshaped to `split`, with its axes put in `order`, and reshaped to `shape`. None skips a reshape.

    0 and -1 mean what they do in `SetTarget`.
    """

    source: str | Repeated
    split: tuple[Dim, ...] | None
    order: tuple[int, ...]
    shape: tuple[Dim, ...] | None

    def __str__(self) -> str:
        split = "" if self.split is None else f" reshaped to {_list_text(self.split)},"
        shape = "" if self.shape is None else f", reshaped to {_list_text(self.shape)}"
        return f"{self.source}{split} transposed by {_list_text(self.order)}{shape}"


Value: TypeAlias = Listed | Grid | Repeated | Rearranged


@dataclass(frozen=True)
class SetShape:
    """Declare an input with another shape."""

    input: str
    shape: tuple[Dim, ...]

    def __str__(self) -> str:
        return f"input {self.input} is now {_list_text(self.shape)}"


@dataclass(frozen=True)
class SetTarget:
    """Give a reshape another target, in which 0 copies the input's size and -1 is what remains.

    Any other layer that only regroups its first input's elements, such as a squeeze, becomes a reshape.
    """

    layer: str
    target: tuple[Dim, ...]
    sizes: Mapping[str, AxisSize] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.layer} now reshapes to {_list_text(self.target)}"


@dataclass(frozen=True)
class SetOperand:
    """Give a layer another value as its input `index`. Other readers of the old one keep it.

    `role` is what the list of changes calls that input, such as "sizes".
    """

    layer: str
    index: int
    value: Value
    sizes: Mapping[str, AxisSize] = field(default_factory=dict)
    role: str | None = None

    def __str__(self) -> str:
        return f"{self.layer} now takes {self.value} as its {self.role or f'input {self.index}'}"


@dataclass(frozen=True)
class SetConstant:
    """Make a layer's output a constant of the same name. Its elements are all numbers."""

    tensor: str
    value: Listed

    def __str__(self) -> str:
        return f"{self.tensor} is now the constant {self.value}"


@dataclass(frozen=True)
class Inline:
    """Replace a layer by the body that it always runs: a branch, or a function. Its parameters give their order."""

    layer: str
    body: int

    def __str__(self) -> str:
        return f"{self.layer} is replaced by the body that it always runs"


@dataclass(frozen=True)
class Remove:
    """Remove a layer that nothing reads any more. A constant that loses its last reader goes without an edit."""

    layer: str

    def __str__(self) -> str:
        return f"{self.layer} is removed, since nothing reads it any more"


@dataclass(frozen=True)
class InBranch:
    """An edit inside one of a layer's branches."""

    layer: str
    body: int
    edit: Edit

    def __str__(self) -> str:
        return f"in branch {self.body} of {self.layer}, {self.edit}"


Edit: TypeAlias = SetShape | SetTarget | SetOperand | SetConstant | Inline | Remove | InBranch


def _list_text(items: Iterable[object]) -> str:
    texts = [f"{item:g}" if isinstance(item, float) else str(item) for item in items]
    return f"[{shorten(', '.join(texts), 200)}]"
