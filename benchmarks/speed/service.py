"""POST /v1/infer under wrk, on loopback, with one worker."""

from __future__ import annotations

import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.speed.measuring import Row

_SECONDS = 3
# No two requests have the same sizes.
_SCRIPT = """
local n = 0
request = function()
  n = n + 1
  local body = string.format(
    '{"type": "Convolution", "params": {"kernel": [7, 7], "strides": [2, 2], "output": 64}, ' ..
    '"inputs": [[%d, 3, %d, %d]]}', 1 + n % 64, 32 + math.floor(n / 64), 32 + os.time() % 1000)
  return wrk.format("POST", "/v1/infer", {["Content-Type"] = "application/json"}, body)
end
"""
_OURS = ["shapeinfer", "serve"]
_PEER = ["uvicorn", "benchmarks.speed.echo:app", "--no-access-log"]


@contextmanager
def _server(module: list[str]) -> Iterator[int]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *module, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(300):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                    break
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


def _rate(script: str, port: int) -> float:
    report = subprocess.check_output(
        ["wrk", "-t1", "-c32", f"-d{_SECONDS}s", "-s", script, f"http://127.0.0.1:{port}"], text=True
    )
    rate = re.search(r"Requests/sec:\s*([0-9.]+)", report)
    if rate is None or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    return float(rate[1])


def requests(repeats: int) -> list[Row]:
    if shutil.which("wrk") is None:
        print("wrk is not installed, so the service isn't measured.", file=sys.stderr)
        return []
    with tempfile.TemporaryDirectory() as folder, _server(_OURS) as ours, _server(_PEER) as peer:
        script = Path(folder, "infer.lua")
        script.write_text(_SCRIPT)
        rates = [(_rate(str(script), ours), _rate(str(script), peer)) for _ in range(min(repeats, 3))]
    best = [max(column) for column in zip(*rates, strict=True)]
    work = f"**POST /v1/infer: {best[0]:,.0f} requests a second**"
    return [Row(work, 1 / best[0], f"FastAPI echo, {best[1]:,.0f} a second", 1 / best[1], 1 / 0.7)]
