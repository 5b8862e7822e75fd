"""A server in a process of its own, on a free port of the loopback address."""

from __future__ import annotations

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

HOST = "127.0.0.1"
SHAPEINFER = ("shapeinfer", "serve")
_START_SECONDS = 60


class Server(NamedTuple):
    pid: int
    port: int


@contextmanager
def running(module: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Run `python -m` with this module and its arguments for the length of the block."""
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *module, "--host", HOST, "--port", str(port)]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            if not _starts_listening(process, port):
                sys.exit(f"the server did not start: {' '.join(command)}")
            yield Server(process.pid, port)
        finally:
            process.terminate()


def _starts_listening(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((HOST, port), 1):
            return True
        time.sleep(0.1)
    return False
