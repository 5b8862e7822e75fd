"""Fourier transforms. A complex number is a last axis of size 2."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Flag
from shapeinfer_openvino.dialect import openvino


class STFTParams(Params):
    transpose_frames: Flag = False


class ISTFTParams(Params):
    center: Flag = False


def _without_parts(ctx: Context, x: Tensor) -> Tensor:
    """The tensor with one element for each complex number."""
    if x.shape is None:
        return x
    *sizes, parts = ctx.dims(x, min_rank=2)
    ctx.merge(2, parts, "the last axis must hold a real and an imaginary part")
    return x.with_shape(sizes)


def _with_parts(x: Tensor) -> Tensor:
    return x if x.shape is None else x.with_shape([*x.shape, 2])


def _lengths(ctx: Context, signal_size: Tensor, count: int) -> list[Dim | None]:
    """The signal's length along each of `count` axes, with None where -1 keeps it."""
    lengths: list[Dim | None] = []
    for size in ctx.entries(signal_size, "the signal size") or [None] * count:
        if size == -1:
            lengths.append(None)
        elif size is not None and ctx.decide(size >= 0):
            lengths.append(size)
        else:
            if size is not None:
                ctx.require(size >= -1, "a signal size can't be below -1", found=size)
            lengths.append(ctx.fresh(ctx.cause(signal_size)))
    return lengths


def _transformed(
    ctx: Context, x: Tensor, axes: Tensor, signal_size: Tensor | None, *, inverse: bool = False, onesided: bool = False
) -> Tensor:
    count = ctx.match(axes=(axes, "axes"), signal_size=(signal_size, "axes"))["axes"]
    if x.rank is None:
        return x.with_shape(None)
    ctx.require(count <= x.rank, "there are too many axes", expected=f"at most {x.rank}", found=count)
    named = ctx.ints(axes, "the axes")
    lengths = None if signal_size is None else _lengths(ctx, signal_size, len(named or ()))
    return ops.dft(ctx, x, named, lengths, inverse=inverse, onesided=onesided, allow_empty=True)


_COMPLEX_EXAMPLE = example([3, 10, 16, 2], constant([1, 2]), constant([-1, 12]))


@openvino.rule("DFT", since=7, kind="other", example=_COMPLEX_EXAMPLE)
def dft(ctx: Context, params: Params, x: Tensor, axes: Tensor, signal_size: Tensor | None = None) -> Tensor:
    """The discrete Fourier transform along axes."""
    return _with_parts(_transformed(ctx, _without_parts(ctx, x), axes, signal_size))


openvino.variant(dft, "IDFT", since=7, summary="The inverse discrete Fourier transform along axes.")


@openvino.rule("RDFT", since=9, kind="other", example=example([3, 10, 16], constant([1, 2]), constant([-1, 12])))
def rdft(ctx: Context, params: Params, x: Tensor, axes: Tensor, signal_size: Tensor | None = None) -> Tensor:
    """The Fourier transform of real numbers, without its mirrored half."""
    ctx.require_rank(x, min_rank=1)
    return _with_parts(_transformed(ctx, x, axes, signal_size, onesided=True))


@openvino.rule("IRDFT", since=9, kind="other", example=_COMPLEX_EXAMPLE)
def irdft(ctx: Context, params: Params, x: Tensor, axes: Tensor, signal_size: Tensor | None = None) -> Tensor:
    """The real numbers whose Fourier transform is given by half."""
    return _transformed(ctx, _without_parts(ctx, x), axes, signal_size, inverse=True, onesided=True)


def _framing(ctx: Context, window: Tensor, frame_size: Tensor, frame_step: Tensor) -> tuple[Dim, Dim]:
    """The size of a frame, and the step between frames."""
    width = ctx.match(window=(window, "width"), frame_size=(frame_size, ""), frame_step=(frame_step, ""))["width"]
    size = ctx.size(frame_size, "the frame size")
    step = ctx.size(frame_step, "the frame step")
    ctx.require(step >= 1, "the frame step must be at least 1", found=step)
    ctx.require((width >= 1) & (width <= size), "the window must fit the frame", expected=f"1 to {size}", found=width)
    return size, step


@openvino.rule(
    "STFT", since=15, kind="window", example=example([2, 100], [16], constant(16), constant(4), transpose_frames=False)
)
def stft(
    ctx: Context, params: STFTParams, signal: Tensor, window: Tensor, frame_size: Tensor, frame_step: Tensor
) -> Tensor:
    """The Fourier transforms of overlapping frames of a signal."""
    ctx.require_rank(signal, 1, 2, what="the signal")
    size, step = _framing(ctx, window, frame_size, frame_step)
    return _with_parts(ops.stft(ctx, signal, size, step, frames_first=not params.transpose_frames))


@openvino.rule(
    "ISTFT",
    since=16,
    kind="window",
    example=example([2, 9, 22, 2], [16], constant(16), constant(4), center=False, normalized=False),
    ignored=["normalized"],
)
def istft(
    ctx: Context,
    params: ISTFTParams,
    frames: Tensor,
    window: Tensor,
    frame_size: Tensor,
    frame_step: Tensor,
    signal_length: Tensor | None = None,
) -> Tensor:
    """The signal whose frames have these Fourier transforms."""
    ctx.require_rank(frames, 3, 4, what="the frames")
    size, step = _framing(ctx, window, frame_size, frame_step)
    length = None if signal_length is None else ctx.size(signal_length, "the signal length")
    return ops.istft(ctx, _without_parts(ctx, frames), size, step, length=length, center=params.center)
