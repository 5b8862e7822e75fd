"""What the packages declare, and the install commands that users are given."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import shapeinfer
from harness import PLUGINS, ROOT, cli


def declared(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def floors_of(folder):
    requirements = map(Requirement, declared(folder)["dependencies"])
    return {
        requirement.name: next((Version(spec.version) for spec in requirement.specifier if spec.operator == ">="), None)
        for requirement in requirements
    }


def assert_needs_this_core(folder):
    assert floors_of(folder)["shapeinfer"].release == Version(shapeinfer.__version__).release[:2]


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda plugin: plugin.name)
def test_a_plugin_has_the_cores_version_and_needs_that_core(plugin):
    assert declared(plugin)["version"] == shapeinfer.__version__
    assert_needs_this_core(plugin)


def test_a_new_plugin_needs_the_core_that_wrote_it(tmp_path):
    cli("plugins", "new", "acme", "--directory", tmp_path)
    assert_needs_this_core(tmp_path)


@pytest.mark.parametrize("package", [ROOT, *PLUGINS], ids=lambda package: declared(package)["name"])
def test_each_dependency_has_a_floor_that_is_tested(package):
    pins = re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements" / "lowest.txt").read_text(), re.MULTILINE)
    lowest = {name: Version(version) for name, version in pins}
    floors = floors_of(package)
    floors.pop("shapeinfer", None)
    assert floors == {name: lowest.get(name) for name in floors}, "run `make pins`"


def may_ask_an_index_for_the_core(command):
    arguments = command.replace('"', "").split()
    has_core = any(re.fullmatch(r"\.|git\+\$URL|dist/shapeinfer-\d.*", argument) for argument in arguments)
    has_package = any(re.search(r"shapeinfer|plugins/", argument) for argument in arguments)
    return has_package and not has_core and "--no-deps" not in arguments


@pytest.mark.parametrize(
    ("command", "may_ask"),
    [
        ("./plugins/onnx", True),
        ('"git+$URL#subdirectory=plugins/onnx"', True),
        ("-e ./shapeinfer-acme pytest", True),
        ("shapeinfer-onnx", True),
        (". ./plugins/onnx", False),
        ("--no-deps -e ./shapeinfer-acme", False),
        ("pytest", False),
    ],
)
def test_the_judgement_of_a_command(command, may_ask):
    assert may_ask_an_index_for_the_core(command) is may_ask


@pytest.mark.parametrize("folder", [ROOT, *PLUGINS], ids=["core", *(plugin.name for plugin in PLUGINS)])
def test_each_package_has_a_readme_of_its_own(folder):
    project = declared(folder)
    assert (folder / project["readme"]).read_text("utf-8").startswith(f"# {project['name']}\n")


def test_no_command_of_the_manual_asks_an_index_for_the_core():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/README.md")]
    commands = [command for page in pages for command in re.findall(r"pip install ([^`\n]*)", page.read_text("utf-8"))]
    assert commands
    assert list(filter(may_ask_an_index_for_the_core, commands)) == []
