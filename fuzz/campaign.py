"""Fuzzing one target for a span of CPU time, in a child process that is replaced if it dies."""

from __future__ import annotations

import hashlib
import mmap
import os
import time
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NoReturn

import atheris  # type: ignore[import-not-found,import-untyped,unused-ignore]

from fuzz.findings import failure_of, impose_limits, record
from fuzz.target import Target

_MAX_LENGTH = 16_384
_MAX_DEATHS = 20


def campaign(target: Target, folder: Path, seconds: float) -> None:
    """The corpus, the findings and the totals stay in the folder, and a later run goes on from them."""
    for name in ("corpus", "findings"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for seed in target.seeds():
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    for _ in range(_MAX_DEATHS):
        if not (child := os.fork()):
            try:
                _work(target, folder, seconds)
            finally:
                traceback.print_exc()
                os._exit(1)
        _, status, usage = os.wait4(child, 0)
        seconds -= usage.ru_utime + usage.ru_stime
        if not status or seconds <= 0:
            return
    raise SystemExit(f"the fuzzer died {_MAX_DEATHS} times: see {folder / 'log'}")


def totals(folder: Path) -> memoryview[float]:
    """The executions and the seconds of CPU of all runs. They are mapped from a file, so no crash loses them."""
    with (folder / "totals").open("a+b") as file:
        file.truncate(16)
        return memoryview(mmap.mmap(file.fileno(), 16)).cast("d")


def _work(target: Target, folder: Path, seconds: float) -> NoReturn:
    counts = totals(folder)
    earlier = counts[1]

    def test(data: bytes) -> None:
        if error := failure_of(target, data):
            record(folder / "findings", data, error)
        spent = time.process_time()
        counts[0] += 1
        counts[1] = earlier + spent
        if spent >= seconds:
            os._exit(0)

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        rng = Random(seed)
        attempts = 0 if rng.random() < target.raw_share else 3
        for _ in range(attempts):
            with suppress(Exception):  # the bytes have lost the structure that this mutation needs
                return target.mutate(rng, data)[:max_size]
        return bytes(atheris.Mutate(data, max_size))

    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    impose_limits()
    # libFuzzer itself saves an input that crashes or hangs in native code.
    options = [f"-max_len={_MAX_LENGTH}", "-len_control=0", "-timeout=600", f"-artifact_prefix={folder / 'findings'}/"]
    options.append("-report_slow_units=600")  # it goes by the wall clock, and we by CPU time
    atheris.Setup(["fuzz", str(folder / "corpus"), *options], test, custom_mutator=mutate)
    atheris.Fuzz()
    raise AssertionError("libFuzzer never returns")
