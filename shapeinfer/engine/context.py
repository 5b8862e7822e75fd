"""What a rule works with: checks on sizes, and its inputs' dims and values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast, overload

from shapeinfer.dims import Dim, Expr
from shapeinfer.engine.real import Real
from shapeinfer.engine.records import UNKNOWN_COST, LazyWeights, Macs, Repeated, Unpacked, Weight
from shapeinfer.engine.site import SINGLE_LAYER, Site
from shapeinfer.engine.state import Mark, State
from shapeinfer.engine.tensor import Tensor, Value, as_dim
from shapeinfer.errors import InvalidInputsError, ShapeInferError, suspecting
from shapeinfer.shapes import Shape, check_length, normalize_axis
from shapeinfer.shapes.checker import Checker
from shapeinfer.shapes.constraints import Cause

_MAX_UNKNOWN_ELEMENTS = 1024


class UnknownRankError(Exception):
    """Ends a rule that can say nothing, which leaves its outputs of unknown rank."""


class Context(Checker):
    """The first argument of every rule. It is made for one call.

    `num_outputs` and `version` are the layer's, or None where the request doesn't give them.
    `from_file` is true for a layer of a model file, and false for one that a person wrote: a request or a JSON graph.
    """

    num_outputs: int | None = None
    version: int | None = None
    from_file: bool = False
    _lacks_computed_value = False  # the rule has asked for a value that the network computes from its data

    def __init__(
        self, _state: State | None = None, _site: Site = SINGLE_LAYER, _channels_first: bool | None = None
    ) -> None:
        self._state = _state or State()
        self._site = _site
        self._given_cases: dict[Tensor, bool] = {}
        super().__init__(self._state, _site.layer, _channels_first)

    def warn(self, code: str, message: str) -> None:
        """Report something that doesn't stop the inference."""
        self._state.warn(code, self._layer, message)
        if code == "unknown_type":
            self._state.records += UNKNOWN_COST

    def count_macs(self, *factors: Dim | None) -> None:
        """Add the product of these sizes to the layer's multiply-accumulates. None is a factor that isn't known.

        The operations of `ops` count their own.
        """
        self._state.records.append(Macs(factors))

    def count_parameters(self, *shape: Dim | None, dtype: str | None = "float32") -> None:
        """Add a weight of this shape, which the layer holds itself, to its parameters. None is what isn't known.

        Weights that are inputs need no call: a model's constants are counted by themselves.
        """
        self._state.records.append(Weight(shape, dtype))

    def count_parameters_later(
        self, shapes: Callable[[], Iterable[Sequence[Dim | None]]], *, dtype: str | None = "float32"
    ) -> None:
        """As `count_parameters`, for each of the shapes that a function gives when someone asks for the cost."""
        self._state.records.append(LazyWeights(shapes, dtype))

    def count_unpacked(self, *shape: Dim) -> None:
        """State a weight that the layer's inputs hold in packed form, as bytes do 4-bit numbers.

        The weights that are stated so count as its parameters, in place of the elements of its constant inputs.
        """
        self._state.records.append(Unpacked(self.product(shape)))

    @contextmanager
    def repeated(self, times: Dim | None) -> Iterator[None]:
        """Count the work of what is inferred inside so many times, and its parameters once.

        This is for a step that is inferred once for many. Give 0 where it never runs, and None where that isn't known.
        """
        mark = Mark(self._state)
        yield
        if records := mark.take_records():
            self._state.records.append(Repeated(records, times, local_names=frozenset(mark.new_names())))

    def fresh(self, cause: Cause = "data", min: Dim = 0, max: Dim | None = None) -> Dim:
        """A new name for a size that has no formula, or a number where `min` and `max` leave only one.

        Of a `min` or a `max` that is a formula, only the least or the most that it can be is kept.
        `cause` is "data", "missing_value", "unknown_rank", "unknown_type", "rounding" or "too_complex".
        """
        if cause == "missing_value" and self._lacks_computed_value:
            cause = "data"
        return super().fresh(cause, min, max)

    def dims(self, tensor: Tensor, rank: int | None = None, *, min_rank: int = 0, what: str = "the input") -> Shape:
        """A tensor's dims, of this `rank` if given.

        An unknown rank gives new names where `rank` says how many. Otherwise it ends the rule, and
        the outputs are unknown.
        """
        shape = tensor.shape
        if shape is None:
            self.incomplete()
            if rank is None:
                raise UnknownRankError
            return tuple(self.fresh("unknown_rank") for _ in range(rank))
        if len(shape) < min_rank or (rank is not None and len(shape) != rank):
            raise _wrong_rank(shape, () if rank is None else (rank,), min_rank, what)
        return shape

    def require_rank(self, tensor: Tensor | None, *ranks: int, min_rank: int = 0, what: str = "the input") -> None:
        """Require one of these ranks, or at least `min_rank`. An omitted input and an unknown rank pass."""
        if tensor is None or tensor.shape is None:
            return
        rank = len(tensor.shape)
        if rank < min_rank or (ranks and rank not in ranks):
            raise _wrong_rank(tensor.shape, ranks, min_rank, what)

    def require_shape(self, tensor: Tensor | None, shape: Sequence[Dim], what: str) -> Shape:
        """Require this shape, and give the plainer size of each pair. An omitted input and an unknown rank pass."""
        if tensor is None or tensor.shape is None or tensor.shape == shape:
            return tuple(shape)
        return self.merge_shapes(shape, tensor.shape, f"{what} must have the shape {list(shape)}")

    def match(self, **inputs: tuple[Tensor | None, str]) -> dict[str, Dim]:
        """Require inputs to fit patterns, as in `boxes=(boxes, "batch count 4")`, and give the size of each word.

        One word is one size in all patterns, and `_` is any size. An omitted input is passed over.
        """
        sizes: dict[str, Dim] = {}
        for name, (tensor, pattern) in inputs.items():
            if tensor is None or tensor.shape is None:
                continue
            words = pattern.split()
            dims = self.dims(tensor, len(words), what=f"input '{name}'")
            for axis, (word, size) in enumerate(zip(words, dims, strict=True)):
                if word.isdigit():
                    self.merge(int(word), size, f"axis {axis} of '{name}' must have size {word}")
                elif word in sizes:
                    reason = f"axis {axis} of '{name}' must agree with the other inputs on the {word.replace('_', ' ')}"
                    sizes[word] = self.merge(sizes[word], size, reason)
                elif word != "_":
                    sizes[word] = size
        # A word that only inputs of unknown rank have gets a new name.
        for tensor, pattern in inputs.values():
            if tensor is not None and tensor.shape is None:
                for word in pattern.split():
                    if word not in sizes and word != "_" and not word.isdigit():
                        sizes[word] = self.fresh("unknown_rank")
        return sizes

    def one_element(self, tensor: Tensor, what: str) -> None:
        """Require a tensor to hold one element, at any rank."""
        for size in tensor.shape or ():
            self.merge(1, size, f"{what} must hold one element")

    def values(self, tensor: Tensor, what: str) -> Value | None:
        """A tensor's elements, with None for each that isn't known, which it reports by `missing`.

        Without a value, the answer is None where even their count isn't known, or is more than 1024.
        """
        value = tensor.value
        if value is None or None in value:
            self.missing(tensor, what)
        if value is None and tensor.shape is not None:
            count = self.product(tensor.shape)
            if isinstance(count, int) and count <= _MAX_UNKNOWN_ELEMENTS:
                return (None,) * count
        return value

    def entries(self, tensor: Tensor, what: str) -> tuple[Dim | None, ...] | None:
        """`values` for a tensor of whole numbers, such as a target shape. They may be negative."""
        value = () if tensor.shape == (0,) else self.values(tensor, what)
        if value is None:
            return None
        entries = tuple(map(as_dim, value))
        if None in entries:
            for element in value:
                if isinstance(element, float) and as_dim(element) is None:
                    message = f"{what} must hold whole numbers: found {element}"
                    raise InvalidInputsError(message, expected="whole numbers", found=element)
        return entries

    @overload
    def sizes(self, tensor: Tensor, what: str) -> Shape | None: ...
    @overload
    def sizes(self, tensor: Tensor, what: str, count: int) -> Shape: ...

    def sizes(self, tensor: Tensor, what: str, count: int | None = None) -> Shape | None:
        """`entries` for a tensor of sizes: none may be negative, and an unknown one gets a new name.

        With a `count`, there must be that many, and so the answer is never None.
        """
        entries = self.entries(tensor, what)
        if entries is None:
            if count is None:
                return None
            entries = (None,) * count
        elif count is not None:
            check_length(entries, count, what)
        for entry in entries:
            if entry is not None and (fits := entry >= 0) is not True:
                self.require(fits, f"{what} can't hold a negative size", found=entry)
        return tuple(self.fresh(self.cause(tensor)) if entry is None else entry for entry in entries)

    def ints(self, tensor: Tensor, what: str) -> tuple[int, ...] | None:
        """`entries` where all are plain numbers, as axes must be. Otherwise None."""
        entries = self.entries(tensor, what)
        if entries is None or None in entries:
            return None
        if Expr in map(type, entries):
            entries = tuple(self.simplify(cast(Dim, entry)) for entry in entries)
            if Expr in map(type, entries):
                self.incomplete()
                return None
        return cast(tuple[int, ...], entries)

    def scalar(self, tensor: Tensor, what: str) -> Dim | None:
        """The whole number in a tensor of one element, or None where it isn't known."""
        self.one_element(tensor, what)
        entries = self.entries(tensor, what)
        return entries[0] if entries else None

    def size(self, tensor: Tensor, what: str, min: int = 0) -> Dim:
        """The size, of at least `min`, in a tensor of one element. Where it isn't known, it gets a new name."""
        size = self.scalar(tensor, what)
        if size is None:
            return self.fresh(self.cause(tensor), min)
        self.require(size >= min, f"{what} must be at least {min}", found=size)
        return size

    def axis(self, tensor: Tensor, rank: int | None) -> int | None:
        """The axis in a tensor of one element, counted from the start. None where it, or the rank, isn't known."""
        self.one_element(tensor, "the axis")
        axes = self.ints(tensor, "the axis")
        if not axes or rank is None:
            return None
        return normalize_axis(axes[0], rank)

    def cause(self, tensor: Tensor) -> Cause:
        """The cause to give a size that depends on this input's unknown value."""
        if type(tensor.content) is tuple and Real in map(type, tensor.content) and None not in tensor.content:
            return "rounding"
        return "data" if self._site.sources.is_computed(tensor) else "missing_value"

    def missing(self, tensor: Tensor, what: str) -> None:
        """Say that an input's value would have helped, unless the network computes it from its data."""
        self.incomplete()
        self._lacks_computed_value = self._site.sources.is_computed(tensor)
        if not self._lacks_computed_value:
            hint = "" if self._layer else '; give it as {"value": [...]}, or as @1,2 on the command line'
            if fault := self._site.sources.fault_behind(tensor):
                hint = f": {fault}"
            self.warn("missing_value", f"the value of {what} isn't known, so some output sizes aren't either{hint}")


def site_of(ctx: Context) -> Site:
    """Where a rule is called, for the core's own use."""
    return ctx._site  # noqa: SLF001  (private so that rules don't see it)


def cases_given_to(ctx: Context) -> dict[Tensor, bool]:
    """The tensors with cases that a rule has been given, and whether each came back. For the core's own use."""
    return ctx._given_cases  # noqa: SLF001  (private so that rules don't see it)


def _wrong_rank(shape: Shape, ranks: Sequence[int], min_rank: int, what: str) -> ShapeInferError:
    expected = f"rank {' or '.join(map(str, ranks))}" if ranks else f"rank {min_rank} or more"
    message = f"{what} has the wrong rank: expected {expected}, found {list(shape)}"
    return suspecting(InvalidInputsError(message, expected=expected, found=len(shape)), shape)
