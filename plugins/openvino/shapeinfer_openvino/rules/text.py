"""Tensors of strings."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_openvino.dialect import openvino


@openvino.rule("StringTensorUnpack", since=15, kind="sparse", example=example(typed("string", 2, 3)), outputs=3)
def string_tensor_unpack(ctx: Context, params: Params, strings: Tensor) -> list[Tensor]:
    """Where each string begins and ends, and the bytes of all."""
    return [strings.with_dtype("int32"), strings.with_dtype("int32"), Tensor((ctx.fresh("data"),), "uint8")]


@openvino.rule(
    "StringTensorPack",
    since=15,
    kind="sparse",
    example=example(typed("int32", 2, 3), typed("int32", 2, 3), typed("uint8", 40)),
)
def string_tensor_pack(ctx: Context, params: Params, begins: Tensor, ends: Tensor, symbols: Tensor) -> Tensor:
    """Strings, from their bytes and where each begins and ends."""
    ctx.match(symbols=(symbols, "_"))
    return Tensor(ops.same_shape(ctx, begins, ends, what="the beginnings and the ends"), "string")
