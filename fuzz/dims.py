"""Expressions and shape text. An input is two shapes, one on each line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from random import Random

import shapeinfer
from fuzz import values
from fuzz.checks import check_answer, choices_for, refusals_allowed
from fuzz.target import Target

_SPELLINGS = ("1x3x224x224", "[1, 3, ?, ?]", "torch.Size([2, 3])", "1 3 H W", "(N:1..8, P:0.., 2..)", "{'N', -1, None}")
_OPERAND = re.compile(r"\b[A-Z]\b|[0-9]+")


def _seeds() -> Iterator[bytes]:
    rng = Random(0)
    for spelling in _SPELLINGS:
        yield f"{spelling}\n{spelling}".encode()
    for depth in (1, 2, 3) * 8:
        yield f"{values.expression(rng, depth)}, {values.dim(rng)}\n{values.dim(rng)}, {values.dim(rng)}".encode()


def _mutate(rng: Random, data: bytes) -> bytes:
    text = data.decode()
    if rng.random() < 0.3:
        return values.text(rng, text).encode()
    start, end = rng.choice(list(_OPERAND.finditer(text))).span()
    return (text[:start] + values.expression(rng, rng.randrange(3)) + text[end:]).encode()


def _run(data: bytes) -> None:
    first, _, second = data.decode(errors="surrogateescape").partition("\n")
    rng = choices_for(data)
    with refusals_allowed():
        check_answer(shapeinfer.infer("ReLU", [first]).to_json())
        with refusals_allowed():
            layout = shapeinfer.layout(first, rng.choice(("float32", "int4")))
            check_answer(layout.to_json(*rng.choice(((), (second,), (None, second), (None, 4, 1)))))
        # Each of these asks the algebra something else: equality, a sum, a division, a bound.
        type, inputs, params = rng.choice(_layers(first, second))
        check_answer(shapeinfer.infer(type, inputs, params, domain="onnx").to_json())


def _layers(first: str, second: str) -> list[tuple[str, list[object], dict[str, object]]]:
    return [
        ("Add", [first, second], {}),
        ("Concat", [first, second], {"axis": 0}),
        ("Reshape", [first, {"value": f"{second}, -1"}], {}),
        ("Slice", [first, {"value": second}, {"value": first}], {}),
        ("MaxPool", [f"1, 1, {first}"], {"kernel_shape": [3, 3], "strides": [2, 3], "ceil_mode": 1}),
    ]


TARGET = Target(_seeds, _mutate, _run, raw_share=0.3)
