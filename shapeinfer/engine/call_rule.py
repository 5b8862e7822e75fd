"""Calling a rule, and trusting nothing that goes in or comes out."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any

from shapeinfer.dims import Dim, Expr, UndecidedError
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dtypes import is_dtype
from shapeinfer.engine.context import Context, UnknownRankError
from shapeinfer.engine.rule import DEFAULT_DOMAIN, Rule
from shapeinfer.engine.tensor import UNKNOWN, Span, Stored, Tensor
from shapeinfer.errors import InvalidInputsError, NeedsConcreteError, PluginError, ShapeInferError, quote
from shapeinfer.limits import get_limits

if TYPE_CHECKING:
    from shapeinfer.engine.layer import Layer

_MAX_DIM_SIZE = 250  # in expression nodes; a longer formula helps nobody
_MAX_DIM_DEPTH = 30
_LARGE = 1 << 63
_USUAL_RANK = 4  # no limit on the rank is this low


def apply(layer: Layer, ctx: Context, inputs: Sequence[Tensor | None]) -> tuple[Tensor, ...]:
    """A layer's outputs. Whatever its rule does, only our own errors come out."""
    rule = layer.rule
    ctx.num_outputs, ctx.version = layer.num_outputs, layer.version
    ctx._channels_first = bool(rule.channels_first) or rule.domain == DEFAULT_DOMAIN
    try:
        if len(inputs) not in rule._arity or not all(inputs):
            inputs = _checked_inputs(rule, inputs)
        returned = rule.function(ctx, layer.params, *inputs)
        if type(returned) is Tensor:
            return (_checked_output(rule, ctx, returned),)
        if not isinstance(returned, list | tuple):
            raise _nonsense(rule, "a Tensor or a list of them", returned)
        return tuple([_checked_output(rule, ctx, output) for output in returned])
    except UnknownRankError:
        pass
    except TooComplexError:
        ctx._may_hide_conditions = True
        ctx.warn("too_complex", f"{rule.name}: the formulas grew too large, so the outputs are unknown")
    except ShapeInferError as error:
        error.message = f"{rule.name}: {error.message}"
        raise
    except UndecidedError as error:
        raise NeedsConcreteError(f"{rule.name} (plugin {rule.plugin!r}) needs concrete sizes: {error}") from None
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{rule.name}: the rule of plugin {rule.plugin!r} raised {quote(error)}") from error
    return (UNKNOWN,) * (rule.outputs if layer.num_outputs is None else layer.num_outputs)


def _checked_inputs(rule: Rule, inputs: Sequence[Tensor | None]) -> Sequence[Tensor | None]:
    slots, count = rule.inputs, len(inputs)
    low, high = rule._arity[0], rule._arity[-1]
    # Where optional inputs come before the rest, or the rest holds a body's inputs, null may stand among them.
    takes_gaps = rule.kind == "control" or any(slot.optional and not slot.variadic for slot in slots)
    while count > low and inputs[count - 1] is None:
        count -= 1
    if not low <= count <= high:
        expected = f"at least {low}" if high > len(slots) else str(low) if low == high else f"{low} to {high}"
        names = f" ({', '.join(slot.name for slot in slots)})" if slots else ""
        message = f"wrong number of inputs: expected {expected}{names}, found {count}"
        raise InvalidInputsError(message, expected=expected, found=count, field="inputs")
    for index in range(count):
        slot = slots[min(index, len(slots) - 1)]
        if inputs[index] is None and (not slot.optional or (slot.variadic and not takes_gaps)):
            raise InvalidInputsError(f"input {index} ({slot.name}) is required: found null", field=f"inputs.{index}")
    return inputs[:count]


def _nonsense(rule: Rule, expected: str, found: object) -> PluginError:
    message = f"the rule of plugin {rule.plugin!r} returned nonsense: expected {expected}, found {quote(found)}"
    return PluginError(message, expected=expected, found=found)


def _checked_output(rule: Rule, ctx: Context, output: object) -> Tensor:
    if type(output) is not Tensor:
        raise _nonsense(rule, "a Tensor", output)
    shape, dtype, content, _ = output
    if dtype is not None and not is_dtype(dtype):
        raise _nonsense(rule, "a dtype such as 'float32'", dtype)
    if type(shape) is tuple and len(shape) <= _USUAL_RANK:
        for size in shape:
            if (type(size) is not int or not 0 <= size < _LARGE) and not _is_settled(ctx, size):
                output = output._replace(shape=_checked_shape(rule, ctx, shape))
                break
    elif shape is not None:
        output = output._replace(shape=_checked_shape(rule, ctx, shape))
    if content is None or isinstance(content, Stored | Span):
        return output
    if type(content) is not tuple or output.shape is None or prod(output.shape) != len(content):
        raise _nonsense(rule, f"a tuple with an element for each place in {output.shape}", content)
    return output


def _checked_shape(rule: Rule, ctx: Context, shape: object) -> tuple[Dim, ...]:
    if not isinstance(shape, tuple | list):
        raise _nonsense(rule, "a tuple of sizes", shape)
    get_limits().check("max_rank", len(shape), "an output's rank")
    return tuple([_checked_dim(rule, ctx, size) for size in shape])


def _is_settled(ctx: Context, size: object) -> bool:
    """Whether a size is a formula that needs no change."""
    return type(size) is Expr and size.size <= _MAX_DIM_DEPTH and ctx._facts.simplify(size) is size


def _checked_dim(rule: Rule, ctx: Context, dim: Any) -> Dim:
    if isinstance(dim, Expr):
        simple = ctx.simplify(dim)
        if isinstance(simple, Expr) and (simple.size > _MAX_DIM_SIZE or simple.depth > _MAX_DIM_DEPTH):
            low, high = ctx.bounds(simple)
            return ctx.fresh("too_complex", low or 0, high)
        if isinstance(simple, int):
            # Conditions that contradict each other may show it only here.
            ctx.require(simple >= 0, f"the size {dim} can't be negative, but the conditions make it so", found=simple)
        return simple
    if hasattr(dim, "__index__") and not isinstance(dim, bool) and dim >= 0:
        get_limits().check("max_digits", int(operator.index(dim).bit_length() * 0.30102), "an output size's digits")
        return operator.index(dim)
    raise _nonsense(rule, "a size of at least 0", dim)
