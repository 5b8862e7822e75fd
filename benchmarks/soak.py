"""Soak a server of its own on loopback with mixed requests, kill one of its pool workers, and check every answer.

    python benchmarks/soak.py [--requests 200000] [--connections 64]

Exits with 1 on a wrong answer, a dropped connection, an undocumented 5xx, a file left behind or growing memory.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import psutil

IR = (Path(__file__).parents[1] / "examples" / "tiny-legacy.xml").read_bytes()
MIB = 1 << 20
MOST_GROWTH = 1.1  # of the peak memory, from the run's second quarter to its last
ANSWER_SECONDS = 180


class Case(NamedTuple):
    """A request, and the status and test of its answer. Expected sizes are worked out here, by plain arithmetic."""

    path: str
    body: bytes
    status: int
    is_right: Callable[[Any], bool]
    content_type: str = "application/json"


def encode(value: Any) -> bytes:
    return json.dumps(value).encode()


def at(formula: int | str, sizes: dict[str, int]) -> Any:
    return eval(str(formula), {"__builtins__": {}, "min": min, "max": max}, sizes)


def convolution(rng: random.Random, height: int | str) -> tuple[dict[str, Any], Callable[[int], list[int]]]:
    """A layer, and its output shape for a height."""
    kernel, stride, filters, width = rng.randint(1, 7), rng.randint(1, 3), rng.randint(1, 512), rng.randint(7, 999)
    params = {"kernel": kernel, "strides": stride, "output": filters}
    layer = {"type": "Convolution", "params": params, "inputs": [[1, 3, height, width]]}
    return layer, lambda size: [1, filters, (size - kernel) // stride + 1, (width - kernel) // stride + 1]


def concrete_layer(rng: random.Random, number: int) -> Case:
    layer, shape = convolution(rng, 7 + number)
    return Case("/v1/infer", encode(layer), 200, lambda answer: answer["outputs"][0]["shape"] == shape(7 + number))


def symbolic_layer(rng: random.Random, number: int) -> Case:
    name, size = f"height{number}", rng.randint(7, 9999)
    layer, shape = convolution(rng, name)

    def is_right(answer: Any) -> bool:
        return [at(dim, {name: size}) for dim in answer["outputs"][0]["shape"]] == shape(size)

    return Case("/v1/infer", encode(layer), 200, is_right)


def invalid_layer(rng: random.Random, number: int) -> Case:
    body, status, code = rng.choice(
        [
            (encode({"type": "Concat", "inputs": [[1, 2, number + 1], [1, 2, number + 2]]}), 422, "shape_mismatch"),
            (encode({"type": f"Nothing{number}"}), 422, "unknown_type"),
            (encode({"type": "Pooling", "params": {"kernel": f"k{number}"}}), 422, "invalid_params"),
            (encode({"type": "ReLU", "inputs": [[f"n{number} +"]]}), 422, "invalid_inputs"),
            (encode({"type": "ReLU", "inputs": [[1] * 100]}), 413, "too_large"),
            (b'{"type": %d' % number, 422, "invalid_request"),
        ]
    )
    return Case("/v1/infer", body, status, lambda answer: answer["code"] == code)


def batch(rng: random.Random, number: int) -> Case:
    made = [convolution(rng, 7 + number) for _ in range(rng.choice([2, 5, 20]))]
    expected = [shape(7 + number) for _, shape in made]

    def is_right(answer: Any) -> bool:
        return [result["outputs"][0]["shape"] for result in answer["results"]] == expected

    return Case("/v1/infer/batch", encode({"layers": [layer for layer, _ in made]}), 200, is_right)


def json_model(rng: random.Random, number: int) -> Case:
    name, size = f"samples{number}", rng.randint(1000, 99_999)
    pools = rng.randint(1, 5)
    halving = {"type": "Convolution", "params": {"kernel": 2, "strides": 2, "output": 4}}
    kinds: list[dict[str, Any]] = [*[halving] * pools, *[{"type": "ReLU"}] * 20]
    layers = [kind | {"name": f"t{index + 1}", "inputs": [f"t{index}"]} for index, kind in enumerate(kinds)]

    def is_right(answer: Any) -> bool:
        (output,) = answer["outputs"].values()
        return [at(dim, {name: size}) for dim in output["shape"]] == [1, 4, size >> pools, 64 >> pools]

    graph = {"inputs": {"t0": [1, 3, name, 64]}, "layers": layers}
    return Case("/v1/models/infer?tensors=", encode(graph), 200, is_right)


def uploaded_model(rng: random.Random, number: int) -> Case:
    quarter = rng.randint(1, 999)
    path = "/v1/models/infer?inputs=" + quote(f"[{number + 1},3,{4 * quarter},64]")
    body = b'--b\r\nContent-Disposition: form-data; name="model"; filename="m.xml"\r\n\r\n%b\r\n--b--\r\n' % IR
    expected = [number + 1, 8, quarter, 16]
    form = "multipart/form-data; boundary=b"
    return Case(path, body, 200, lambda answer: answer["tensors"]["pool:0"]["shape"] == expected, form)


def broken_model(rng: random.Random, number: int) -> Case:
    body = IR[: rng.randint(400, len(IR) - 20)]
    return Case("/v1/models/infer", body, 422, lambda answer: answer["code"] == "unreadable_model", "text/xml")


MIX: dict[Callable[[random.Random, int], Case], int] = {
    concrete_layer: 40,
    symbolic_layer: 30,
    invalid_layer: 18,
    batch: 4,
    json_model: 4,
    uploaded_model: 3,
    broken_model: 1,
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
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        try:
            for number in self.numbers:
                rng = random.Random(number)
                (make,) = rng.choices(list(MIX), list(MIX.values()))
                case = make(rng, number)
                if number >= self.requests // 3 and not self.killed:
                    self.kill_worker()
                if number % max(self.requests // 100, 1) == 0:
                    self.sample_memory()
                began = time.perf_counter()
                status, answer = await asyncio.wait_for(exchange(reader, writer, case), ANSWER_SECONDS)
                self.seconds[make.__name__].append(time.perf_counter() - began)
                self.judge(number, case, status, answer)
        except (OSError, EOFError, TimeoutError) as error:
            self.faults.append(f"a connection was dropped: {error!r}")
        finally:
            writer.close()

    def judge(self, number: int, case: Case, status: int, answer: Any) -> None:
        self.statuses[f"{status} {answer.get('code', '')}".strip()] += 1
        if status == 503 and answer["code"] in ("busy", "worker_lost"):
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
    return int(headers.split()[1]), json.loads(await reader.readexactly(length))


@contextmanager
def running_server(folder: Path) -> Iterator[tuple[psutil.Process, int]]:
    """A server with the default settings, so with its log and metrics on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = {name: value for name, value in os.environ.items() if not name.startswith("SHAPEINFER_")}
    command = [sys.executable, "-m", "shapeinfer", "serve", "--port", str(port)]
    process = subprocess.Popen(command, env=env | {"TMPDIR": str(folder)}, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                break
            time.sleep(0.1)
        else:
            sys.exit("the server did not start")
        yield psutil.Process(process.pid), port
    finally:
        process.terminate()
        process.wait()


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
    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder)) as (server, port):
        soak = Soak(server, port, arguments.requests)
        began = time.perf_counter()
        asyncio.run(run_clients(soak, arguments.connections, arguments.minutes))
        report(soak, time.perf_counter() - began)
        faults = soak.final_faults(Path(folder)) + soak.faults
    print(*faults[:20], f"FAILED: {len(faults)} faults" if faults else "passed", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
