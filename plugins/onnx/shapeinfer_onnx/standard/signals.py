"""Fourier transforms, window functions and mel filters."""

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Flag, Int
from shapeinfer.shapes import normalize_axis, window_count
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType


class DFTParams(Params):
    inverse: Flag = False
    onesided: Flag = False


def _check_parts(ctx: Context, parts: Dim) -> None:
    ctx.require(eq(parts, 1) | eq(parts, 2), "the last axis holds a real or a complex number", found=parts)


def _transformed(ctx: Context, params: DFTParams, x: Tensor, dft_length: Tensor | None, axis: int) -> Tensor:
    if x.shape is None:
        return x.with_shape(None)
    *sizes, parts = ctx.dims(x, min_rank=2)
    _check_parts(ctx, parts)
    axis = normalize_axis(axis, len(x.shape))
    ctx.require(axis < len(sizes), "the last axis holds no signal", found=axis)
    to_real = params.inverse and params.onesided
    if dft_length is not None:
        length = ctx.size(dft_length, "dft_length", min=1)
    else:
        length = 2 * (sizes[axis] - 1) if to_real else sizes[axis]
        ctx.require(length >= 1, "the signal is too short", found=sizes[axis])
    sizes[axis] = length // 2 + 1 if params.onesided and not to_real else length
    return x.with_shape((*sizes, 1 if to_real else 2))


@onnx.rule("DFT", since=20, kind="other", example=example([2, 400, 1], onesided=1))
def dft(
    ctx: Context, params: DFTParams, x: Tensor, dft_length: Tensor | None = None, axis: Tensor | None = None
) -> Tensor:
    """The discrete Fourier transform along an axis. The last axis holds real and imaginary parts."""
    chosen = -2 if axis is None else ctx.axis(axis, x.rank)
    if chosen is not None:
        return _transformed(ctx, params, x, dft_length, chosen)
    if x.shape is None:
        return x.with_shape(None)
    *sizes, _ = ctx.dims(x, min_rank=2)
    if params.onesided or dft_length is not None:
        sizes = [ctx.fresh(ctx.cause(axis or x)) for _ in sizes]
    return x.with_shape((*sizes, 1 if params.inverse and params.onesided else 2))


class DFTByAttributeParams(DFTParams):
    axis: Int = 1


@onnx.rule("DFT", since=17, kind="other", example=example([2, 400, 1], onesided=1), summary=dft.summary)
def dft_17(ctx: Context, params: DFTByAttributeParams, x: Tensor, dft_length: Tensor | None = None) -> Tensor:
    return _transformed(ctx, params, x, dft_length, params.axis)


class STFTParams(Params):
    onesided: Flag = True


@onnx.rule("STFT", since=17, kind="window", example=example([2, 1600, 1], constant(160), [400]))
def stft(
    ctx: Context,
    params: STFTParams,
    signal: Tensor,
    frame_step: Tensor,
    window: Tensor | None = None,
    frame_length: Tensor | None = None,
) -> Tensor:
    """The Fourier transform of each frame of a signal: `[batch, frames, bins, 2]`."""
    # PyTorch exports a real signal without its last axis, and onnxruntime runs that.
    batch, length, parts = (*ctx.dims(signal), 1) if signal.rank == 2 else ctx.dims(signal, 3, what="the signal")
    _check_parts(ctx, parts)
    frame = length if window is None else ctx.dims(window, 1, what="the window")[0]
    if frame_length is not None:
        stated = ctx.size(frame_length, "frame_length", min=1)
        frame = stated if window is None else ctx.merge(frame, stated, "the window must be as long as a frame")
    frames = window_count(ctx, length, frame, ctx.size(frame_step, "frame_step", min=1), what="signal")
    return signal.with_shape((batch, frames, frame // 2 + 1 if params.onesided else frame, 2))


class OutputTypeParams(Params):
    output_datatype: ElementType = "float32"


@onnx.rule("HannWindow", since=17, kind="generate", example=example(constant(400)), ignored=["periodic"])
def hann_window(ctx: Context, params: OutputTypeParams, size: Tensor) -> Tensor:
    """A Hann window of the given size."""
    return Tensor((ctx.size(size, "the size"),), params.output_datatype)


onnx.variant(hann_window, "BlackmanWindow", since=17, summary="A Blackman window of the given size.")
onnx.variant(
    hann_window, "HammingWindow", since=17, summary="A Hamming window of the given size.", ignored=["alpha", "beta"]
)


@onnx.rule(
    "MelWeightMatrix",
    since=17,
    kind="generate",
    example=example(constant(80), constant(400), constant(16000), constant(0.0), constant(8000.0)),
    inputs=["num_mel_bins", "dft_length", "sample_rate", "lower_edge_hertz", "upper_edge_hertz"],
)
def mel_weights(ctx: Context, params: OutputTypeParams, bins: Tensor, dft_length: Tensor, *hertz: Tensor) -> Tensor:
    """The matrix that takes a one-sided spectrum to mel bins."""
    rows = ctx.size(dft_length, "dft_length") // 2 + 1
    return Tensor((rows, ctx.size(bins, "num_mel_bins")), params.output_datatype)
