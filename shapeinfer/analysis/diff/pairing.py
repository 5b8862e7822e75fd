"""Which input or output of the new model stands for which of the old one, and how the two lists differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapeinfer.analysis.diff.report import Difference, Side
from shapeinfer.engine.tensor import Tensor


def pair(old: Mapping[str, Tensor], new: Mapping[str, Tensor], *, converted: bool, by_position: bool) -> dict[str, str]:
    """NEW's name for each of OLD's tensors that it still has: by name, and the rest in their order."""
    if by_position:
        return dict(zip(old, new, strict=False))
    pairs = {name: name for name in old if name in new}
    # Some formats call the first output of the layer `y` so, and others `y:0`.
    stems = {name.removesuffix(":0"): name for name in new if name not in old}
    for name in old:
        if name not in pairs and name.removesuffix(":0") in stems:
            pairs[name] = stems.pop(name.removesuffix(":0"))
    paired = set(pairs.values())
    gone, come = [name for name in old if name not in pairs], [name for name in new if name not in paired]
    if converted and len(gone) == len(come):
        pairs |= zip(gone, come, strict=True)
    else:
        for name in gone:
            alike = (
                other for other in come if (new[other].rank, new[other].dtype) == (old[name].rank, old[name].dtype)
            )
            if (found := next(alike, None)) is not None:
                pairs[name] = found
                come.remove(found)
    return {name: pairs[name] for name in old if name in pairs}


def list_differences(
    side: Side,
    old: Mapping[str, Tensor],
    new: Mapping[str, Tensor],
    pairs: Mapping[str, str],
    *,
    converted: bool,
    by_position: bool,
) -> Iterator[Difference]:
    """A name matters to callers, unless they go by position, or must be written anew for another format."""
    for name in old:
        if name not in pairs:
            yield Difference("removed", True, "missing from NEW", side, name)
        elif pairs[name] != name:
            yield Difference("renamed", not (converted or by_position), f"renamed to {pairs[name]}", side, name)
    paired = set(pairs.values())
    for name in new:
        if name not in paired:
            yield Difference("added", side == "input" or by_position, "only in NEW", side, name)
    if [name for name in new if name in paired] != list(pairs.values()):
        yield Difference("moved", False, f"the {side}s are in another order, which matters only if taken by position")


def type_differences(side: Side, name: str, old: Tensor, new: Tensor) -> Iterator[Difference]:
    """Ranks and dtypes, which are the same at every size."""
    if old.dtype != new.dtype:
        if old.dtype and new.dtype:
            yield Difference("dtype", True, f"the dtype was {old.dtype}, and is {new.dtype}", side, name)
        else:
            message = f"the dtype was {old.dtype or 'unknown'}, and is {new.dtype or 'unknown'}"
            yield Difference("dtype", False if side == "input" and old.dtype else None, message, side, name)
    if old.shape is not None and new.shape is not None:
        if old.rank != new.rank:
            message = f"the rank was {old.rank}, and is {new.rank}: {list(old.shape)} became {list(new.shape)}"
            yield Difference("rank", True, message, side, name)
    elif side == "input" and old.rank != new.rank:
        if new.shape is None:
            yield Difference("rank", False, f"the rank was {old.rank}, and is left open", side, name)
        else:
            yield Difference("rank", None, f"the rank was left open, and is {new.rank}", side, name)
