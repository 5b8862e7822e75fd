"""Fourier transforms, of whole signals and of their frames."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer import Context, InvalidInputsError, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Dtype, Flag, Int, Ints, invalid_param, missing_param
from shapeinfer_torch.arguments import SymInt, SymInts
from shapeinfer_torch.aten.padding import PadMode, padded
from shapeinfer_torch.aten.promotion import (
    COMPLEX,
    COMPLEX_DTYPES,
    FLOAT,
    REAL,
    category,
    floating,
    real_part,
    require_category,
)
from shapeinfer_torch.aten.windows import require_at_least
from shapeinfer_torch.dialects import aten

_REAL_SIGNAL = [2, 8, 16]
_COMPLEX_SIGNAL = typed("complex64", 2, 8, 16)


def _complex(dtype: str | None) -> str | None:
    """The dtype of a spectrum. Half precision has none here, as only some devices transform it."""
    return COMPLEX_DTYPES.get(real_part(floating(dtype)) or "")


def _transform(
    ctx: Context, x: Tensor, axes: Sequence[int], lengths: Sequence[Dim | None] | None, real_side: str | None
) -> Tensor:
    """A transform whose "input" or "output" is real, or neither."""
    if real_side == "input":
        require_category(x.dtype, REAL)
    dtype = real_part(floating(x.dtype)) if real_side == "output" else _complex(x.dtype)
    if not axes and real_side is None:
        return x.with_dtype(dtype)
    output = ops.dft(ctx, x, axes, lengths, inverse=real_side == "output", onesided=real_side is not None)
    return output.with_dtype(dtype)


class FftParams(Params):
    ignored = ("norm",)

    n: SymInt | None = None
    dim: Int = -1


class FftnParams(Params):
    ignored = ("norm",)

    s: SymInts | None = None
    dim: Ints | None = None


class Fft2Params(FftnParams):
    dim: Ints = (-2, -1)


def _declare_fft(name: str, real_side: str | None) -> None:
    request = example(_REAL_SIGNAL if real_side == "input" else _COMPLEX_SIGNAL)

    @aten.rule(f"fft_{name}", kind="window", example=request)
    def fft(ctx: Context, params: FftParams, self: Tensor) -> Tensor:
        """A Fourier transform along one axis."""
        return _transform(ctx, self, [params.dim], [params.n], real_side)

    @aten.rule(f"fft_{name}n", kind="window", example=request)
    def fftn(ctx: Context, params: FftnParams, self: Tensor) -> Tensor:
        """A Fourier transform along several axes."""
        lengths = None
        if params.s is not None:
            lengths = [None if length == -1 else length for length in params.s]
        axes: Sequence[int] | None = params.dim
        if axes is None:
            count = len(ctx.dims(self)) if lengths is None else len(lengths)
            axes = range(-count, 0)
        return _transform(ctx, self, axes, lengths, real_side)

    aten.variant(fftn, f"fft_{name}2", params=Fft2Params)


_declare_fft("fft", None)
_declare_fft("ifft", None)
_declare_fft("rfft", "input")
_declare_fft("ihfft", "input")
_declare_fft("irfft", "output")
_declare_fft("hfft", "output")


class ComplexToComplexParams(Params):
    ignored = ("normalization", "forward")

    dim: Ints


class RealToComplexParams(ComplexToComplexParams):
    onesided: Flag


class ComplexToRealParams(ComplexToComplexParams):
    last_dim_size: SymInt


@aten.rule("_fft_c2c", kind="window", example=example(_COMPLEX_SIGNAL, dim=[2]))
def fft_c2c(ctx: Context, params: ComplexToComplexParams, self: Tensor) -> Tensor:
    """The Fourier transform of a complex signal."""
    require_category(self.dtype, COMPLEX)
    return _transform(ctx, self, params.dim, None, None)


@aten.rule("_fft_r2c", kind="window", example=example(_REAL_SIGNAL, dim=[2], onesided=True))
def fft_r2c(ctx: Context, params: RealToComplexParams, self: Tensor) -> Tensor:
    """The Fourier transform of a real signal."""
    require_category(self.dtype, FLOAT)
    return _transform(ctx, self, params.dim, None, "input" if params.onesided else None)


@aten.rule("_fft_c2r", kind="window", example=example(_COMPLEX_SIGNAL, dim=[2], last_dim_size=30))
def fft_c2r(ctx: Context, params: ComplexToRealParams, self: Tensor) -> Tensor:
    """The real signal of half a spectrum."""
    require_category(self.dtype, COMPLEX)
    lengths: list[Dim | None] = [None for _ in params.dim[:-1]]
    return _transform(ctx, self, params.dim, [*lengths, params.last_dim_size], "output")


class ShiftParams(Params):
    dim: Ints | None = None


@aten.rule("fft_fftshift", kind="rearrange", example=example(_REAL_SIGNAL))
def fftshift(ctx: Context, params: ShiftParams, self: Tensor) -> Tensor:
    """Roll a spectrum by half its length."""
    ctx.require_rank(self, min_rank=1)
    if self.rank is not None and params.dim is not None:
        shapes.normalize_axes(params.dim, self.rank, repeats=True)
    return self.without_value()


aten.variant(fftshift, "fft_ifftshift")


class _FramesParams(Params):
    ignored = ("normalized",)

    n_fft: Count
    hop_length: Count | None = None
    win_length: Count | None = None
    onesided: Flag | None = None


class StftParams(_FramesParams):
    center: Flag = False
    pad_mode: PadMode = "reflect"
    return_complex: Flag | None = None
    align_to_window: Flag | None = None


class CenteredStftParams(StftParams):
    center: Flag = True


class IstftParams(_FramesParams):
    center: Flag = True
    length: SymInt | None = None
    return_complex: Flag = False


def _hop_and_width(ctx: Context, params: _FramesParams, window: Tensor | None) -> tuple[int, int]:
    """The step between frames, and the window's length."""
    hop = params.hop_length or params.n_fft // 4
    width = params.win_length or params.n_fft
    require_at_least(ctx, [hop], 1, "hop_length")
    if width > params.n_fft:
        raise invalid_param("win_length", f"at most n_fft, which is {params.n_fft}", width)
    ctx.require_shape(window, (width,), "the window")
    return hop, width


@aten.rule("stft", kind="window", example=example([2, 1600], [400], n_fft=400, hop_length=160, return_complex=True))
def stft(ctx: Context, params: StftParams, self: Tensor, window: Tensor | None = None) -> Tensor:
    """The Fourier transform of each frame of a signal."""
    require_category(self.dtype, FLOAT + COMPLEX)
    ctx.require_rank(self, 1, 2)
    hop, width = _hop_and_width(ctx, params, window)
    dtype = self.dtype if window is None else ops.promoted_dtype(self, window)
    is_complex = category(dtype) == "complex"
    if params.return_complex is None and not is_complex:
        raise missing_param("return_complex", "for a real signal")
    if params.onesided and is_complex:
        raise invalid_param("onesided", "false for a complex signal", True)
    if params.center and params.align_to_window is not None:
        raise invalid_param("align_to_window", "none beside center", params.align_to_window)

    *batch, samples = ctx.dims(self)
    if params.center:
        half = params.n_fft // 2
        samples = ctx.dims(padded(ctx, self.with_shape([1, samples]), (half, half), params.pad_mode))[-1]
    if params.align_to_window:
        ctx.require(samples >= params.n_fft, "the signal must hold a frame", expected=params.n_fft, found=samples)
        samples += params.n_fft - width
    onesided = not is_complex and params.onesided is not False
    spectra = ops.stft(ctx, self.with_shape([*batch, samples]), params.n_fft, hop, onesided=onesided)
    if params.return_complex is False:
        return Tensor((*ctx.dims(spectra), 2), real_part(dtype))
    return spectra.with_dtype(_complex(dtype))


aten.variant(stft, "stft.center", params=CenteredStftParams)


@aten.rule("istft", kind="window", example=example(typed("complex64", 2, 201, 11), n_fft=400))
def istft(ctx: Context, params: IstftParams, self: Tensor, window: Tensor | None = None) -> Tensor:
    """The signal whose frames have these spectra."""
    require_category(self.dtype, COMPLEX)
    ctx.require_rank(self, 2, 3)
    hop, width = _hop_and_width(ctx, params, window)
    if hop > width:
        raise invalid_param("hop_length", f"at most win_length, which is {width}", hop)
    frequencies = ctx.dims(self)[-2]
    onesided = params.onesided
    if onesided is None:
        # PyTorch tells by the number of frequencies. Only a full spectrum gives a complex signal.
        onesided = not params.return_complex and ctx.decide(eq(frequencies, params.n_fft)) is not True
        if onesided and not isinstance(frequencies, int):
            fits = eq(frequencies, params.n_fft) | eq(frequencies, params.n_fft // 2 + 1)
            ctx.require(fits, "the number of frequencies must fit n_fft", found=frequencies)
            self = self.with_size(-2, params.n_fft // 2 + 1)
    if onesided and params.return_complex:
        raise InvalidInputsError("a one-sided spectrum can't give a complex signal", field="params.return_complex")
    signal = ops.istft(ctx, self, params.n_fft, hop, length=params.length, onesided=onesided, center=params.center)
    require_at_least(ctx, ctx.dims(signal), 1, "each size of the signal")
    return signal if params.return_complex else signal.with_dtype(real_part(signal.dtype))


class FrequenciesParams(Params):
    ignored = ("d", "layout", "device", "pin_memory")

    n: SymInt
    dtype: Dtype | None = None


def _vector(ctx: Context, length: Dim, dtype: str | None) -> Tensor:
    require_category(dtype, FLOAT, "the output")
    require_at_least(ctx, [length], 0, "the length")
    return Tensor((length,), dtype or "float32")


@aten.rule("fft_fftfreq", kind="generate", example=example(n=16))
def fftfreq(ctx: Context, params: FrequenciesParams) -> Tensor:
    """The frequencies of a spectrum."""
    return _vector(ctx, params.n, params.dtype)


@aten.rule("fft_rfftfreq", kind="generate", example=example(n=16))
def rfftfreq(ctx: Context, params: FrequenciesParams) -> Tensor:
    """The frequencies of a real signal's spectrum."""
    return _vector(ctx, params.n // 2 + 1, params.dtype)
