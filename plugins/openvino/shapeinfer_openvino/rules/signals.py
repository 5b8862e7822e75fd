"""Fourier transforms. A complex number is a last axis of size 2."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, shapes
from shapeinfer.dialect import constant, example
from shapeinfer.dims import Dim
from shapeinfer.params import Flag
from shapeinfer_openvino.dialect import openvino


class Frames(Params):
    transpose_frames: Flag = False
    center: Flag = False


def _transform(name: str, since: int, summary: str, *, real_in: bool = False, real_out: bool = False) -> None:
    def transform(ctx: Context, params: Params, x: Tensor, axes: Tensor, signal_size: Tensor | None = None) -> Tensor:
        count = ctx.match(axes=(axes, "axes"), signal_size=(signal_size, "axes"))["axes"]
        if x.shape is None:
            return x.with_shape(None)
        shape = list(ctx.dims(x, min_rank=1 if real_in else 2))
        if not real_in:
            ctx.merge(2, shape.pop(), "the last axis must hold a real and an imaginary part")
        ctx.require(count <= len(shape), "there are too many axes", expected=f"at most {len(shape)}", found=count)
        pair = () if real_out else (2,)
        named = ctx.ints(axes, "the axes")
        if named is None:
            kept = signal_size is None and not real_in and not real_out
            return x.with_shape((*[size if kept else ctx.fresh(ctx.cause(axes)) for size in shape], *pair))
        named = shapes.normalize_axes(named, len(shape))
        ctx.require(bool(named), "the transform needs an axis", expected="1 or more", found=0)
        if real_out:
            ctx.require(shape[named[-1]] >= 1, "the last transformed axis can't be empty")
            shape[named[-1]] = 2 * (shape[named[-1]] - 1)
        if signal_size is not None:
            sizes = ctx.entries(signal_size, "the signal size") or (None,) * len(named)
            for axis, size in zip(named, sizes, strict=True):
                if size is None or (size != -1 and not ctx.decide(size >= 0)):
                    ctx.require(size is None or size >= -1, "a signal size can't be below -1", found=size)
                    shape[axis] = ctx.fresh(ctx.cause(signal_size))
                elif size != -1:
                    shape[axis] = size
        if real_in:
            shape[named[-1]] = shape[named[-1]] // 2 + 1
        return x.with_shape((*shape, *pair))

    example_shape = [3, 10, 16] if real_in else [3, 10, 16, 2]
    openvino.rule(
        name,
        since=since,
        kind="other",
        example=example(example_shape, constant([1, 2]), constant([-1, 12])),
        summary=summary,
    )(transform)


_transform("DFT", 7, "The discrete Fourier transform along axes.")
_transform("IDFT", 7, "The inverse discrete Fourier transform along axes.")
_transform("RDFT", 9, "The Fourier transform of real numbers, without its mirrored half.", real_in=True)
_transform("IRDFT", 9, "The real numbers whose Fourier transform is given by half.", real_out=True)


def _framing(ctx: Context, window: Tensor, frame_size: Tensor, frame_step: Tensor) -> tuple[Dim, Dim]:
    width = ctx.match(window=(window, "width"), frame_size=(frame_size, ""), frame_step=(frame_step, ""))["width"]
    size, step = ctx.size(frame_size, "the frame size"), ctx.size(frame_step, "the frame step")
    ctx.require(step >= 1, "the frame step must be at least 1", found=step)
    ctx.require((width >= 1) & (width <= size), "the window must fit the frame", expected=f"1 to {size}", found=width)
    return size, step


@openvino.rule(
    "STFT", since=15, kind="window", example=example([2, 100], [16], constant(16), constant(4), transpose_frames=False)
)
def stft(
    ctx: Context, params: Frames, signal: Tensor, window: Tensor, frame_size: Tensor, frame_step: Tensor
) -> Tensor:
    """The Fourier transforms of overlapping frames of a signal."""
    ctx.require_rank(signal, 1, 2, what="the signal")
    size, step = _framing(ctx, window, frame_size, frame_step)
    if signal.shape is None:
        return signal.with_shape(None)
    frames, bins = shapes.window_count(ctx, signal.shape[-1], size, step, what="signal"), size // 2 + 1
    return signal.with_shape((*signal.shape[:-1], *((bins, frames) if params.transpose_frames else (frames, bins)), 2))


@openvino.rule(
    "ISTFT",
    since=16,
    kind="window",
    example=example([2, 9, 22, 2], [16], constant(16), constant(4), center=False, normalized=False),
    inputs=["frames", "window", "frame_size", "frame_step", "signal_length?"],
    ignored=["normalized"],
)
def istft(ctx: Context, params: Frames, frames: Tensor, window: Tensor, *sizes: Tensor) -> Tensor:
    """The signal whose frames have these Fourier transforms."""
    ctx.require_rank(frames, 3, 4, what="the frames")
    size, step = _framing(ctx, window, sizes[0], sizes[1])
    if frames.shape is None:
        return frames.with_shape(None)
    *batch, bins, count, parts = frames.shape
    ctx.merge(size // 2 + 1, bins, "the number of frequencies must fit the frame size")
    ctx.merge(2, parts, "the last axis must hold a real and an imaginary part")
    if sizes[2:]:
        return frames.with_shape((*batch, ctx.size(sizes[2], "the signal length")))
    ctx.require(count >= 1, "the signal needs a frame", found=count)
    return frames.with_shape((*batch, (count - 1) * step + (size % 2 if params.center else size)))
