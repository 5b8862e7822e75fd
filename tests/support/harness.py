"""What tests share to use the product from outside: its command, its server, and fresh environments."""

import gc
import http.client
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import pytest

import shapeinfer
from shapeinfer.cli.app import app

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(sys.executable).with_name("shapeinfer")
PLUGINS = sorted(path.parent for path in ROOT.glob("plugins/*/pyproject.toml"))
# Published models, and other cases that are too large for the repository or aren't ours to copy.
SHARED = ROOT.parent / "shared"
HAS_ONNXRUNTIME = sys.version_info < (3, 15)  # as in pyproject.toml


def needs_shared(what):
    """A mark that skips a test in a plain clone, and says what it lacks."""
    return pytest.mark.skipif(not SHARED.is_dir(), reason=f"needs ../shared/cases/{what}")


def shared_cases(pattern, max_bytes=sys.maxsize):
    """The files that match in ../shared/cases, as a test's parameters. A plain clone gets one that is skipped."""
    if not SHARED.is_dir():
        return [pytest.param(None, id=pattern, marks=needs_shared(pattern))]
    paths = [path for path in sorted((SHARED / "cases").glob(pattern)) if path.stat().st_size <= max_bytes]
    assert paths, f"../shared/cases has no {pattern}"
    return [pytest.param(path, id=f"{path.parent.name}/{path.name.partition('.')[0]}") for path in paths]


def every_rule(domain=None):
    """The installed rules, older versions of a type included."""
    registry = shapeinfer.default_registry()
    return [rule for newest in registry.rules(domain) for rule in registry.versions(newest.name, newest.domain)]


def program(*names):
    """The path of the first of these programs that is installed. Without one the test is skipped, but fails in CI."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return path


def environment(**variables):
    """This process's variables, without those that would change the product's answers."""
    unwanted = ("SHAPEINFER_", "PYTHONPATH", "PYTHONDEVMODE", "PYTEST_", "VIRTUAL_ENV", "NO_COLOR")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return kept | {name: str(value) for name, value in variables.items()}


def run(*command, cwd=None, check=True, **variables):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=900
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*arguments):
    """Run the `shapeinfer` command in this process, which is far quicker than `run`."""
    out, err, limits = io.StringIO(), io.StringIO(), shapeinfer.get_limits()
    try:
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
            app(list(map(str, arguments)), prog_name="shapeinfer")
    finally:
        shapeinfer.set_limits(limits)
        gc.unfreeze()  # a command counts on its process ending with it
    return Outcome(ending.value.code or 0, out.getvalue(), err.getvalue())


class Server(NamedTuple):
    port: int

    def ask(self, path, body=None):
        """The status and the JSON answer, of a POST where there is a body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            content = None if body is None else json.dumps(body)
            connection.request("GET" if body is None else "POST", path, content, {"content-type": "application/json"})
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()


@contextmanager
def serving(*command, cwd=None, **variables):
    """Run `shapeinfer serve`, or the command given, on a free loopback port."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    env = environment(**variables, SHAPEINFER_HOST="127.0.0.1", SHAPEINFER_PORT=port)
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command or (COMMAND, "serve"), cwd=cwd, env=env, stdout=log, stderr=log)
        try:
            _await_port(port, process, log)
            yield Server(port)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def _await_port(port, process, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return
        time.sleep(0.05)
    log.seek(0)
    pytest.fail(f"the server did not start:\n{log.read()}")


class FreshEnvironment:
    """A virtual environment with nothing in it. Its commands run outside the checkout."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv" / "bin"
        self.python, self.command = self.bin / "python", self.bin / "shapeinfer"
        run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")

    def run(self, *command, **options):
        return run(*command, cwd=self.folder, **options)

    def pip_install(self, *arguments):
        self.run(sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", *arguments)

    def uv_install(self, *arguments):
        """Much quicker than pip. It takes the dependencies that a package declares, at the pinned versions."""
        uv = (sys.executable, "-m", "uv", "pip", "install", "--python", self.python, "--no-sources")
        self.run(*uv, "--constraints", ROOT / "requirements" / "dev.txt", *arguments)


def copy_of_project(destination):
    """The work tree as a clone would have it, uncommitted changes included."""
    litter = shutil.ignore_patterns(
        ".git", ".*venv*", "venv", ".*_cache", ".hypothesis", "__pycache__", "build", "dist"
    )
    return shutil.copytree(ROOT, destination, ignore=litter)
