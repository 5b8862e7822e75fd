"""Fourier transforms, window functions and mel filters."""

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import eq
from shapeinfer.params import Flag, Int
from shapeinfer.shapes import normalize_axis
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType


class DFTParams(Params):
    inverse: Flag = False
    onesided: Flag = False


def _without_parts(ctx: Context, x: Tensor) -> Tensor:
    """The tensor without its last axis, which holds a real number, or the two parts of a complex one."""
    if x.shape is None:
        return x
    *sizes, parts = ctx.dims(x, min_rank=2)
    ctx.require(eq(parts, 1) | eq(parts, 2), "the last axis holds a real or a complex number", found=parts)
    return x.with_shape(sizes)


def _with_parts(x: Tensor, parts: int) -> Tensor:
    return x if x.shape is None else x.with_shape([*x.shape, parts])


def _transformed(ctx: Context, params: DFTParams, x: Tensor, dft_length: Tensor | None, axis: int | None) -> Tensor:
    """The transform along `axis`, which is None where it isn't known."""
    signal = _without_parts(ctx, x)
    is_real = params.inverse and params.onesided
    if is_real and x.shape is not None:
        ctx.merge(2, x.shape[-1], "the inverse of a one-sided transform takes complex numbers")
    axes = None
    if axis is not None and x.rank is not None:
        axis = normalize_axis(axis, x.rank)
        ctx.require(axis < x.rank - 1, "the last axis holds no signal", found=axis)
        axes = [axis]
    lengths = None if dft_length is None else [ctx.size(dft_length, "dft_length", min=1)]
    y = ops.dft(ctx, signal, axes, lengths, inverse=params.inverse, onesided=params.onesided)
    y = _with_parts(y, 1 if is_real else 2)
    if axis:
        ops.each_sample(ctx, [y], [x])
    return y


@onnx.rule("DFT", since=20, kind="other", example=example([2, 400, 1], onesided=1))
def dft(
    ctx: Context, params: DFTParams, x: Tensor, dft_length: Tensor | None = None, axis: Tensor | None = None
) -> Tensor:
    """The discrete Fourier transform along an axis. The last axis holds real and imaginary parts."""
    chosen = -2 if axis is None else ctx.axis(axis, x.rank)
    return _transformed(ctx, params, x, dft_length, chosen)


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
    samples = signal
    if signal.rank != 2:
        samples = _without_parts(ctx, signal.with_shape(ctx.dims(signal, 3, what="the signal")))
    _, length = ctx.dims(samples, 2)
    frame = length if window is None else ctx.dims(window, 1, what="the window")[0]
    if frame_length is not None:
        stated = ctx.size(frame_length, "frame_length", min=1)
        frame = stated if window is None else ctx.merge(frame, stated, "the window must be as long as a frame")
    step = ctx.size(frame_step, "frame_step", min=1)
    y = _with_parts(ops.stft(ctx, samples, frame, step, onesided=params.onesided, frames_first=True), 2)
    ops.each_sample(ctx, [y], [signal])
    return y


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
