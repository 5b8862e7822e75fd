"""Odd numbers, expressions and tensors, and mutation of JSON values that mostly keeps their structure."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from random import Random
from typing import Any

NAMES = ("N", "H", "W", "S", "P")
DTYPES = ("float32", "int64", "int32", "bool", "uint8", "float16", "uint64", "int4", "string", "complex64", "sequence")
_LARGE = (64, 65, 255, 256, 257, 10**4, 10**6, 2**31 - 1, 2**31, 2**40, 2**53 + 1, 2**63 - 1, 2**63, 2**64, 10**39)
_FLOATS = (0.0, 0.5, -0.5, 1.5, 2.0, 0.1, 1 / 3, 1e-45, 5e-324, 3e38, 1e39, 1e308, -1e308, float("inf"), float("nan"))
_TEXTS = ("", " ", "x", "?", "...", "1..8", "0,0", "1,,2", "true", "\u00b2", "\u0663", "\ud800", "\0", "9" * 5000, "_0")
_NUMBER = re.compile(r"-?[0-9]{1,40}")


def integer(rng: Random) -> int:
    return rng.randint(-3, 9) if rng.random() < 0.7 else rng.choice(_LARGE) * rng.choice((1, 1, 1, -1))


def real(rng: Random) -> float:
    return rng.choice(_FLOATS)


def condition(rng: Random, depth: int) -> str:
    if depth > 0 and rng.random() < 0.3:
        return f"({condition(rng, depth - 1)} {rng.choice(('and', 'or', 'and not'))} {condition(rng, depth - 1)})"
    return f"{expression(rng, depth)} {rng.choice(('<', '<=', '==', '!=', '>', '>='))} {expression(rng, 0)}"


def expression(rng: Random, depth: int) -> str:
    if depth <= 0:
        return rng.choice(NAMES) if rng.random() < 0.6 else str(integer(rng))
    left, right, roll = expression(rng, depth - 1), expression(rng, rng.randrange(depth)), rng.random()
    if roll < 0.15:
        return f"{rng.choice(('min', 'max'))}({left}, {right})"
    if roll < 0.25:
        return f"({left} if {condition(rng, rng.randrange(depth))} else {right})"
    return f"({left} {rng.choice(('+', '-', '*', '//', '//', '%'))} {right})"


def dim(rng: Random) -> int | str | None:
    name, low = rng.choice(NAMES), abs(integer(rng))
    bounded = (f"{name}:0..", f"{name}:{low}..{low + abs(integer(rng))}", f"{low}..", f"..{low}")
    return rng.choice((0, 1, low, low, name, name, None, rng.choice(bounded), expression(rng, rng.randint(1, 3))))


def tensor(rng: Random) -> dict[str, Any]:
    dtype = rng.choice((*DTYPES, *[None] * 8))
    if rng.random() < 0.4:
        value = [rng.choice((integer, integer, integer, real, dim))(rng) for _ in range(rng.choice((0, 1, 1, 2, 4)))]
        return {"value": value[0] if len(value) == 1 and rng.random() < 0.5 else value, "dtype": dtype}
    if rng.random() < 0.05:
        return {"items": [tensor(rng) for _ in range(rng.randrange(3))]}
    return {"shape": None if rng.random() < 0.1 else [dim(rng) for _ in range(rng.randrange(6))], "dtype": dtype}


def anything(rng: Random) -> Any:
    numbers = [integer(rng) for _ in range(rng.choice((0, 1, 2, 2, 3, 4, 8)))]
    return rng.choice((numbers, numbers, integer(rng), integer(rng), real(rng), rng.choice(_TEXTS), None, True, {}))


def text(rng: Random, given: str) -> str:
    """Text with another number in it, with a piece doubled or lost, or other text altogether."""
    roll, numbers = rng.random(), list(_NUMBER.finditer(given))
    if numbers and roll < 0.6:
        start, end = rng.choice(numbers).span()
        return f"{given[:start]}{rng.choice((integer, integer, integer, dim, real))(rng)}{given[end:]}"
    if roll < 0.8:
        start, end = sorted(rng.randint(0, len(given)) for _ in range(2))
        return given[:start] + given[start:end] * rng.choice((0, 0, 2, 2, 40)) + given[end:]
    return rng.choice((rng.choice(_TEXTS), str(dim(rng)), f"{given},{integer(rng)}"))


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every container within a value, with each of its keys."""
    if not isinstance(value, dict | list):
        return
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        yield from _places(value[key])


def mutate(rng: Random, document: Any) -> None:
    """Change one place in a JSON value."""
    places = list(_places(document))
    if not places:
        return
    (holder, key), roll = rng.choice(places), rng.random()
    old = holder[key]
    if roll < 0.1:
        del holder[key]
    elif roll < 0.17 and isinstance(holder, list):
        holder[key:key] = [copy.deepcopy(old) for _ in range(rng.choice((1, 1, 1, 2, 60)))]
    elif roll < 0.25:
        holder[key] = anything(rng)
    elif roll < 0.35 or (isinstance(old, str) and roll < 0.7):
        alike = [other[at] for other, at in places if type(other[at]) is type(old)]
        holder[key] = copy.deepcopy(rng.choice(alike))
    elif isinstance(old, bool):
        holder[key] = not old
    elif isinstance(old, int):
        holder[key] = rng.choice((integer(rng), integer(rng), old + 1, -old, dim(rng), dim(rng)))
    elif isinstance(old, float):
        holder[key] = real(rng)
    elif isinstance(old, str):
        holder[key] = rng.choice(DTYPES) if key == "dtype" else text(rng, old)
    elif isinstance(old, list):
        holder[key] = rng.choice(([], old[::-1], old[1:], [*old, integer(rng)], [dim(rng) for _ in old]))
    else:
        holder[key] = tensor(rng)
