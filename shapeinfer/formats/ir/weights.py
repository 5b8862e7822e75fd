"""The .bin beside an IR. Only the bytes of the constants that a rule asks for are ever read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod

from shapeinfer import dtypes
from shapeinfer.engine.tensor import Stored, Tensor, Value
from shapeinfer.errors import InvalidInputsError, UnreadableModelError, quote
from shapeinfer.formats.format import Blob, Source
from shapeinfer.limits import get_limits

_ALIGNMENT = 64


@lru_cache(64)
def dtype_of(precision: str | None) -> str | None:
    """The dtype for a precision or an element type. None for `MIXED`, `UNSPECIFIED`, `dynamic` and the like."""
    try:
        return dtypes.normalize(precision) if precision else None
    except InvalidInputsError:
        return None


def _is_beside(weights: Blob, source: Source) -> bool:
    return weights.path is not None and source.path is not None and weights.path.name.startswith(source.path.stem)


class Weights:
    """The constants of an IR whose furthest blob ends at byte `extent`.

    `fault` says why their values can't be had, or is None. A .bin that is too short isn't read at all:
    it may be another model's, or a placeholder such as a Git LFS pointer.
    `doubt` says why the .bin may be another model's, or is None. Nothing but padding follows the last blob.
    """

    def __init__(self, source: Source, extent: int) -> None:
        self._blob = source.weights
        self.fault: str | None = None
        self.doubt: str | None = None
        if self._blob is None and source.path:
            self.fault = f"{quote(source.path.stem + '.bin')} is not beside the model"
        elif self._blob is None:
            self.fault = "the model's .bin wasn't given"
        elif (length := len(self._blob)) < extent:
            self.fault = f"the .bin has {length} bytes where the model needs {extent}: it is cut short or another file"
            if not _is_beside(self._blob, source):  # there, a placeholder is no mistake of the caller's
                self.doubt = self.fault
        elif extent and length >= extent + _ALIGNMENT:
            self.doubt = (
                f"the .bin has {length} bytes where the model uses {extent}: "
                "if it is another model's, the shapes that depend on its values are wrong"
            )

    def constant(self, shape: Sequence[int], dtype: str | None, offset: int, size: int) -> Tensor:
        """The constant in these bytes. It has no value where it is large, or where `size` doesn't fit its shape."""
        if offset < 0 or size < 0:
            raise UnreadableModelError(f"expected a range of the .bin, found offset {offset} and size {size}")
        tensor = Tensor(tuple(shape), dtype)
        count = prod(shape)
        blob = self._blob
        if count == 0:
            return tensor._replace(content=())
        if self.fault or blob is None or count > get_limits().max_value_size:
            return tensor
        if size * 8 != count * (dtypes.bits(dtype) or 0):
            return tensor

        def read() -> Value | None:
            data = blob.read(offset, size)
            return dtypes.decode(data, dtype) if len(data) == size else None

        return tensor._replace(content=Stored(read))
