"""Fourier transforms, and features of sound."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from shapeinfer import Context, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import eq
from shapeinfer.params import Count, Dtype, Int
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, int32, require_scalars


class ForwardParams(Attributes):
    Tcomplex: Dtype = "complex64"


class InverseParams(Attributes):
    Treal: Dtype = "float32"


def _declare_transforms(suffix: str, count: int) -> None:
    """The four transforms over the last `count` axes."""
    axes = range(-count, 0)
    spectrum = typed("complex64", 2, *[8] * count)
    lengths = int32([8] * count)

    def stated(ctx: Context, x: Tensor, fft_length: Tensor, *, inverse: bool) -> shapes.Shape:
        ctx.require_shape(fft_length, (count,), "fft_length")
        sizes = ctx.sizes(fft_length, "fft_length", count)
        for size in sizes:
            ctx.require(size >= 1, "fft_length can't hold a 0", found=size)
        needed = [*sizes[:-1], sizes[-1] // 2 + 1 if inverse else sizes[-1]]
        for size, least in zip(ctx.dims(x, min_rank=count)[-count:], needed, strict=True):
            reason = "the input can't be shorter than fft_length needs"
            ctx.require((size >= least) | eq(size, 0), reason, expected=f"at least {least}", found=size)
        return sizes

    @tensorflow.rule(f"FFT{suffix}", example=example(spectrum))
    def transform(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
        """The Fourier transform of complex numbers over the last axes, or its inverse."""
        ctx.require_rank(x, min_rank=count)
        return x.without_value()

    tensorflow.variant(transform, f"IFFT{suffix}")

    @tensorflow.rule(f"RFFT{suffix}", example=example([2, *[8] * count], lengths))
    def forward(ctx: Context, params: ForwardParams, x: Tensor, fft_length: Tensor) -> Tensor:
        """The Fourier transform of real numbers, with `length//2 + 1` frequencies on the last axis."""
        sizes = stated(ctx, x, fft_length, inverse=False)
        return ops.dft(ctx, x, axes, sizes, onesided=True).with_dtype(params.Tcomplex)

    @tensorflow.rule(f"IRFFT{suffix}", example=example(spectrum, lengths))
    def inverse(ctx: Context, params: InverseParams, x: Tensor, fft_length: Tensor) -> Tensor:
        """The real signal of these lengths that has a spectrum."""
        sizes = stated(ctx, x, fft_length, inverse=True)
        return Tensor((*ctx.dims(x)[:-count], *sizes), params.Treal)


_declare_transforms("", 1)
_declare_transforms("2D", 2)
_declare_transforms("3D", 3)


class SpectrogramParams(Attributes):
    window_size: Annotated[Int, Field(ge=2)]
    stride: Count


@tensorflow.rule("AudioSpectrogram", kind="window", example=example([16000, 1], window_size=480, stride=160))
def audio_spectrogram(ctx: Context, params: SpectrogramParams, audio: Tensor) -> Tensor:
    """`[samples, channels]` as `[channels, frames, frequencies]`. A window is padded to a power of two."""
    samples, channels = ctx.dims(audio, 2)
    frames = shapes.window_count(ctx, samples, params.window_size, params.stride, too_small="empty")
    padded = 1 << (params.window_size - 1).bit_length()
    return Tensor((channels, frames, padded // 2 + 1), "float32")


class MfccParams(Attributes):
    dct_coefficient_count: Count = 13


@tensorflow.rule("Mfcc", example=example([1, 98, 257], int32(16000)))
def mfcc(ctx: Context, params: MfccParams, spectrogram: Tensor, sample_rate: Tensor) -> Tensor:
    """The mel-frequency cepstral coefficients of each frame."""
    require_scalars(ctx, sample_rate=sample_rate)
    ops.require_between(ctx, sample_rate, 1, None, "the sample rate must be at least 1")
    channels, frames, frequencies = ctx.dims(spectrogram, 3)
    ctx.require(frequencies >= 2, "the spectrogram needs two frequencies or more", found=frequencies)
    return Tensor((channels, frames, params.dct_coefficient_count), "float32")
