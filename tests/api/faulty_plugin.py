"""A plugin whose types misbehave on request. The servers that the tests start have it installed."""

import os
import time
from pathlib import Path

from shapeinfer import Params, hookimpl, rule


class GateParams(Params):
    folder: str


class AmountParams(Params):
    amount: float


@rule("Gate", domain="faulty")
def gate(ctx, params: GateParams, x):
    """Say which process has come here, and wait until the test opens the gate."""
    folder = Path(params.folder)
    (folder / f"{os.getpid()}.pid").touch()
    while not (folder / "open").exists():
        time.sleep(0.01)
    return x


@rule("Spin", domain="faulty")
def spin(ctx, params: AmountParams, x):
    """Use this many seconds of CPU, and give the process id as a size."""
    end = time.process_time() + params.amount
    while time.process_time() < end:
        sum(range(10_000))
    return x.with_shape([os.getpid()])


@rule("Hog", domain="faulty")
def hog(ctx, params: AmountParams, x):
    """Reserve this many bytes."""
    return x.with_shape([len(bytes(int(params.amount)))])


@rule("Raise", domain="faulty")
def fail(ctx, params, x):
    """Fail with a message that quotes the input."""
    raise RuntimeError(f"no good: {x.shape}")


@hookimpl
def shapeinfer_rules():
    return [gate, spin, hog, fail]
