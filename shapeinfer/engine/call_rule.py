"""Calling a rule, and trusting nothing that goes in or comes out."""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, Protocol

from shapeinfer import time_budget
from shapeinfer.dims import Dim, Expr, UndecidedError
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.dtypes import is_dtype
from shapeinfer.engine import uncounted
from shapeinfer.engine.cases import has_cases, has_lost_a_rank, take_back, without_cases
from shapeinfer.engine.context import Context, UnknownRankError, site_of
from shapeinfer.engine.passes import Passes
from shapeinfer.engine.records import Macs
from shapeinfer.engine.rule import Rule
from shapeinfer.engine.site import SINGLE_LAYER, Site
from shapeinfer.engine.state import State, state_of
from shapeinfer.engine.tensor import UNKNOWN, Enclosure, Span, Stored, Tensor
from shapeinfer.errors import InvalidInputsError, NeedsConcreteError, PluginError, ShapeInferError, quote
from shapeinfer.limits import get_limits
from shapeinfer.params import Params

_MAX_DIM_SIZE = 250  # in expression nodes; a longer formula helps nobody
_MAX_DIM_DEPTH = 30
_LARGE = 1 << 63
_NO_TENSORS = ("sequence", "optional", "map")  # these have no shape of their own


class Prepared(Protocol):
    """A rule with its validated parameters, as a `Layer` holds them."""

    rule: Rule
    params: Params
    version: int | None
    num_outputs: int | None
    from_file: bool


def context_for(layer: Prepared, state: State, site: Site = SINGLE_LAYER) -> Context:
    ctx = Context(state, site, layer.rule.channels_first)
    ctx.num_outputs = layer.num_outputs
    ctx.version = layer.version
    ctx.from_file = layer.from_file
    return ctx


def call_rule(layer: Prepared, ctx: Context, inputs: Sequence[Tensor | None]) -> tuple[Tensor, ...]:
    """A layer's outputs. Whatever its rule does, only our own errors come out."""
    state, kind = state_of(ctx), layer.rule.kind
    records = state.records
    start = len(records)
    outputs = _outputs(layer, ctx, inputs)
    if kind in uncounted.MAY_MULTIPLY and (len(records) == start or type(records[start]) is not Macs):
        records += uncounted.after_return(kind, inputs, records[start:])
    if state.passes:
        _note_if_cut_short(layer.rule, ctx, state.passes)
    if state.has_cases:
        outputs = _checked_cases(ctx, outputs)
    # A rule can't have checked the sizes of a tensor whose rank it doesn't know, and no later rule can either.
    for tensor in (*inputs, *outputs):
        if tensor is not None and tensor.shape is None and tensor.dtype not in _NO_TENSORS and not has_cases(tensor):
            ctx.incomplete()
    return outputs


def _note_if_cut_short(rule: Rule, ctx: Context, passes: Passes) -> None:
    """Where the budget of passes ran out, the outermost layer says so, once for all those inside it."""
    layer = site_of(ctx).layer
    if layer not in passes.cut_short:
        return
    ctx.incomplete()
    if not passes.is_inside_a_body:
        ctx.warn("too_complex", f"{rule.name}: some sizes aren't known, since {passes.cut_short[layer]}")
        for body in passes.bodies_of(layer):
            state_of(ctx).body_walks.pop(body, None)  # it may hold only for one iteration


def _checked_cases(ctx: Context, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """The outputs, with cases only where a walk will follow them."""
    outputs = tuple(take_back(ctx, output) for output in outputs)
    if has_lost_a_rank(ctx):
        ctx.incomplete()
    if site_of(ctx).layer is None:
        return tuple(map(without_cases, outputs))
    return outputs


def _outputs(layer: Prepared, ctx: Context, inputs: Sequence[Tensor | None]) -> tuple[Tensor, ...]:
    rule = layer.rule
    if rule.stoppable:
        time_budget.check()
    else:
        time_budget.stop_before_slow_work()
    try:
        if len(inputs) not in _arity(rule) or not all(inputs):
            inputs = _checked_inputs(rule, inputs)
        returned = rule.function(ctx, layer.params, *inputs)
        if type(returned) is Tensor:
            return (_checked_output(rule, ctx, returned),)
        if not isinstance(returned, list | tuple):
            raise _nonsense(rule, "a Tensor or a list of them", returned)
        time_budget.check_for_tensors(len(returned))
        return tuple([_checked_output(rule, ctx, output) for output in returned])
    except UnknownRankError:
        pass
    except TooComplexError:
        ctx.incomplete()
        ctx.warn("too_complex", f"{rule.name}: the formulas grew too large, so the outputs are unknown")
    except ShapeInferError as error:
        error.message = f"{rule.name}: {error.message}"
        raise
    except UndecidedError as error:
        raise NeedsConcreteError(f"{rule.name} (plugin {rule.plugin!r}) needs concrete sizes: {error}") from error
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{rule.name}: the rule of plugin {rule.plugin!r} raised {quote(error)}") from error
    state_of(ctx).records += uncounted.after_early_end(rule.kind)
    return (UNKNOWN,) * (rule.outputs if layer.num_outputs is None else layer.num_outputs)


@lru_cache(1024)
def _arity(rule: Rule) -> range:
    """The numbers of inputs that a rule takes."""
    slots = rule.inputs
    required = max((index + 1 for index, slot in enumerate(slots) if not slot.optional), default=0)
    if slots and slots[-1].variadic:
        return range(required, sys.maxsize)
    return range(required, len(slots) + 1)


def _checked_inputs(rule: Rule, inputs: Sequence[Tensor | None]) -> Sequence[Tensor | None]:
    """The inputs without the omitted ones at their end."""
    slots, count = rule.inputs, len(inputs)
    arity = _arity(rule)
    while count > arity.start and inputs[count - 1] is None:
        count -= 1
    if count not in arity:
        raise _wrong_count(rule, count)
    # Where optional inputs come before the rest, or the rest holds a body's inputs, null may stand among them.
    takes_gaps = rule.kind == "control" or any(slot.optional and not slot.variadic for slot in slots)
    for index in range(count):
        slot = slots[min(index, len(slots) - 1)]
        may_be_omitted = takes_gaps if slot.variadic else slot.optional
        if inputs[index] is None and not may_be_omitted:
            raise InvalidInputsError(f"input {index} ({slot.name}) is required: found null", field=f"inputs.{index}")
    return inputs[:count]


def _wrong_count(rule: Rule, count: int) -> InvalidInputsError:
    slots = rule.inputs
    least, most = _arity(rule)[0], _arity(rule)[-1]
    if most > len(slots):
        expected = f"at least {least}"
    elif least == most:
        expected = str(least)
    else:
        expected = f"{least} to {most}"
    names = f" ({', '.join(slot.name for slot in slots)})" if slots else ""
    message = f"wrong number of inputs: expected {expected}{names}, found {count}"
    return InvalidInputsError(message, expected=expected, found=count, field="inputs")


def _nonsense(rule: Rule, expected: str, found: object) -> PluginError:
    message = f"the rule of plugin {rule.plugin!r} returned nonsense: expected {expected}, found {quote(found)}"
    return PluginError(message, expected=expected, found=found)


def _checked_output(rule: Rule, ctx: Context, output: object) -> Tensor:
    if type(output) is not Tensor:
        raise _nonsense(rule, "a Tensor", output)
    shape, dtype, content, _ = output
    if dtype is not None and not is_dtype(dtype):
        raise _nonsense(rule, "a dtype such as 'float32'", dtype)
    if shape is not None and not _is_settled(state_of(ctx), shape):
        output = output._replace(shape=_checked_shape(rule, ctx, shape))
    if content is None or isinstance(content, Stored | Span | Enclosure):
        return output
    if type(content) is not tuple or output.shape is None or prod(output.shape) != len(content):
        raise _nonsense(rule, f"a tuple with an element for each place in {output.shape}", content)
    return output


def _checked_shape(rule: Rule, ctx: Context, shape: object) -> tuple[Dim, ...]:
    if not isinstance(shape, tuple | list):
        raise _nonsense(rule, "a tuple of sizes", shape)
    get_limits().check("max_rank", len(shape), "an output's rank")
    return tuple([_checked_dim(rule, ctx, size) for size in shape])


def _is_settled(state: State, shape: object) -> bool:
    """Whether a shape needs no change, as most don't.

    A formula's size is at least its depth, so one comparison keeps it within both limits.
    """
    facts = state.facts
    if shape is state.settled_shape and facts is state.settled_under:
        return True
    if type(shape) is not tuple or len(shape) > get_limits().max_rank:
        return False
    for size in shape:
        if type(size) is int:
            if not 0 <= size < _LARGE:
                return False
        elif type(size) is not Expr or size.size > _MAX_DIM_DEPTH or facts.simplify(size) is not size:
            return False
    state.settled_shape, state.settled_under = shape, facts
    return True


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
        size = operator.index(dim)
        digits = int(size.bit_length() * 0.30102)  # log10(2) for each bit, rounded down
        get_limits().check("max_digits", digits, "an output size's digits")
        return size
    raise _nonsense(rule, "a size of at least 0", dim)
