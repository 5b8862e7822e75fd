"""A plugin whose types misbehave on request. The servers that the tests start have it installed."""

import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from shapeinfer import Dialect, Params, hookimpl, ops, rule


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


def by_table(table, ctx, params, x):
    """Give the length of a table of 300 entries, which is filled on first use, slowly and with arithmetic on dims."""
    if not table:
        for index in range(300):
            spin(ctx, AmountParams(amount=0.001), x)
            table[index] = (x.shape[0] + index) // 7
    return x.with_shape([len(table)])


def forgiving(ctx, params: AmountParams, x):
    """Give 1, or 0 where anything at all is raised in its long arithmetic."""
    with suppress(BaseException):
        for index in range(300):
            spin(ctx, params, x)
            ctx.simplify((x.shape[0] + index) // 7)
        return x.with_shape([1])
    return x.with_shape([0])


def tally(ctx, params: GateParams, x):
    """Use a millisecond of CPU, and add a byte to a file that has the process id for its name."""
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        sum(range(1000))
    with Path(params.folder, f"{os.getpid()}.tally").open("ab") as file:
        file.write(b".")
    return x


def where(ctx, params, *inputs):
    """Broadcast the inputs, and give the process id as a size."""
    return ops.elementwise(ctx, None, *inputs).with_shape([os.getpid()])


# The same types under each promise that a dialect can make.
dialects = [Dialect("plain", quick=False), Dialect("quick"), Dialect("stoppable", stoppable=True)]
for dialect in dialects:
    dialect.rule("Gate")(gate.function)
    dialect.rule("Spin")(spin.function)
    dialect.rule("Table")(partial(by_table, {}))
    dialect.rule("Forgiving")(forgiving)
    dialect.rule("Tally")(tally)
    dialect.rule("Where")(where)
# For the containers of PyTorch, which hold only layers of that domain.
torch_gate = rule("Gate", domain="torch")(gate.function)


@hookimpl
def shapeinfer_rules():
    return [gate, spin, hog, fail, torch_gate, *(each for dialect in dialects for each in dialect.rules)]
