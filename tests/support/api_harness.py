"""A real server on a loopback port, and the means to watch it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

PLUGIN_FOLDER = Path(__file__).parents[1] / "api"


def until(condition, seconds=120):
    """The condition's first true value. The time is no measurement: it only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.02)
    return value


def refusal(response, status, code):
    """The problem's fields, once it is seen to be a well-formed one of this status and code."""
    problem = response.json()
    assert (response.status_code, problem.get("code")) == (status, code), problem
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status and problem["title"] and problem["detail"] and problem["type"]
    return problem


def graph_of(type, params=None, shape=(1, 3), domain="ie"):
    layer = {"name": "only", "type": type, "params": params or {}, "inputs": ["x"], "domain": domain}
    return {"inputs": {"x": list(shape)}, "layers": [layer]}


class LiveServer:
    """`serve()` in a process of its own, with the faulty plugin installed and a temporary folder to itself."""

    def __init__(self, folder, *, prelude="", launcher=(), **settings):
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        distribution = folder / "faulty-1.0.dist-info"
        distribution.mkdir()
        (distribution / "METADATA").write_text("Metadata-Version: 2.1\nName: faulty\nVersion: 1.0\n")
        (distribution / "entry_points.txt").write_text("[shapeinfer]\nfaulty = faulty_plugin\n")
        env = {name: value for name, value in os.environ.items() if not name.startswith("SHAPEINFER_")}
        env |= {"TMPDIR": str(self.temporary), "PYTHONPATH": os.pathsep.join([str(folder), str(PLUGIN_FOLDER)])}
        settings = {"port": 0, "plugins": "faulty"} | settings
        code = f"{prelude}\nfrom shapeinfer_api import Settings, serve\nserve(Settings(**{settings!r}))"
        self._log = folder / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen([*launcher, sys.executable, "-c", code], env=env, stdout=log, stderr=log)
        self._workers = settings.get("workers", 1)

    def __enter__(self):
        try:
            self.port = until(self._port)
        except BaseException:
            self.__exit__()
            raise
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        return self

    def _port(self):
        text = self.log_text()
        assert self.process.poll() is None, text
        found = re.search(r"running on http://127\.0\.0\.1:(\d+)", text)
        return found and text.count("startup complete") >= self._workers and int(found[1])

    def __exit__(self, *error):
        if hasattr(self, "http"):
            self.http.close()
        family = [psutil.Process(self.process.pid), *self.children()] if self.process.poll() is None else []
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill_child(self, pid):
        (child,) = [child for child in self.children() if child.pid == pid]
        child.kill()
        return child

    def log_text(self):
        return self._log.read_text()

    def log(self):
        return [json.loads(line) for line in self.log_text().split("\n")[:-1]]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Gate:
    """Holds requests inside pool workers until the test lets them go on."""

    def __init__(self, folder):
        self._folder = folder
        folder.mkdir()
        self.graph = graph_of("Gate", {"folder": str(folder)}, domain="faulty")

    def waiting(self, count=1):
        """The process ids of the workers at the gate, once there are this many."""
        until(lambda: len(list(self._folder.glob("*.pid"))) >= count)
        return [int(file.stem) for file in self._folder.glob("*.pid")]

    def open(self):
        (self._folder / "open").touch()
