"""What the packages may know of each other, and what they promise to the outside."""

import ast
import difflib
import re
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from types import ModuleType

import pytest

import public_surface
from harness import PLUGINS, ROOT, run

CLIENTS = [ROOT / "api", *PLUGINS]
NAMED_TUPLE_METHODS = {"_asdict", "_fields", "_make", "_replace"}


def sources(folder):
    return sorted(folder.glob("shapeinfer_*/**/*.py")) if folder != ROOT else sorted(ROOT.glob("shapeinfer/**/*.py"))


def nodes(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


@pytest.fixture(scope="module")
def private_names():
    found = set()
    for node in (node for path in sources(ROOT) for node in nodes(path)):
        if isinstance(node, ast.Attribute):
            found.add(node.attr)
        elif isinstance(node, ast.FunctionDef):
            found.add(node.name)
    return {name for name in found if re.match("_[^_]", name)} - NAMED_TUPLE_METHODS


def is_public(dotted):
    """Whether a name such as shapeinfer.ops.concat is a public module, or in one's `__all__`."""
    module, _, name = dotted.rpartition(".")
    modules = public_surface.MODULES
    return dotted in (*modules, "shapeinfer.__version__") or (
        module in modules and name in import_module(module).__all__
    )


def trespasses(source, private_names):
    tree = ast.parse(source)
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                dotted = alias.name if isinstance(node, ast.Import) else f"{node.module}.{alias.name}"
                if dotted.split(".")[0] == "shapeinfer":
                    imported[alias.asname or alias.name] = dotted
                    if not is_public(dotted):
                        yield node.lineno, dotted
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            first, dot, rest = owner.partition(".")
            module = imported.get(first, "") + dot + rest
            if node.attr in private_names and owner not in ("self", "cls"):
                yield node.lineno, f"{owner}.{node.attr}"
            elif first in imported and isinstance(sys.modules.get(module), ModuleType):
                dotted = f"{module}.{node.attr}"
                if not is_public(dotted) and not any(
                    known.startswith(f"{dotted}.") for known in public_surface.MODULES
                ):
                    yield node.lineno, dotted
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            names = [name.value for name in node.args[1:2] if isinstance(name, ast.Constant)]
            yield from ((node.lineno, name) for name in names if name in private_names)


@pytest.mark.parametrize("client", CLIENTS, ids=lambda folder: folder.name)
def test_the_service_and_the_plugins_use_public_names_only(client, private_names):
    assert sources(client)
    found = [
        f"{path.relative_to(ROOT)}:{line}: {what}"
        for path in sources(client)
        for line, what in trespasses(path.read_text("utf-8"), private_names)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "source",
    [
        "from shapeinfer.engine.layer import Layer",
        "import shapeinfer.engine",
        "from shapeinfer import engine",
        "from shapeinfer.graph import builder",
        "from shapeinfer import ops\nops.scalars",
        "import shapeinfer as s\ns.graph.builder",
        "ctx._state",
        "getattr(ctx, '_state')",
    ],
)
def test_that_check_sees_each_way_in(source, private_names):
    assert list(trespasses(source, private_names))


def used_of_the_core(source):
    """The dotted name of all that a built-in module takes from the rest of shapeinfer, `ops.pad` included."""
    tree = ast.parse(source)
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    core = {name: dotted for name, dotted in imported.items() if re.match(r"shapeinfer\.(?!builtin\b)", dotted)}
    yield from core.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and core.get(ast.unparse(node.value)) in public_surface.MODULES:
            yield f"{core[ast.unparse(node.value)]}.{node.attr}"


def private_objects(source):
    """Built-in modules load before the top package has its names, so they import from where an object is defined."""
    modules = list(map(import_module, public_surface.MODULES))
    public = [*modules, *(getattr(module, name) for module in modules for name in module.__all__)]
    found = set()
    for dotted in used_of_the_core(source):
        module, _, name = dotted.rpartition(".")
        used = sys.modules[dotted] if dotted in public_surface.MODULES else getattr(import_module(module), name)
        if not any(used is each for each in public):
            found.add(dotted)
    return found


def test_the_built_in_types_use_only_what_a_plugin_can():
    paths = sorted(ROOT.glob("shapeinfer/builtin/**/*.py"))
    found = {dotted for path in paths for dotted in private_objects(path.read_text("utf-8"))}
    assert found == {
        "shapeinfer.formats.json_graph",  # it belongs to no dialect, and is registered with the built-in types
        "shapeinfer.dtypes.round_float",  # rounds a folded value to its dtype
    }


@pytest.mark.parametrize(
    ("source", "private"),
    [
        ("from shapeinfer.engine.tensor import Tensor", set()),
        ("from shapeinfer import ops\nops.pad", set()),
        ("from shapeinfer.engine.validation import names_of", {"shapeinfer.engine.validation.names_of"}),
        ("import shapeinfer.engine", {"shapeinfer.engine"}),
        ("from shapeinfer import dims\ndims.prover", {"shapeinfer.dims.prover"}),
    ],
)
def test_that_check_tells_objects_by_identity(source, private):
    assert private_objects(source) == private


def normalized(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def declared(folder):
    return set(map(normalized, tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]))


@pytest.mark.parametrize("folder", [ROOT, *CLIENTS], ids=["shapeinfer", *(folder.name for folder in CLIENTS)])
def test_every_library_that_is_imported_is_declared(folder):
    imports = [
        node for path in sources(folder) for node in nodes(path) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    names = {(getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports}
    libraries = {name for name in names - sys.stdlib_module_names if not name.startswith("shapeinfer")}
    # pydantic fixes the version of its core, so that one can't be declared beside it.
    allowed = declared(ROOT) | (declared(folder) if folder in PLUGINS else set()) | {"pydantic-core"}
    providers = packages_distributions()
    assert not {name for name in libraries if not allowed & set(map(normalized, providers.get(name, ())))}


def test_the_pinned_versions_cover_the_dependencies_and_agree():
    pins = [
        (ROOT / "requirements" / f"{name}.txt").read_text().splitlines() for name in ("runtime", "dev", "benchmark")
    ]
    runtime, dev, benchmark = ({line.split(";")[0].strip() for line in lines} for lines in pins)
    assert runtime <= dev <= benchmark
    assert all(re.fullmatch(r"[\w-]+==[\w.]+", pin) for pin in benchmark)
    assert set().union(*map(declared, [ROOT, *PLUGINS])) - {"shapeinfer"} <= set(map(normalized, runtime))
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
    included, *own = groups["dev"]
    assert set(map(normalized, [*groups[included["include-group"]], *own])) <= set(map(normalized, dev))
    assert set(map(normalized, groups["benchmark"])) <= set(map(normalized, benchmark))
    assert "openvino-telemetry" not in set(map(normalized, benchmark))


HEAVY = {"fastapi", "starlette", "uvicorn", "numpy", "onnx", "openvino", "rich", "tensorboard", "tflite", "flatbuffers"}
NOT_SERVING = {*HEAVY, "shapeinfer_api"}
JSON_ERROR = """from shapeinfer.cli import main
sys.argv[1:] = ["layer", "Nothing", "--json"]
try:
    main()
except SystemExit as ending:
    assert ending.code == 1
"""


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import shapeinfer", {*HEAVY, "typer"}),
        ("import shapeinfer; shapeinfer.infer('Relu', [(1, 2)], domain='onnx')", {*HEAVY, "typer"}),
        ("from shapeinfer.cli import main; sys.argv[1:] = ['layer', 'ReLU', '1,2']; main()", HEAVY),
        ("from shapeinfer.cli import main; sys.argv[1:] = ['types', 'ReLU', '--json']; main()", NOT_SERVING),
        (JSON_ERROR, NOT_SERVING),
        ("from shapeinfer.cli import main; sys.argv[1:] = ['--help']; main()", HEAVY),
    ],
)
def test_heavy_libraries_load_only_when_they_are_needed(code, unwanted):
    done = run(sys.executable, "-c", f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}")
    loaded = set(done.stdout.splitlines()[-1].split())
    assert "shapeinfer" in loaded
    assert not loaded & unwanted


def test_the_public_surface_is_the_listed_one():
    saved, current = public_surface.LISTING.read_text("utf-8"), public_surface.listing()
    changes = "\n".join(difflib.unified_diff(saved.splitlines(), current.splitlines(), n=0, lineterm=""))
    assert not changes, f"Released interfaces are kept for good. If this is meant, run `make surface`.\n{changes}"
