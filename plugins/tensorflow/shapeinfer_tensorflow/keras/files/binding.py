"""Sorting a call's arguments into a rule's inputs and its parameters."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from shapeinfer import Rule
from shapeinfer_tensorflow.keras.files.entries import Call, is_tensor, leaves


def bind(rule: Rule | None, call: Call, params: dict[str, Any]) -> list[Any]:
    """The rule's inputs, each a tensor, a literal or None. The other arguments are added to `params`."""
    if rule is None:
        return [value for value in leaves([call.args, call.kwargs]) if is_tensor(value)]
    args, kwargs = call.args, dict(call.kwargs)
    if not args and "inputs" in kwargs:
        args = [kwargs.pop("inputs")]
    is_operation = rule.name.startswith("ops.")
    inputs = _operands(rule, args, params) if is_operation else list(leaves(args))
    slots = [slot.name for slot in rule.inputs]
    mask = None if "mask" in slots else kwargs.pop("mask", None)
    lengths = {}
    for name, value in kwargs.items():
        if value is None:
            continue
        if name in slots:
            index = slots.index(name)
            is_one_value = is_operation and not rule.inputs[index].variadic
            _place(inputs, index, [value] if is_one_value else leaves(value))
        elif tensors := list(filter(is_tensor, leaves(value))):
            inputs += tensors
        elif rule.name == "ops.rearrange" and name != "pattern":
            lengths[name] = value
        else:
            params[name] = value
    if lengths:
        params["axes_lengths"] = lengths
    _add_mask(rule, mask, inputs, params)
    return inputs


def _operands(rule: Rule, args: list[Any], params: dict[str, Any]) -> list[Any]:
    """An operation's arguments fill its inputs, and then the parameters that its config leaves open."""
    is_variadic = bool(rule.inputs) and rule.inputs[-1].variadic
    if is_variadic or (args and isinstance(args[0], list) and any(map(is_tensor, args[0]))):
        args = [item for value in args for item in (value if isinstance(value, list) else [value])]
    if is_variadic:
        return args
    count = len(rule.inputs)
    open_names = [name for name in rule.params.model_fields if name not in params]
    params.update(zip(open_names, args[count:], strict=False))
    return args[:count]


def _place(inputs: list[Any], index: int, values: Iterable[Any]) -> None:
    for position, value in enumerate(values, index):
        inputs += [None] * (position + 1 - len(inputs))
        inputs[position] = value


def _add_mask(rule: Rule, mask: Any, inputs: list[Any], params: dict[str, Any]) -> None:
    """Keras passes masks on by itself. Most layers only look at the values of theirs, and have no input for it."""
    masks = list(leaves(mask))
    if not any(map(is_tensor, masks)):
        return
    slots = [slot.name for slot in rule.inputs]
    if "query_mask" in slots:
        _place(inputs, slots.index("query_mask"), masks)
    elif "masked" in rule.params.model_fields and is_tensor(masks[0]):
        inputs.append(masks[0])
        params["masked"] = True
