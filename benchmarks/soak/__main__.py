"""Soak a server of its own on loopback with mixed requests, kill one of its pool workers, and check every answer.

    python -m benchmarks.soak [--requests 200000] [--connections 64]

Exits with 1 on a wrong answer, a dropped connection, an undocumented 5xx, a file left behind or growing memory.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.server import HOST, SHAPEINFER, running
from benchmarks.soak import layers, models
from benchmarks.soak.case import Case

MIB = 1 << 20
MOST_GROWTH = 1.1  # of the peak memory, from the run's second quarter to its last
ANSWER_SECONDS = 180

# Each kind of request, with its share in a thousand.
MIX: dict[str, tuple[Callable[[random.Random, int], Case], int]] = {
    "concrete layer": (layers.concrete_layer, 320),
    "symbolic layer": (layers.symbolic_layer, 240),
    "framework layer": (layers.framework_layer, 150),
    "invalid layer": (layers.invalid_layer, 160),
    "batch": (layers.batch, 40),
    "JSON graph": (models.json_model, 20),
    "legacy IR": (models.legacy_ir, 10),
    "broken model": (models.broken_model, 5),
    ".pt2": (models.pt2, 5),
    ".keras": (models.keras, 5),
    "GraphDef": (models.graph_def, 5),
    "SavedModel": (models.saved_model, 5),
    ".tflite": (models.tflite, 5),
    "sizes by name": (models.sizes_by_name, 5),
    "valid sizes": (models.valid_sizes, 4),
    "explain": (models.explain, 4),
    "cost": (models.cost, 5),
    "diff": (models.diff, 4),
    "annotate": (models.annotate, 4),
    "reshape": (models.reshape, 4),
}


class Soak:
    def __init__(self, server: psutil.Process, port: int, requests: int) -> None:
        self.server, self.port, self.requests = server, port, requests
        self.numbers = iter(range(requests))
        self.statuses: Counter[str] = Counter()
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.faults: list[str] = []
        self.memory: list[int] = []
        self.killed = 0

    async def client(self) -> None:
        """One connection, which must last to the end."""
        reader, writer = await asyncio.open_connection(HOST, self.port)
        try:
            for number in self.numbers:
                rng = random.Random(number)
                (kind,) = rng.choices(list(MIX), [share for _, share in MIX.values()])
                make, _ = MIX[kind]
                case = make(rng, number)
                if number >= self.requests // 3 and not self.killed:
                    self.kill_worker()
                if number % max(self.requests // 100, 1) == 0:
                    self.sample_memory()
                began = time.perf_counter()
                status, answer = await asyncio.wait_for(exchange(reader, writer, case), ANSWER_SECONDS)
                self.seconds[kind].append(time.perf_counter() - began)
                self.judge(number, case, status, answer)
        except (OSError, EOFError, TimeoutError) as error:
            self.faults.append(f"a connection was dropped: {error!r}")
        finally:
            writer.close()

    def judge(self, number: int, case: Case, status: int, answer: Any) -> None:
        code = "" if status == 200 else answer["code"]
        self.statuses[f"{status} {code}".strip()] += 1
        if status == 503 and code in ("busy", "worker_lost"):
            return
        with suppress(LookupError, TypeError, ValueError, NameError):
            if status == case.status and case.is_right(answer):
                return
        self.faults.append(f"request {number} to {case.path} got {status} {str(answer)[:300]}")

    def kill_worker(self) -> None:
        """One that is at work, if any is just now."""
        for worker in self.server.children():
            if worker.status() == psutil.STATUS_RUNNING:
                worker.kill()
                self.killed += 1
                return

    def sample_memory(self) -> None:
        total = 0
        for process in (self.server, *self.server.children()):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        self.memory.append(total)

    def peaks(self) -> list[int]:
        """The peak memory in each quarter of the run."""
        count = len(self.memory)
        return [max(self.memory[count * n // 4 : count * (n + 1) // 4], default=0) for n in range(4)]

    def final_faults(self, folder: Path) -> list[str]:
        peaks = self.peaks()
        checks = {
            "not every request was answered": self.statuses.total() == self.requests,
            "no pool worker was killed": self.killed == 1,
            "a dead worker failed more than its own request": self.statuses["503 worker_lost"] <= self.killed,
            "temporary files were left": not any(folder.iterdir()),
            "memory grew": peaks[3] <= MOST_GROWTH * peaks[1],
        }
        return [fault for fault, passed in checks.items() if not passed]


async def exchange(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, case: Case) -> tuple[int, Any]:
    head = f"POST {case.path} HTTP/1.1\r\nHost: soak\r\nContent-Type: {case.content_type}\r\n"
    writer.write(f"{head}Content-Length: {len(case.body)}\r\n\r\n".encode() + case.body)
    headers = await reader.readuntil(b"\r\n\r\n")
    length = int(headers.lower().partition(b"content-length:")[2].split()[0])
    body = await reader.readexactly(length)
    return int(headers.split()[1]), body if b"application/octet-stream" in headers else json.loads(body)


def default_environment(folder: str) -> dict[str, str]:
    """Variables that leave a server its default settings, with its temporary files in `folder`."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("SHAPEINFER_")}
    return others | {"TMPDIR": folder}


async def run_clients(soak: Soak, connections: int, minutes: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(60 * minutes):
            await asyncio.gather(*(soak.client() for _ in range(connections)))


def report(soak: Soak, seconds: float) -> None:
    answered = soak.statuses.total()
    print(f"{answered} requests in {seconds:.0f} s ({answered / seconds:.0f} a second); workers killed: {soak.killed}")
    print("answers:", ", ".join(f"{status}: {count}" for status, count in sorted(soak.statuses.items())))
    for kind, times in sorted(soak.seconds.items()):
        times.sort()
        median, slow = (1000 * times[int(share * len(times))] for share in (0.5, 0.99))
        print(f"  {kind:16}{len(times):8}   median {median:7.1f} ms   99% {slow:7.1f} ms")
    print("peak memory of server and pool, by quarter:", ", ".join(f"{peak / MIB:.0f} MiB" for peak in soak.peaks()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--requests", type=int, default=200_000)
    parser.add_argument("--connections", type=int, default=64)
    parser.add_argument("--minutes", type=float, default=20, help="stop, and fail, after this long")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, running(SHAPEINFER, default_environment(folder)) as server:
        soak = Soak(psutil.Process(server.pid), server.port, arguments.requests)
        began = time.perf_counter()
        asyncio.run(run_clients(soak, arguments.connections, arguments.minutes))
        report(soak, time.perf_counter() - began)
        faults = soak.final_faults(Path(folder)) + soak.faults
    print(*faults[:20], f"FAILED: {len(faults)} faults" if faults else "passed", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
