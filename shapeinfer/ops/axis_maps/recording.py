"""Recording how a layer treats its axes, which tells `reshape` what it may change."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from shapeinfer.engine.axis_maps import AxisMap, AxisRecord, Described, Labels
from shapeinfer.engine.context import Context
from shapeinfer.engine.state import state_of
from shapeinfer.engine.tensor import Tensor

_Operation = TypeVar("_Operation", bound=Callable[..., Tensor | Sequence[Tensor]])


def described_by(describe: Callable[..., AxisRecord | None]) -> Callable[[_Operation], _Operation]:
    """Let `describe` make an operation's record, which replaces those of the operations that it calls.

    `describe` takes any of the operation's arguments by name, and `result`. It is called only with known ranks.
    """

    def decorate(operation: _Operation) -> _Operation:
        @wraps(operation)
        def recording(ctx: Context, *args: Any, **kwargs: Any) -> Tensor | Sequence[Tensor]:
            calls = state_of(ctx).axis_maps
            if calls is None:
                return operation(ctx, *args, **kwargs)
            earlier = len(calls)
            result = operation(ctx, *args, **kwargs)
            bound = inspect.signature(operation).bind(ctx, *args, **kwargs)
            bound.apply_defaults()
            record = _record(describe, bound.arguments | {"result": result})
            calls[earlier:] = [Described(tuple(_tensors_in(result)), record)]
            return result

        return cast(_Operation, recording)

    return decorate


def _record(describe: Callable[..., AxisRecord | None], arguments: dict[str, Any]) -> AxisRecord | None:
    if any(tensor.shape is None for argument in arguments.values() for tensor in _tensors_in(argument)):
        return None
    return describe(**{name: arguments[name] for name in inspect.signature(describe).parameters})


def _tensors_in(argument: object) -> list[Tensor]:
    if isinstance(argument, Tensor):
        return [argument]
    return [item for item in argument if isinstance(item, Tensor)] if isinstance(argument, list | tuple) else []


def each_sample(ctx: Context, outputs: Sequence[Tensor], inputs: Sequence[Tensor | None]) -> None:
    """State that a layer treats each sample by itself, so that `reshape` may change its batch.

    The samples lie along the first axis of the `outputs`, which the rule must return, and of these `inputs`.
    A rule that returns what one operation makes of its inputs needs no such statement. If the layer also
    combines samples, which that operation doesn't show, call this with no `outputs`, so that `reshape` declines it.
    """
    calls = state_of(ctx).axis_maps
    if calls is None:
        return

    def labels(tensor: Tensor) -> Labels:
        return tuple("sample" if axis == 0 else None for axis in range(tensor.rank or 0))

    operands = tuple((tensor, labels(tensor)) for tensor in inputs if tensor is not None)
    calls[:] = [Described(tuple(outputs), AxisMap(operands, tuple(map(labels, outputs))))]
