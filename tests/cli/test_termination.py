"""A command that is told to end while it writes."""

import signal
import sys

import pytest

from harness import ROOT, run

EXAMPLES = ROOT / "examples"
# The command, which sends itself a signal just before it renames a finished file, or opens a plugin's test.
SIGNALLED = """
import signal, sys
from shapeinfer.cli import main

def on_event(event, arguments):
    path = str(arguments[0]) if event in ("os.rename", "open") else ""
    if (event == "os.rename" and path.endswith(".partial")) or path.endswith("test_acme.py"):
        signal.raise_signal(signal.{name})

signal.signal(signal.{name}, signal.{handler})
sys.addaudithook(on_event)
main()
"""
WRITERS = {
    "model": ["model", EXAMPLES / "tiny-legacy.xml", "--output", "old"],
    "reshape": ["reshape", EXAMPLES / "unet.onnx", "--size", "H=32,W=32", "--output", "old"],
    "plugins new": ["plugins", "new", "acme"],
}


def signalled(folder, arguments, name, handler="SIG_DFL"):
    (folder / "old").write_text("kept")
    code = SIGNALLED.format(name=name, handler=handler)
    return run(sys.executable, "-c", code, *arguments, cwd=folder, check=False)


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize(
    ("name", "handler", "status"),
    [
        ("SIGTERM", "SIG_DFL", -signal.SIGTERM),
        ("SIGHUP", "SIG_DFL", -signal.SIGHUP),
        ("SIGINT", "default_int_handler", 130),
    ],
)
def test_nothing_is_left_half_written(tmp_path, command, name, handler, status):
    done = signalled(tmp_path, WRITERS[command], name, handler)
    assert (done.returncode, done.stderr.strip()) == (status, "")
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert (tmp_path / "old").read_text() == "kept"


def test_a_signal_that_is_ignored_stays_so(tmp_path):
    """As under nohup."""
    assert signalled(tmp_path, WRITERS["model"], "SIGHUP", "SIG_IGN").returncode == 0
    assert "<net" in (tmp_path / "old").read_text()
