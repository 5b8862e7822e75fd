"""TensorFlow Lite's flatbuffers. Their offsets, indices and sizes are all words of four bytes."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from random import Random

from fuzz.checks import exercise_model
from fuzz.target import ROOT, Target

_WORD = struct.Struct("<i")
_HEADER_BYTES = 8
_EDGES = (-(2**31), -2, -1, 0, 1, 2, 3, 64, 65, 2**31 - 1)


def _seeds() -> Iterator[bytes]:
    for path in sorted((ROOT / "plugins/tensorflow/tests/tflite/recorded").glob("*.tflite")):
        yield path.read_bytes()


def _mutate(rng: Random, data: bytes) -> bytes:
    if rng.random() < 0.05:
        return data[: rng.randrange(_HEADER_BYTES, len(data))]
    offset = rng.randrange(_HEADER_BYTES, len(data) - _WORD.size, _WORD.size)
    (word,) = _WORD.unpack_from(data, offset)
    near = word ^ (1 << rng.randrange(6))
    return data[:offset] + _WORD.pack(near if rng.random() < 0.6 else rng.choice(_EDGES)) + data[offset + _WORD.size :]


TARGET = Target(_seeds, _mutate, exercise_model, raw_share=0.2)
