"""Plugins that are found by their entry points, most of them broken, as the command and the service meet them."""

import json
from textwrap import dedent

import pytest

from harness import COMMAND, run, serving

PRELUDE = """
from shapeinfer import Tensor, hookimpl, rule

def same(ctx, params, x):
    return x
"""


def offering(*rules, hook="shapeinfer_rules", decorator="@hookimpl"):
    return f"{decorator}\ndef {hook}():\n    return [{', '.join(rules)}]"


def declared(name, domain, function="same", more=""):
    return f"rule({name!r}, domain={domain!r}{more})({function})"


# Each with what its report must say.
BROKEN = {
    "raises": ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
    "exits": ("raise SystemExit(3)", "SystemExit"),
    "lacks_library": ("import not_installed", "not_installed"),
    "misspelt": (offering(hook="shapeinfer_rule"), "did you mean 'shapeinfer_rules'"),
    "undecorated": (offering(decorator=""), "@hookimpl"),
    "hookless": ("", "no hook"),
    "hook_raises": (offering("1 // 0"), "ZeroDivisionError"),
    "gives_function": (offering("same"), "must return a list of Rule"),
    "clashes": (offering(declared("Half", "clashes"), declared("relu", "ie")), "belongs to plugin 'builtin'"),
    "second_claim": (offering(declared("Same", "good")), "belongs to plugin 'good'"),
    "protected": (offering(declared("Const", "ie", more=", replaces=True")), "protected"),
}
WORKING = {
    "good": offering(declared("Same", "good")),
    "faulty": offering(
        declared("Raises", "faulty", "lambda ctx, params, x: x.shape[9]"),
        declared("Nonsense", "faulty", "lambda ctx, params, x: 'wide'"),
    ),
    "lines": dedent("""
        from shapeinfer.graph import Format, GraphBuilder

        def read(source, registry):
            builder, previous = GraphBuilder(registry), "x"
            builder.add_input("x", ["N", 4])
            for type in source.data.read().decode().split()[1:]:
                builder.add_layer(type.lower(), type, {}, [previous])
                previous = type.lower()
            return builder.build()

        @hookimpl
        def shapeinfer_formats():
            return [Format(name="lines", detect=lambda source: source.data.read(0, 6) == b"LINES\\n", read=read)]
    """),
}


def install(folder, name, source):
    """Lay a plugin out as an installer leaves it."""
    (folder / f"plugin_{name}.py").write_text(f"{PRELUDE}\n{source}\n")
    metadata = folder / f"plugin_{name}-1.2.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: plugin_{name}\nVersion: 1.2\n")
    (metadata / "entry_points.txt").write_text(f"[shapeinfer]\n{name} = plugin_{name}\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, source in ({name: source for name, (source, _) in BROKEN.items()} | WORKING).items():
        install(folder, name, source)
    return folder


@pytest.fixture(scope="module")
def server(site):
    with serving(PYTHONPATH=site) as server:
        yield server


def by_name(answer):
    return {plugin["name"]: plugin for plugin in answer["plugins"]}


def loaded(answer):
    return {name for name, plugin in by_name(answer).items() if plugin["status"] == "loaded"}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_plugin_is_reported_by_name(server, name):
    plugin = by_name(server.ask("/v1/plugins")[1])[name]
    assert (plugin["status"], plugin["version"]) == ("failed", "1.2")
    assert repr(name) in plugin["error"]
    assert BROKEN[name][1] in plugin["error"]


def test_the_rest_keeps_working(server):
    assert loaded(server.ask("/v1/plugins")[1]) >= {"builtin", "onnx", *WORKING}
    for domain, type in (("ie", "ReLU"), ("good", "Same"), ("onnx", "Relu")):
        status, answer = server.ask("/v1/infer", {"type": type, "domain": domain, "inputs": [[2, "N"]]})
        assert (status, answer["outputs"][0]["shape"]) == (200, [2, "N"])


def test_a_failed_plugin_leaves_none_of_its_types(server):
    status, answer = server.ask("/v1/infer", {"type": "Half", "domain": "clashes", "inputs": [[2]]})
    assert (status, answer["code"]) == (422, "unknown_domain")


def test_the_service_is_alive_but_not_ready(server):
    status, answer = server.ask("/readyz")
    assert (server.ask("/healthz")[0], status) == (200, 503)
    assert "misspelt" in json.dumps(answer)


@pytest.mark.parametrize("type", ["Raises", "Nonsense"])
def test_a_faulty_rule_fails_only_its_own_layer(server, type):
    status, answer = server.ask("/v1/infer", {"type": type, "domain": "faulty", "inputs": [[2]]})
    assert (status, answer["code"]) == (500, "plugin_error")
    assert "'faulty'" in answer["detail"]

    layers = [
        {"name": "bad", "type": type, "domain": "faulty", "inputs": ["x"]},
        {"name": "fine", "type": "ReLU", "inputs": ["x"]},
    ]
    status, answer = server.ask("/v1/models/infer", {"inputs": {"x": [2]}, "layers": layers})
    assert (status, answer["tensors"]["fine:0"]["shape"]) == (200, [2])
    assert [(problem["layer"], problem["code"]) for problem in answer["problems"]] == [("bad", "plugin_error")]


def test_the_command_answers_and_warns(site):
    done = run(COMMAND, "layer", "Same", "2,N", "--domain", "good", PYTHONPATH=site)
    assert done.stdout == "[2, N]\n"
    assert all(f"warning: plugin {name!r} failed to load" in done.stderr for name in BROKEN)
    listed = run(COMMAND, "plugins", "--strict", check=False, PYTHONPATH=site)
    assert listed.returncode == 1
    assert "error: plugin 'raises' failed to load: RuntimeError: no licence" in listed.stdout


def test_a_domain_that_fails_at_its_first_use_is_reported_where_it_is_loaded(tmp_path):
    dialect = "Dialect('late', declared_in='not_installed')"
    install(tmp_path, "late", f"from shapeinfer import Dialect\n{offering(dialect)}")
    failure = "plugin 'late' failed to load its domain 'late': ModuleNotFoundError"
    unused = run(COMMAND, "layer", "ReLU", "2", PYTHONPATH=tmp_path)
    assert (unused.stdout, unused.stderr) == ("[2]\n", "")
    used = run(COMMAND, "layer", "late/Op", "2", check=False, PYTHONPATH=tmp_path)
    assert (used.returncode, f"warning: {failure}" in used.stderr) == (1, True)
    listed = run(COMMAND, "plugins", "--strict", check=False, PYTHONPATH=tmp_path)
    assert (listed.returncode, f"error: {failure}" in listed.stdout) == (1, True)
    with serving(PYTHONPATH=tmp_path) as server:
        assert server.ask("/readyz")[0] == 503


def test_a_format_plugin_reads_files(site, tmp_path):
    (tmp_path / "net").write_text("LINES\nReLU\nSigmoid\n")
    answer = json.loads(run(COMMAND, "model", tmp_path / "net", "--json", PYTHONPATH=site).stdout)
    assert (answer["format"], answer["outputs"]) == ("lines", {"sigmoid:0": {"shape": ["N", 4], "dtype": None}})


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"SHAPEINFER_PLUGINS": "good, xla"}, {"builtin", "good", "xla"}),
        ({"SHAPEINFER_PLUGINS": ""}, {"builtin"}),
        ({"SHAPEINFER_PLUGINS": "good,xla", "SHAPEINFER_BLOCK_PLUGINS": "xla"}, {"builtin", "good"}),
    ],
)
def test_variables_allow_and_block(site, variables, expected):
    answer = json.loads(run(COMMAND, "plugins", "--json", "--strict", PYTHONPATH=site, **variables).stdout)
    assert loaded(answer) == expected
    assert by_name(answer)["raises"]["status"] == "blocked"  # so it wasn't imported


def test_blocking_the_broken_ones_makes_the_service_ready(site):
    with serving(COMMAND, "serve", "--block-plugins", ",".join(BROKEN), PYTHONPATH=site) as server:
        assert server.ask("/readyz")[0] == 200
        assert loaded(server.ask("/v1/plugins")[1]) >= set(WORKING)
