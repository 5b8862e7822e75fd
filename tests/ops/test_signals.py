"""Fourier transforms, beside NumPy and hand arithmetic."""

import numpy as np
import pytest

from shapeinfer import Context, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import evaluate, symbol

N = symbol("N")
UNKNOWN = Tensor(None, "float32")


def tensor(*shape):
    return Tensor(shape, "float32")


@pytest.mark.parametrize(("axes", "lengths"), [([-1], None), ([2, 0], None), ([1, 2], [4, 11]), ([0], [5])])
@pytest.mark.parametrize(
    ("transform", "inverse", "onesided"),
    [
        (np.fft.fftn, False, False),
        (np.fft.ifftn, True, False),
        (np.fft.rfftn, False, True),
        (np.fft.irfftn, True, True),
    ],
)
def test_a_transform_has_numpys_shape(transform, inverse, onesided, axes, lengths):
    expected = transform(np.zeros((3, 6, 7)), lengths, axes).shape
    y = ops.dft(Context(), tensor(3, 6, N), axes, lengths, inverse=inverse, onesided=onesided)
    assert tuple(evaluate(size, {"N": 7}) for size in y.shape) == expected


def test_a_length_of_none_is_kept():
    assert ops.dft(Context(), tensor(3, 6), [0, 1], [8, None], onesided=True) == tensor(8, 4)


def test_an_empty_signal_is_refused_unless_allowed():
    with pytest.raises(ShapeMismatchError, match="too short"):
        ops.dft(Context(), tensor(3, 1), [1], inverse=True, onesided=True)
    assert ops.dft(Context(), tensor(3, 1), [1], inverse=True, onesided=True, allow_empty=True) == tensor(3, 0)


def test_unknown_axes_keep_the_sizes_only_where_none_can_change():
    assert ops.dft(Context(), tensor(3, 6), None) == tensor(3, 6)
    assert [str(size) for size in ops.dft(Context(), tensor(3, 6), None, onesided=True).shape] == ["_1", "_2"]
    assert ops.dft(Context(), UNKNOWN, [0]) == UNKNOWN


@pytest.mark.parametrize(
    ("settings", "spectra"),
    [
        ({}, (N, 9, 22)),
        ({"frames_first": True}, (N, 22, 9)),
        ({"onesided": False}, (N, 16, 22)),
        ({"center": True}, (N, 9, 26)),
    ],
)
def test_istft_undoes_stft(settings, spectra):
    assert ops.stft(Context(), tensor(N, 100), 16, 4, **settings) == tensor(*spectra)
    assert ops.istft(Context(), tensor(*spectra), 16, 4, **settings) == tensor(N, 100)
    assert ops.istft(Context(), tensor(*spectra), 16, 4, length=77, **settings) == tensor(N, 77)
    assert (
        ops.stft(Context(), UNKNOWN, 16, 4, **settings) == ops.istft(Context(), UNKNOWN, 16, 4, **settings) == UNKNOWN
    )


def test_frames_must_fit():
    with pytest.raises(ShapeMismatchError, match="padded signal"):
        ops.stft(Context(), tensor(15), 16, 4)
    with pytest.raises(ShapeMismatchError, match="number of frequencies"):
        ops.istft(Context(), tensor(8, 22), 16, 4)
