"""Spectrograms."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Count, Flag, invalid_param
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras import windows
from shapeinfer_tensorflow.keras.arguments import KEYWORD, DataFormat, Padding
from shapeinfer_tensorflow.keras.layers.base import LayerParams, add_weight, autocast, computed
from shapeinfer_tensorflow.keras.signals import stft


class MelParams(LayerParams):
    ignored = ("min_freq", "max_freq", "power_to_db", "top_db", "mag_exp", "min_power", "ref_power")

    fft_length: Count = 2048
    sequence_stride: Count = 512
    sequence_length: Count | None = None
    window: Any = "hann"
    sampling_rate: Count = 16000
    num_mel_bins: Count = 128


@keras.rule("MelSpectrogram", kind="window", example=example([2, 16000]))
def mel_spectrogram(ctx: Context, params: MelParams, inputs: Tensor) -> Tensor:
    """The Mel spectrogram of signals `[..., samples]`, as `[..., bins, frames]`."""
    length = params.sequence_length or params.fft_length
    spectra = stft(ctx, computed(params, inputs), length, params.sequence_stride, params.fft_length, center=True)
    return ops.move_axes(ctx, ops.linear(ctx, spectra, params.num_mel_bins), [-1], [-2])


class StftParams(LayerParams):
    ignored = ("window", "periodic", "scaling")

    mode: Literal["log", "magnitude", "psd", "real", "imag", "angle", "stft"] = "log"
    frame_length: Count = 256
    frame_step: Count | None = Field(None, description="by default frame_length//2")
    fft_length: Count | None = Field(None, description="by default the next power of 2")
    padding: Annotated[Padding, KEYWORD] = "valid"
    expand_dims: Annotated[Flag, KEYWORD] = False
    data_format: Annotated[DataFormat, KEYWORD] = "channels_last"


@keras.rule("STFTSpectrogram", kind="window", example=example([2, 16000, 1]))
def stft_spectrogram(ctx: Context, params: StftParams, inputs: Tensor) -> Tensor:
    """The spectrogram of each channel. With `expand_dims` it is an image, and else its bins join the channels."""
    length = params.frame_length
    step = params.frame_step or length // 2
    fft_length = params.fft_length or 1 << (length - 1).bit_length()
    if not 1 <= step <= length:
        raise invalid_param("frame_step", f"from 1 to frame_length, which is {length}", step)
    if fft_length < length:
        raise invalid_param("fft_length", f"at least frame_length, which is {length}", fft_length)
    channels_last = params.data_format == "channels_last"
    batch, first, second = ctx.dims(inputs, 3)
    samples, channels = (first, second) if channels_last else (second, first)

    # It is a convolution of each channel, with a kernel for the real parts and one for the imaginary parts.
    bins = fft_length // 2 + 1
    parts = 1 if params.mode in ("real", "imag") else 2
    kernel = add_weight(ctx, params, length, 1, parts * bins)
    signals = autocast(params, inputs).with_shape((batch * channels, samples, 1))
    spectra = windows.convolve(ctx, signals, kernel, ops.Window(step, params.padding), "channels_last", 1)
    frames = ctx.dims(spectra)[1]
    if params.mode == "stft":
        bins *= 2
    if params.expand_dims:
        return spectra.with_shape((batch, frames, bins, channels) if channels_last else (batch, channels, frames, bins))
    return spectra.with_shape((batch, frames, channels * bins) if channels_last else (batch, channels * bins, frames))
