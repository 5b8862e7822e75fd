"""POST /v1/infer under wrk, on loopback, with one worker; and /healthz beside costly requests."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.server import HOST, SHAPEINFER, running
from benchmarks.speed.measuring import Row, duration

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
# A Sum of 30 names that never repeat: 300 bytes, and a fifth of a second of algebra.
_COSTLY_SCRIPT = """
local n = 0
request = function()
  n = n + 1
  local inputs = {}
  for i = 1, 30 do inputs[i] = string.format('["n%d_%d"]', n, i) end
  local body = '{"type": "Sum", "domain": "onnx", "inputs": [' .. table.concat(inputs, ",") .. ']}'
  return wrk.format("POST", "/v1/infer", {["Content-Type"] = "application/json"}, body)
end
"""
_LONGEST_WAIT = 0.2  # in seconds
_LEAST_SHARE = 0.7  # of the echo's requests a second
_PEER = ["uvicorn", "benchmarks.speed.echo:app", "--no-access-log"]


def _wrk(script: str, port: int) -> list[str]:
    return ["wrk", "-t1", "-c32", f"-d{_SECONDS}s", "-s", script, f"http://{HOST}:{port}"]


def _rate(script: str, port: int) -> float:
    report = subprocess.check_output(_wrk(script, port), text=True)
    rate = re.search(r"Requests/sec:\s*([0-9.]+)", report)
    if rate is None or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    return float(rate[1])


def requests(repeats: int) -> list[Row]:
    if shutil.which("wrk") is None:
        print("wrk is not installed, so the service isn't measured.", file=sys.stderr)
        return []
    with tempfile.TemporaryDirectory() as folder, running(SHAPEINFER) as ours, running(_PEER) as peer:
        script = Path(folder, "infer.lua")
        script.write_text(_SCRIPT)
        rates = [(_rate(str(script), ours.port), _rate(str(script), peer.port)) for _ in range(min(repeats, 3))]
    best = [max(column) for column in zip(*rates, strict=True)]
    work = f"**POST /v1/infer: {best[0]:,.0f} requests a second**"
    return [Row(work, 1 / best[0], f"FastAPI echo, {best[1]:,.0f} a second", 1 / best[1], 1 / _LEAST_SHARE)]


def _ask_health(port: int) -> float:
    """Seconds for an answer on a new connection, as a probe makes."""
    start = time.perf_counter()
    with closing(HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request("GET", "/healthz")
        if connection.getresponse().status != 200:
            raise RuntimeError("/healthz failed")
    return time.perf_counter() - start


def _longest_wait(script: str, port: int) -> float:
    waits = []
    with subprocess.Popen(_wrk(script, port), stdout=subprocess.DEVNULL) as load:
        while load.poll() is None:
            waits.append(_ask_health(port))
            time.sleep(0.01)
    return max(waits)


def health_under_strain(repeats: int) -> list[Row]:
    """Without a queue nearly all the requests are refused as busy, and so come again at once."""
    if shutil.which("wrk") is None:
        print("wrk is not installed, so the service isn't measured under strain.", file=sys.stderr)
        return []
    small_pool = [*SHAPEINFER, "--pool-workers", "1", "--max-queue", "0"]
    with tempfile.TemporaryDirectory() as folder, running(small_pool) as ours, running(_PEER) as peer:
        script = Path(folder, "costly.lua")
        script.write_text(_COSTLY_SCRIPT)
        waits = [
            (_longest_wait(str(script), ours.port), _longest_wait(str(script), peer.port))
            for _ in range(min(repeats, 3))
        ]
    wait, peer_wait = (min(column) for column in zip(*waits, strict=True))
    work = f"Longest wait for /healthz beside 32 clients of costly layers, at most {duration(_LONGEST_WAIT)}"
    return [Row(work, wait, "FastAPI echo of the same requests", peer_wait, _LONGEST_WAIT / peer_wait)]
