"""`shapeinfer plugins new`."""

import json
import os
import sys
import tomllib

import pytest

from harness import COMMAND, ROOT, FreshEnvironment, cli, run, serving


@pytest.mark.install
def test_a_new_plugin_installs_passes_its_tests_and_answers_over_http(tmp_path):
    fresh = FreshEnvironment(tmp_path)
    fresh.uv_install(ROOT, "pytest")
    told = fresh.run(fresh.command, "plugins", "new", "com.My-Ops").stdout
    assert "pip install --no-deps -e ./shapeinfer-com-my-ops" in told
    fresh.pip_install("./shapeinfer-com-my-ops")

    assert "3 passed" in fresh.run(fresh.python, "-m", "pytest", "shapeinfer-com-my-ops").stdout
    request = {"type": "PixelShuffle", "domain": "com.my_ops", "params": {"factor": 3}, "inputs": [["N", "C", 4, "W"]]}
    with serving(fresh.command, "serve", cwd=tmp_path) as server:
        status, answer = server.ask("/v1/infer", request)
        assert (status, answer["outputs"][0]["shape"]) == (200, ["N", "C//9", 12, "3*W"])
        assert [condition["expr"] for condition in answer["conditions"]] == ["C % 9 == 0"]

        layer = request | {"name": "up", "inputs": ["x"]}
        answer = server.ask("/v1/models/infer", {"inputs": {"x": [1, 18, 4, 5]}, "layers": [layer]})[1]
        assert answer["tensors"]["up:0"]["shape"] == [1, 2, 12, 15]

        described = server.ask("/v1/types/com.my_ops/PixelShuffle")[1]
        assert described["plugin"] == "com.my_ops"
        assert server.ask("/v1/infer", described["example"])[0] == 200
        listed = server.ask("/v1/plugins")[1]["plugins"][-1]
        assert (listed["name"], listed["version"], listed["status"]) == ("com.my_ops", "0.1.0", "loaded")


@pytest.mark.parametrize(
    ("name", "domain", "module", "project"),
    [
        ("My-Ops", "my_ops", "shapeinfer_my_ops", "shapeinfer-my-ops"),
        ("com.acme", "com.acme", "shapeinfer_com_acme", "shapeinfer-com-acme"),
    ],
)
def test_a_new_plugin_works_under_its_names(name, domain, module, project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert f"--domain {domain}" in cli("plugins", "new", name).out
    declared = tomllib.loads((tmp_path / project / "pyproject.toml").read_text())["project"]
    assert (declared["name"], declared["entry-points"]) == (project, {"shapeinfer": {domain: module}})

    # What installing it would leave behind.
    metadata = tmp_path / project / f"{module}-0.1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project}\nVersion: 0.1.0\n")
    (metadata / "entry_points.txt").write_text(f"[shapeinfer]\n{domain} = {module}\n")
    installed = {"PYTHONPATH": os.pathsep.join([str(tmp_path / project), str(ROOT)]), "SHAPEINFER_PLUGINS": domain}

    assert "3 passed" in run(sys.executable, "-m", "pytest", project, **installed).stdout
    request = ("layer", "PixelShuffle", "N,12,H,5", "-p", "factor=2", "--domain", domain, "--json")
    answer = json.loads(run(COMMAND, *request, **installed).stdout)
    assert answer["outputs"][0]["shape"] == ["N", 3, "2*H", 10]


def test_a_new_plugin_is_tidy(tmp_path):
    run(COMMAND, "plugins", "new", "shapeinfer-acme", "--directory", tmp_path)  # an empty folder will do
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert written == {
        "README.md",
        "pyproject.toml",
        "shapeinfer_acme/__init__.py",
        "shapeinfer_acme/rules.py",
        "tests/test_acme.py",
    }
    run(sys.executable, "-m", "ruff", "check", "--select", "E,F,I", "--line-length", "120", cwd=tmp_path)
    run(sys.executable, "-m", "ruff", "format", "--check", "--line-length", "120", cwd=tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "",
        "9lives",
        "a b",
        "../up",
        "naïve",
        "x" * 65,
        "onnx",
        "builtin",
        "api",
        "com.",
        ".acme",
        "com..acme",
        "com.microsoft",
    ],
)
def test_a_name_that_would_not_work_is_refused(name, tmp_path):
    done = cli("plugins", "new", name, "--directory", tmp_path / "new")
    assert done.status == 2
    assert done.err.startswith("error: ")
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "pyproject.toml").write_text("mine")
    for place in (tmp_path, tmp_path / "pyproject.toml", tmp_path / "pyproject.toml" / "inside"):
        assert cli("plugins", "new", "acme", "--directory", place).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
