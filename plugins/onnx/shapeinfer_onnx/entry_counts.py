"""Inputs that list a number for each axis, such as pads, scales and a slice's bounds."""

from math import prod

from shapeinfer import InvalidParamsError, Tensor, ops


def list_length(tensor: Tensor | None) -> int | None:
    """How many entries a small input has. None where it is omitted, or that is no plain number."""
    shape = None if tensor is None else ops.small(tensor.shape)
    return None if shape is None else prod(shape)


def check_entry_count(found: int | None, count: int | None, what: str, per: str = "axis") -> None:
    """Refuse a list of another length than `count`, where both are known.

    Most of these inputs are attributes in older opsets, so the error is `invalid_params` in every opset.
    """
    if found is not None and count is not None and found != count:
        message = f"{what} must have an entry for each {per}: expected {count}, found {found}"
        raise InvalidParamsError(message, expected=count, found=found)
