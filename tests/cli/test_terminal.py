"""The real process, on terminals and pipes that behave badly."""

import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

import shapeinfer
from harness import COMMAND, ROOT, cli, environment, run

UNET = ROOT / "examples" / "unet.json"
HOSTILE = "[red]a[/b]\x1b]0;title\x07\x1b[2J\x9b1m\u202e\r\nerror: forged\x7f"


def start(*arguments, variables=None, **streams):
    return subprocess.Popen([COMMAND, *map(str, arguments)], env=environment(**variables or {}), **streams)


def read_terminal(screen, until=None):
    shown = b""
    with suppress(OSError):  # how a terminal says that its program has ended
        while not (until and until in shown) and (chunk := os.read(screen, 65536)):
            shown += chunk
    return shown.decode()


def on_terminal(*arguments, **variables):
    screen, device = pty.openpty()
    with start(*arguments, variables={"TERM": "xterm"} | variables, stdout=device, stderr=device):
        os.close(device)
        shown = read_terminal(screen)
    os.close(screen)
    return shown


def test_version():
    expected = f"shapeinfer {shapeinfer.__version__}\n"
    assert run(COMMAND, "--version").stdout == run(sys.executable, "-m", "shapeinfer", "--version").stdout == expected


@pytest.mark.parametrize("command", ["", "layer", "model", "sizes", "explain", "layout", "types", "plugins new"])
def test_help(command):
    done = cli(*command.split(), "--help")
    assert (done.status, done.out.startswith(f"Usage: shapeinfer {command}")) == (0, True)


def test_names_stay_text(graph_file, tmp_path):
    path = graph_file(
        {HOSTILE: [1, 3, "H", 8]},
        (f"{HOSTILE}1", "Pooling", [HOSTILE], {"kernel": 3, "strides": 2, HOSTILE: 1}),
        (f"{HOSTILE}2", "Concat", [HOSTILE, f"{HOSTILE}1"]),
        (f"{HOSTILE}3", HOSTILE, [HOSTILE]),
    )
    calls = [
        ("model", path),
        ("model", path, "-i", "1,3,2,2"),
        ("model", path, "--json"),
        ("model", path, "-t", f"*{HOSTILE}9"),
        ("model", tmp_path / HOSTILE),
        ("sizes", path),
        ("sizes", path, "-i", "1,3,H,W"),
        ("explain", path, f"{HOSTILE}1"),
        ("explain", path, f"{HOSTILE}2"),
        ("layer", HOSTILE),
        ("layer", "ReLU", "1", "-p", f"{HOSTILE}=1"),
        ("types", HOSTILE),
    ]
    for call in calls:
        done = cli(*call)
        lines = (done.out + done.err).split("\n")
        assert all(line.isprintable() and not line.lstrip().startswith("error: forged") for line in lines), call
        assert "[red]a[" in done.out + done.err or call[0] == "types", call


def test_a_terminal_gets_only_our_own_colours(graph_file):
    path = graph_file({"x": [2]}, (HOSTILE, "Mystery", ["x"]))
    shown = on_terminal("model", path)
    assert "\x1b[1mproblems" in shown
    assert r"[red]a[/b]\x1b]0;title\x07\x1b[2J" in shown
    assert "\x1b]" not in shown and "\x1b[2J" not in shown
    assert "\x1b" not in on_terminal("layer", "ReLU", "2", "-p", "odd=1", NO_COLOR=1)


def test_a_terminal_without_utf8(graph_file):
    path = graph_file({"x": [2]}, ("größe\u5c42", "ReLU", ["x"]))
    assert r"gr\xf6\xdfe\u5c42" in run(COMMAND, "model", path, PYTHONIOENCODING="ascii").stdout


def test_an_argument_that_is_no_utf8():
    done = subprocess.run([COMMAND, b"model", b"caf\xe9.xml"], capture_output=True)
    assert (done.returncode, done.stderr[:17]) == (2, b"error: can't read")


def test_a_model_from_standard_input():
    done = subprocess.run([COMMAND, "sizes", "-"], input=UNET.read_bytes(), capture_output=True)
    assert b"a multiple of 16" in done.stdout


@pytest.mark.parametrize(("size", "status"), [(96, 0), (100, 1)])
def test_a_closed_pipe_changes_nothing_else(size, status):
    reader, writer = os.pipe()
    os.close(reader)
    process = start("model", UNET, "-i", f"1,3,{size},32", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", status)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_a_failure():
    with open("/dev/full", "wb") as full:
        process = start("model", UNET, stdout=full, stderr=subprocess.PIPE)
    complaint = b"error: can't write the output: No space left on device\n"
    assert (process.communicate()[1], process.returncode) == (complaint, 2)


def test_long_work_shows_progress_and_ctrl_c_ends_it_quietly(tmp_path):
    os.mkfifo(tmp_path / "slow")
    writer = os.open(tmp_path / "slow", os.O_RDWR)  # it never writes, so the command waits
    screen, device = pty.openpty()
    # A test run in the background inherits an ignored SIGINT, which a terminal's program doesn't.
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    options = {"variables": {"TERM": "xterm"}, "cwd": tmp_path, "preexec_fn": heed}
    with start("model", "slow", stdout=subprocess.PIPE, stderr=device, **options) as process:
        os.close(device)
        assert "reading slow" in read_terminal(screen, until=b"reading slow")
        # Python misses a signal that comes just before a read blocks, so press again, as a person would.
        for _ in range(6):
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
                break
        else:
            process.kill()
        rest = read_terminal(screen)
        assert (process.stdout.read(), process.wait()) == (b"", 130)
    assert "Traceback" not in rest
    assert "\x1b[?25h" in rest  # the cursor is back
    os.close(screen)
    os.close(writer)


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run(COMMAND, "serve", "--port", taken.getsockname()[1], check=False)
    assert done.returncode != 0
    assert "in use" in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr


def test_a_fault_of_ours_is_one_line():
    code = "import shapeinfer.cli; shapeinfer.infer = None; shapeinfer.cli.main()"
    done = run(sys.executable, "-c", code, "layer", "ReLU", "1", check=False)
    assert (done.returncode, done.stderr.count("\n"), "PYTHONDEVMODE" in done.stderr) == (2, 1, True)
    assert "Traceback" in run(sys.executable, "-c", code, "layer", "ReLU", "1", check=False, PYTHONDEVMODE=1).stderr
