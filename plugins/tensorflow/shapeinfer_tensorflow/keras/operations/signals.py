"""Fourier transforms. Keras keeps a complex tensor as two: the real parts, and the imaginary ones."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Count, Flag
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import signals
from shapeinfer_tensorflow.keras.promotion import only_float

_PARTS = example([2, 4, 9], [2, 4, 9])


def _complex(ctx: Context, real: Tensor, imaginary: Tensor) -> Tensor:
    return Tensor(ops.same_shape(ctx, real, imaginary, what="both parts"), only_float(real.dtype))


@keras.rule("ops.fft", kind="other", outputs=2, example=_PARTS)
def fft(ctx: Context, params: Params, x: Tensor, imaginary: Tensor) -> list[Tensor]:
    """The Fourier transform along the last axis."""
    return [ops.dft(ctx, _complex(ctx, x, imaginary), [-1])] * 2


@keras.rule("ops.fft2", kind="other", aliases=["ops.ifft2"], outputs=2, example=_PARTS)
def fft2(ctx: Context, params: Params, x: Tensor, imaginary: Tensor) -> list[Tensor]:
    """The Fourier transform along the last two axes, or its inverse."""
    return [ops.dft(ctx, _complex(ctx, x, imaginary), [-2, -1])] * 2


class RealFftParams(Params):
    fft_length: Count | None = None


@keras.rule("ops.rfft", kind="other", outputs=2, example=example([2, 16]))
def rfft(ctx: Context, params: RealFftParams, x: Tensor) -> list[Tensor]:
    """The Fourier transform of real signals."""
    only_float(x.dtype)
    return [ops.dft(ctx, x, [-1], [params.fft_length], onesided=True)] * 2


@keras.rule("ops.irfft", kind="other", example=_PARTS)
def irfft(ctx: Context, params: RealFftParams, x: Tensor, imaginary: Tensor) -> Tensor:
    """The real signals that have these spectra."""
    spectra = _complex(ctx, x, imaginary)
    return ops.dft(ctx, spectra, [-1], [params.fft_length], inverse=True, onesided=True, allow_empty=True)


class FramesParams(Params):
    sequence_length: Count
    sequence_stride: Count


@keras.rule("ops.extract_sequences", kind="window", example=example([2, 64], sequence_length=16, sequence_stride=8))
def extract_sequences(ctx: Context, params: FramesParams, x: Tensor) -> Tensor:
    """Cut the last axis into frames. A signal that is shorter than a frame has none."""
    *batch, samples = ctx.dims(x, min_rank=1)
    frames = shapes.window_count(ctx, samples, params.sequence_length, params.sequence_stride, too_small="empty")
    return x.with_shape((*batch, frames, params.sequence_length))


class StftParams(FramesParams):
    fft_length: Count
    window: Any = "hann"
    center: Flag = True


@keras.rule(
    "ops.stft", kind="window", outputs=2, example=example([2, 64], sequence_length=16, sequence_stride=8, fft_length=16)
)
def stft(ctx: Context, params: StftParams, x: Tensor) -> list[Tensor]:
    """The Fourier transform of each frame, as `[..., frames, frequencies]`."""
    only_float(x.dtype)
    length, stride = params.sequence_length, params.sequence_stride
    return [signals.stft(ctx, x, length, stride, params.fft_length, center=params.center)] * 2
