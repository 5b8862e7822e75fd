"""Fourier transforms. A complex number is one element here: a dialect that has an axis of parts adds it around them."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import shapes
from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor


def dft(
    ctx: Context,
    x: Tensor,
    axes: Sequence[int] | None,
    lengths: Sequence[Dim | None] | None = None,
    *,
    inverse: bool = False,
    onesided: bool = False,
    allow_empty: bool = False,
) -> Tensor:
    """The discrete Fourier transform along `axes`, which is None where they aren't known.

    `lengths` has the signal's length along each of the axes, to which it is cut or padded. None keeps a length.
    With `onesided`, the signal is real, and the last of the axes holds `length//2 + 1` frequencies: in the output, or
    with `inverse` in the input. A signal of length 0 is an error, unless `allow_empty`.
    """
    if x.shape is None:
        return x.with_shape(None)
    if axes is None:
        ctx.incomplete()
        if lengths is None and not onesided:
            return x.without_value()
        return x.with_shape([ctx.fresh("missing_value") for _ in x.shape])

    axes = shapes.normalize_axes(axes, len(x.shape))
    ctx.require(bool(axes), "the transform needs an axis", expected="1 or more", found=0)
    if lengths is None:
        lengths = [None] * len(axes)
    shapes.check_length(lengths, len(axes), "the signal's lengths")
    sizes = list(x.shape)
    for axis, length in zip(axes, lengths, strict=True):
        is_halved = onesided and axis == axes[-1]
        if length is None and is_halved and inverse:
            ctx.require(sizes[axis] >= 1, "the last transformed axis can't be empty")
            length = 2 * (sizes[axis] - 1)
        elif length is None:
            length = sizes[axis]
        ctx.require(length >= (0 if allow_empty else 1), "the signal is too short", found=length)
        sizes[axis] = _frequencies(length, onesided=is_halved and not inverse)
    return x.with_shape(sizes)


def stft(
    ctx: Context,
    signal: Tensor,
    frame_length: Dim,
    frame_step: Dim,
    *,
    onesided: bool = True,
    center: bool = False,
    frames_first: bool = False,
) -> Tensor:
    """The Fourier transform of each frame of a signal `[..., samples]`, as `[..., frequencies, frames]`.

    `frames_first` swaps those two axes. `onesided` keeps `frame_length//2 + 1` frequencies.
    `center` pads the signal with half a frame at both ends.
    """
    if signal.shape is None:
        return signal.with_shape(None)
    *batch, samples = ctx.dims(signal, min_rank=1, what="the signal")
    pad = frame_length // 2 if center else 0
    frames = shapes.window_count(ctx, samples, frame_length, frame_step, pad, pad, what="signal")
    frequencies = _frequencies(frame_length, onesided=onesided)
    if frames_first:
        return signal.with_shape([*batch, frames, frequencies])
    return signal.with_shape([*batch, frequencies, frames])


def istft(
    ctx: Context,
    spectra: Tensor,
    frame_length: Dim,
    frame_step: Dim,
    *,
    length: Dim | None = None,
    onesided: bool = True,
    center: bool = False,
    frames_first: bool = False,
) -> Tensor:
    """The signal `[..., samples]` whose `stft`, with the same settings, is `spectra`. `length` states the samples."""
    if spectra.shape is None:
        return spectra.with_shape(None)
    *batch, frequencies, frames = ctx.dims(spectra, min_rank=2, what="the frames")
    if frames_first:
        frequencies, frames = frames, frequencies
    expected = _frequencies(frame_length, onesided=onesided)
    ctx.merge(expected, frequencies, "the number of frequencies must fit the frame size")
    if length is None:
        ctx.require(frames >= 1, "the signal needs a frame", found=frames)
        # Centring took half a frame, rounded down, from both ends.
        length = (frames - 1) * frame_step + (frame_length % 2 if center else frame_length)
    return spectra.with_shape([*batch, length])


def _frequencies(length: Dim, *, onesided: bool) -> Dim:
    return length // 2 + 1 if onesided else length
