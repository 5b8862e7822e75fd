"""Types that are written as calls, and the printed text of an nn.Sequential. An input is one of the two."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

import shapeinfer
from fuzz import values
from fuzz.checks import check_answer, exercise_model, refusals_allowed
from fuzz.target import Target

_CALLS = (
    "torch/Conv2d(3, 64, 7, stride=(2, 2), padding='valid', bias=False)",
    "nn.Sequential(Conv2d(3, 16, 3), nn.Sequential(MaxPool2d(2), Upsample(scale_factor=1.5)), Flatten(1, -1))",
    "torch.nn.AdaptiveAvgPool2d([None, 7])",
    "onnx/Transpose(perm=[0, 2, 3, 1])",
    "Pooling(kernel=3, strides=2)",
)
_PRINTED = """Sequential(
  (0): Conv2d(3, 8, kernel_size=(3, 3), stride=(1, 1), padding=same)
  (head): Sequential(
    (0): Flatten(start_dim=1, end_dim=-1)
    (1): LazyLinear(in_features=0, out_features=10, bias=True)
  )
)"""


def _seeds() -> Iterator[bytes]:
    return (text.encode() for text in (*_CALLS, _PRINTED))


def _mutate(rng: Random, data: bytes) -> bytes:
    return values.text(rng, data.decode()).encode()


def _run(data: bytes) -> None:
    with refusals_allowed():
        check_answer(shapeinfer.infer(data.decode(errors="surrogateescape"), [("N", 3, "H", 32)]).to_json())
    exercise_model(data)


TARGET = Target(_seeds, _mutate, _run, raw_share=0.5)
