"""From an operator's options to its rule's parameters. Only those that the rule has are decoded."""

from __future__ import annotations

import struct
from functools import lru_cache
from typing import Any

import tflite
from flatbuffers import flexbuffers

from shapeinfer import Params, Rule
from shapeinfer_tensorflow.tflite.files.flatbuffer import Flatbuffer, damaged, names_of

_UNIONS = {"BuiltinOptions": names_of(tflite.BuiltinOptions), "BuiltinOptions2": names_of(tflite.BuiltinOptions2)}
_ENUMS = {
    "fused_activation_function": names_of(tflite.ActivationFunctionType),
    "kernel_type": names_of(tflite.LSTMKernelType),
    "mode": names_of(tflite.MirrorPadMode),
    "padding": names_of(tflite.Padding),
    "type": names_of(tflite.LSHProjectionType),
}
_FLEXBUFFER_FAULTS = (struct.error, LookupError, TypeError, ValueError, OverflowError)


@lru_cache(1024)
def parameter_names(params: type[Params]) -> tuple[str, ...]:
    """The parameters as the schema spells them. An alias says so where TensorFlow's name is another."""
    return tuple(field.alias or name for name, field in params.model_fields.items())


def builtin_options(file: Flatbuffer, operator: Any, rule: Rule) -> dict[str, Any]:
    names = parameter_names(rule.params)
    table = _options_table(operator) if names else None
    options: dict[str, Any] = {}
    for name in names:
        field = name.title().replace("_", "")
        if hasattr(table, f"{field}AsNumpy"):
            if not getattr(table, f"{field}IsNone")():
                options[name] = file.numbers(table, field)
        elif hasattr(table, field):
            value = getattr(table, field)()
            options[name] = _ENUMS.get(name, {}).get(value, value)
    return options


def _options_table(operator: Any) -> Any:
    for union, members in _UNIONS.items():
        member, stored = members.get(getattr(operator, f"{union}Type")(), "NONE"), getattr(operator, union)()
        if member != "NONE" and stored is not None:
            table = getattr(tflite, member)()
            table.Init(stored.Bytes, stored.Pos)
            return table
    return None


def custom_bytes(file: Flatbuffer, operator: Any) -> bytes:
    offset, size = operator.LargeCustomOptionsOffset(), operator.LargeCustomOptionsSize()
    return file.copy(file.region(operator, "CustomOptions", offset, size))


def custom_options(data: bytes, rule: Rule) -> dict[str, Any]:
    """The numbers, flags and strings in a FlexBuffer's map."""
    names = parameter_names(rule.params)
    if not names or not data:
        return {}
    options = {}
    try:
        entries = flexbuffers.GetRoot(data).AsMap
        for name in names:
            try:
                entry = entries[name]
            except KeyError:
                continue
            if entry.IsNumeric or entry.IsBool or entry.IsString:
                options[name] = entry.Value
    except _FLEXBUFFER_FAULTS:
        raise damaged(f"the options of {rule.name} are no FlexBuffer map") from None
    return options


def flex_options(data: bytes, rule: Rule) -> dict[str, Any]:
    """The attributes of a TensorFlow operation. The FlexBuffer lists its name, and then its NodeDef."""
    # These are slow to import, and few models have Flex operators.
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto.node_def_pb2 import NodeDef

    from shapeinfer_tensorflow.tensorflow.files.attributes import params_of

    try:
        node = NodeDef.FromString(bytes(flexbuffers.GetRoot(data).AsVector[1].AsStringBytes))
    except (*_FLEXBUFFER_FAULTS, DecodeError):
        raise damaged(f"the options of Flex{rule.name} hold no NodeDef") from None
    return params_of(rule, node.attr)
