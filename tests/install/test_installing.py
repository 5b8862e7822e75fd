"""Each way to install, tried in a fresh environment outside the checkout."""

import json
import re
import shutil
import sys
import zipfile

import pytest

from harness import PLUGINS, ROOT, FreshEnvironment, copy_of_project, program, run, serving
from plugin_samples import assert_answers

pytestmark = pytest.mark.install

POOLING = {"type": "Pooling", "params": {"kernel": 2, "strides": 2}, "inputs": [[1, 3, 8, 6]]}
EVERY_PLUGIN = dict.fromkeys(["builtin", *(plugin.name for plugin in PLUGINS)], "loaded")


@pytest.fixture
def project(tmp_path):
    return copy_of_project(tmp_path / "project")


@pytest.fixture
def fresh(tmp_path):
    return FreshEnvironment(tmp_path)


def statuses(answer):
    return {plugin["name"]: plugin["status"] for plugin in answer["plugins"]}


def assert_serves(server):
    status, answer = server.ask("/v1/infer", POOLING)
    assert (status, answer["outputs"][0]["shape"]) == (200, [1, 3, 4, 3])
    graph = {"inputs": {"x": [1, 3, 8, 6]}, "layers": [POOLING | {"name": "pool", "inputs": ["x"]}]}
    status, answer = server.ask("/v1/models/infer", graph)
    assert (status, answer["tensors"]["pool:0"]["shape"]) == (200, [1, 3, 4, 3])


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The wheel of each package, by its module's name. Each is built from its source distribution."""
    folder = tmp_path_factory.mktemp("wheels")
    project = copy_of_project(folder / "project")
    run(sys.executable, "-m", "uv", "build", "--all-packages", "--out-dir", folder, cwd=project)
    shutil.rmtree(project)
    return {wheel.name.partition("-")[0]: wheel for wheel in folder.glob("*.whl")}


def packed(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def files_of(package):
    paths = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(package.parent).as_posix() for path in paths}


def test_a_wheel_has_all_that_it_needs_and_nothing_else(wheels, fresh):
    assert packed(wheels["shapeinfer"]) == files_of(ROOT / "shapeinfer") | files_of(ROOT / "api" / "shapeinfer_api")
    fresh.uv_install(wheels["shapeinfer"])

    assert fresh.run(fresh.python, "-m", "shapeinfer", "layer", "ReLU", "N,3").stdout == "[N, 3]\n"
    for name in ("api", "plugins", "numpy"):
        assert "ModuleNotFoundError" in fresh.run(fresh.python, "-c", f"import {name}", check=False).stderr
    missing = fresh.run(fresh.command, "layer", "Relu", "1,2", "--domain", "onnx", check=False)
    assert "shapeinfer-onnx" in missing.stderr
    with serving(fresh.command, "serve", cwd=fresh.folder) as server:
        assert_serves(server)
        assert server.ask("/openapi.json")[0] == 200


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda plugin: plugin.name)
def test_a_plugins_wheel_answers_with_only_the_dependencies_that_it_declares(plugin, wheels, fresh):
    module = f"shapeinfer_{plugin.name}"
    assert packed(wheels[module]) == files_of(plugin / module)
    fresh.uv_install(wheels["shapeinfer"], wheels[module])
    assert_answers(fresh, plugin.name)


def test_pip_installs_the_project_and_its_plugins_from_a_git_url(project, fresh):
    git = (program("git"), "-C", project, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Snapshot"]):
        run(*git, *command)
    fresh.uv_install("--requirements", ROOT / "requirements" / "runtime.txt")  # spares pip the slow part
    url = f"git+{project.as_uri()}"
    fresh.pip_install(url, *(f"{url}#subdirectory=plugins/{plugin.name}" for plugin in PLUGINS))
    shutil.rmtree(project)

    assert statuses(json.loads(fresh.run(fresh.command, "plugins", "--json").stdout)) == EVERY_PLUGIN
    for plugin in PLUGINS:
        assert_answers(fresh, plugin.name)


def test_all_packages_can_be_installed_beside_tensorflow_2_19(project):
    """The versions are only resolved. That release holds protobuf, NumPy and TensorBoard back."""
    (project / "beside.txt").write_text("tensorflow==2.19.*")
    declarations = ["pyproject.toml", *project.glob("plugins/*/pyproject.toml"), "beside.txt"]
    pins = run(sys.executable, "-m", "uv", "pip", "compile", "--python-version", "3.11", *declarations, cwd=project)
    assert re.search(r"^onnx==.*^tensorflow==2\.19\.", pins.stdout, re.MULTILINE | re.DOTALL)


def instructions(keyword):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(rf"^{keyword} +(.*)", text, re.MULTILINE)


def build_context(project):
    """Leave what .dockerignore lets through: it shuts out everything, then names what to keep."""
    patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if line[:1] not in ("", "#")]
    assert patterns[0] == "*"
    kept = {pattern[1:].split("/")[0] for pattern in patterns if pattern.startswith("!")}
    for path in list(project.iterdir()):
        if path.name not in kept:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return project


def test_the_commands_of_the_dockerfile_install_by_path_and_start_the_service(project, tmp_path):
    """No Docker engine is needed, so the image itself isn't built."""
    context, venv = build_context(project), tmp_path / "venv"
    for command in instructions("RUN"):
        command = command.replace("/opt/venv", str(venv)).replace("python -m venv", f'"{sys.executable}" -m venv')
        run("sh", "-c", command, cwd=context)
    shutil.rmtree(context)

    (entry_point,), (arguments,), (health,) = map(instructions, ("ENTRYPOINT", "CMD", "HEALTHCHECK"))
    start, probe = json.loads(entry_point) + json.loads(arguments), json.loads(health.partition("CMD")[2])
    with serving(*start, cwd=tmp_path, PATH=venv / "bin") as server:
        assert_serves(server)
        assert statuses(server.ask("/v1/plugins")[1]) == EVERY_PLUGIN
        assert run(*probe, check=False, PATH=venv / "bin", SHAPEINFER_PORT=server.port).returncode == 0
    assert run(*probe, check=False, PATH=venv / "bin", SHAPEINFER_PORT=server.port).returncode == 1
    assert int(instructions("USER")[-1].partition(":")[0]) != 0
