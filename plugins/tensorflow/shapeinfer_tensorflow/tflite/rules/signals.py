"""Fourier transforms, and features of sound."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import any_of, eq
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules import signals
from shapeinfer_tensorflow.tensorflow.rules.attributes import int32
from shapeinfer_tensorflow.tflite.rules.options import as_scalar

# This and Mfcc are custom operators, which LiteRT has built in.
tflite.variant(signals.audio_spectrogram, ignored=["magnitude_squared"])


@tflite.rule(
    "Mfcc",
    example=signals.mfcc.example,
    ignored=["upper_frequency_limit", "lower_frequency_limit", "filterbank_channel_count"],
)
def mfcc(ctx: Context, params: signals.MfccParams, spectrogram: Tensor, sample_rate: Tensor) -> Tensor:
    """The mel-frequency cepstral coefficients of each frame."""
    return signals.mfcc(ctx, params, spectrogram, as_scalar(ctx, sample_rate, "the sample rate"))


@tflite.rule("RFFT2D", example=example([2, 8, 8], int32([8, 8])))
def rfft_2d(ctx: Context, params: Params, x: Tensor, fft_length: Tensor) -> Tensor:
    """The Fourier transform of real numbers over the last two axes, which are cut or padded to `fft_length`."""
    ctx.require_shape(fft_length, (2,), "fft_length")
    lengths = ctx.sizes(fft_length, "fft_length", 2)
    for length in lengths:
        is_power_of_two = any_of(eq(length, 1 << exponent) for exponent in range(31))
        ctx.require(is_power_of_two, "fft_length must hold powers of two", found=length)
    ctx.require_rank(x, min_rank=2)
    return ops.dft(ctx, x, (-2, -1), lengths, onesided=True).with_dtype("complex64")
