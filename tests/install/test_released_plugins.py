"""The three plugins of version 0.1.0, taken from git unchanged, work on today's core."""

import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from harness import ROOT, SHARED, FreshEnvironment, needs_shared, program, run, serving
from plugin_samples import assert_answers

RELEASE = "cb58e858ac35dbe635f0180f7aba9dd9a7ee1685"
PLUGINS = ("plugins/onnx", "plugins/openvino", "plugins/xla")
SCRIPT = Path(__file__).with_name("with_released_plugins.py")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    git = (program("git"), "-C", ROOT)
    if run(*git, "cat-file", "-e", RELEASE, check=False).returncode:
        pytest.skip(f"git lacks the released plugins, of commit {RELEASE[:7]}")
    folder = tmp_path_factory.mktemp("released")
    run(*git, "archive", "--output", folder / "plugins.zip", RELEASE, *PLUGINS)
    with zipfile.ZipFile(folder / "plugins.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def python_path(folder):
    paths = [*(folder / plugin for plugin in PLUGINS), ROOT, ROOT / "api"]
    return os.pathsep.join(map(str, paths))


@pytest.fixture(scope="module")
def server(folder, python_path):
    with serving(sys.executable, SCRIPT, folder, "serve", PYTHONPATH=python_path) as server:
        yield server


@pytest.mark.install
def test_they_install_beside_todays_core(folder, tmp_path):
    fresh = FreshEnvironment(tmp_path)
    fresh.uv_install(ROOT, *(folder / plugin for plugin in PLUGINS))
    for plugin in json.loads(fresh.run(fresh.command, "plugins", "--json").stdout)["plugins"][1:]:
        assert (plugin["version"], plugin["status"]) == ("0.1.0", "loaded")
    for plugin in PLUGINS:
        assert_answers(fresh, Path(plugin).name)


def test_each_example_agrees_with_its_formulas(folder, python_path):
    run(sys.executable, SCRIPT, folder, "examples", PYTHONPATH=python_path)


def test_our_own_plugins_are_not_taken_for_the_released_ones(folder):
    done = run(sys.executable, SCRIPT, folder, "examples", check=False)
    assert "in assert_released" in done.stderr


@pytest.mark.parametrize(
    ("file", "inputs", "tensor", "shape"),
    [
        ("unet.onnx", "N,3,H,W", "y", ["N", 2, "H", "W"]),
        ("unet.onnx", "1,3,96,128", "y", [1, 2, 96, 128]),
        ("unet.json", "1,3,256,320", "bottom:0", [1, 256, 16, 20]),
        ("tiny-legacy.xml", "2,3,128,96", "scores:0", [2, 8, 32, 24]),
    ],
)
def test_the_manuals_models(python_path, file, inputs, tensor, shape):
    command = (sys.executable, "-m", "shapeinfer", "model", ROOT / "examples" / file, "--input", inputs, "--json")
    answer = json.loads(run(*command, "--strict", PYTHONPATH=python_path).stdout)
    assert answer["tensors"][tensor]["shape"] == shape


def test_the_manuals_unet_needs_multiples_of_16(python_path):
    command = (sys.executable, "-m", "shapeinfer", "sizes", ROOT / "examples" / "unet.onnx", "--json")
    answer = json.loads(run(*command, PYTHONPATH=python_path).stdout)
    height = answer["sizes"]["H"]
    assert (answer["complete"], height["min"], height["period"], height["residues"]) == (True, 16, 16, [0])


@pytest.mark.parametrize(
    "cases",
    [pytest.param(name, marks=needs_shared(name)) for name in ("layers/xla.jsonl", "ir-modern", "onnx-edges", "onnx")],
)
def test_the_engines_recorded_answers(server, cases):
    run(sys.executable, SHARED / "check.py", "--port", server.port, SHARED / "cases" / cases)
