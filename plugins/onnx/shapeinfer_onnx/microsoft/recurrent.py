"""The quantized LSTM."""

from __future__ import annotations

from collections.abc import Sequence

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
def quantized_lstm(
    ctx: Context,
    params: Params,
    x: Tensor,
    weights: Tensor,
    recurrence: Tensor,
    bias: Tensor | None,
    lengths: Tensor | None,
    initial_h: Tensor | None,
    initial_c: Tensor | None,
    peepholes: Tensor | None,
    *scales: Tensor,
) -> Sequence[Tensor]:
    """An LSTM whose weights are quantized and transposed."""
    weights = _transposed(ctx, weights, "W")
    recurrence = _transposed(ctx, recurrence, "R")
    x = x.with_dtype("float32")
    outputs = recurrent.lstm(ctx, params, x, weights, recurrence, bias, lengths, initial_h, initial_c, peepholes)
    ops.each_sample(ctx, outputs=[], inputs=[])  # all samples share one scale
    return outputs


def _transposed(ctx: Context, matrices: Tensor, what: str) -> Tensor:
    directions, columns, rows = ctx.dims(matrices, 3, what=what)
    return Tensor((directions, rows, columns))
