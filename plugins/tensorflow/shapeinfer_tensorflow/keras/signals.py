"""The short-time Fourier transform, for the layer and the operation that use it."""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.params import invalid_param


def stft(ctx: Context, x: Tensor, length: int, stride: int, fft_length: int, *, center: bool) -> Tensor:
    """The spectra `[..., frames, frequencies]` of signals. A signal that is shorter than a frame has none."""
    if fft_length < length:
        raise invalid_param("fft_length", f"at least sequence_length, which is {length}", fft_length)
    if center:
        x = ops.pad(ctx, x, [fft_length // 2], [fft_length // 2], axes=[-1], mode="reflect")
    *batch, samples = ctx.dims(x, min_rank=1)
    frames = shapes.window_count(ctx, samples, fft_length, stride, too_small="empty")
    return x.with_shape((*batch, frames, fft_length // 2 + 1))
