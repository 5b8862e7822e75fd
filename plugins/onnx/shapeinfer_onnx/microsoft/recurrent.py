"""The quantized LSTM."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer_onnx.dialects import microsoft
from shapeinfer_onnx.standard import recurrent


@microsoft.rule(
    "DynamicQuantizeLSTM",
    kind="recurrent",
    example=example(
        [7, 2, 10], typed("uint8", 1, 10, 64), typed("uint8", 1, 16, 64), *[None] * 5, *[[1], typed("uint8", 1)] * 2,
        hidden_size=16,
    ),
    inputs=[
        "X", "W", "R", "B?", "sequence_lens?", "initial_h?", "initial_c?", "P?", "W_scale", "W_zero_point", "R_scale",
        "R_zero_point",
    ],
    params=recurrent.lstm.params,
    outputs=3,
)  # fmt: skip
def quantized_lstm(ctx: Context, params: Params, x: Tensor, w: Tensor, r: Tensor, *rest: Tensor | None) -> list[Tensor]:
    """An LSTM whose weights are quantized and transposed."""
    weights = [ops.transpose(ctx, Tensor(ctx.dims(matrix, 3, what="W or R")), (0, 2, 1)) for matrix in (w, r)]
    return recurrent.lstm(ctx, params, x.with_dtype("float32"), *weights, *rest[:5])
