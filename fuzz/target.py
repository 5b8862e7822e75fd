"""What a target is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Target(NamedTuple):
    seeds: Callable[[], Iterable[bytes]]
    mutate: Callable[[Random, bytes], bytes]  # it knows the structure, and raises where the bytes have none
    run: Callable[[bytes], None]  # whatever it raises is a finding
    raw_share: float  # of the mutations, those that change bytes blindly
