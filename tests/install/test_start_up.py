"""Which modules a new process imports. The benchmarks show what that costs."""

import json
import pkgutil
import sys
from importlib import import_module

import pytest

import shapeinfer
from harness import PLUGINS, ROOT, run
from shapeinfer import Dialect

DIALECTS = {
    dialect.domain: dialect
    for folder in PLUGINS
    for dialect in import_module(f"shapeinfer_{folder.name}").shapeinfer_rules()
}
RULE_PACKAGES = {
    "onnx": "shapeinfer_onnx.standard",
    "ml": "shapeinfer_onnx.ml",
    "openvino": "shapeinfer_openvino.rules",
    "keras": "shapeinfer_tensorflow.keras.layers",
    "tensorflow": "shapeinfer_tensorflow.tensorflow.rules",
    "tflite": "shapeinfer_tensorflow.tflite.rules",
    "torch": "shapeinfer_torch.nn",
    "aten": "shapeinfer_torch.aten",
    "xla": "shapeinfer_xla.rules",
}
# A module of each that no other dialect builds on.
WITNESSES = {
    "microsoft": "shapeinfer_onnx.microsoft.attention",
    "aten": "shapeinfer_torch.aten.linalg",
    "tensorflow": "shapeinfer_tensorflow.tensorflow.rules.ragged",
}
ANALYSES = {
    "cost": "shapeinfer.analysis.cost",
    "diff": "shapeinfer.analysis.diff",
    "explain": "shapeinfer.analysis.explanation",
    "reshape": "shapeinfer.reshaping",
    "sizes": "shapeinfer.analysis.sizes",
}
UNET = ROOT / "examples" / "unet.onnx"
KERAS_LAYERS = [
    {"class_name": "InputLayer", "config": {"name": "x", "batch_shape": [None, 4], "dtype": "float32"}},
    {"class_name": "Dense", "config": {"name": "y", "units": 2}},
]
FILES = {
    "keras": json.dumps({"class_name": "Sequential", "config": {"name": "net", "layers": KERAS_LAYERS}}),
    "tensorflow": 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }',
    "torch": "Sequential(\n  (0): ReLU()\n)",
}


def modules_after(code, **variables):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    return set(run(sys.executable, "-c", f"{listing}\n{code}", **variables).stdout.splitlines()[-1].split())


def modules_of_command(*arguments, **variables):
    code = f"from shapeinfer.cli import main; sys.argv[1:] = {list(map(str, arguments))}; main()"
    return modules_after(code, **variables)


def among(modules, named):
    return {name for name, module in named.items() if module in modules}


def dialects_in(modules):
    return among(modules, RULE_PACKAGES | WITNESSES)


def test_all_our_dialects_wait_for_their_first_use():
    assert all(isinstance(dialect, Dialect) for dialect in DIALECTS.values())
    modules = modules_of_command("layer", "ReLU", "1,3")
    assert {f"shapeinfer_{folder.name}" for folder in PLUGINS} <= modules
    assert among(modules, RULE_PACKAGES) == among(modules, ANALYSES) == set()


def test_the_built_in_rules_are_complete_at_import():
    modules = modules_after("import shapeinfer")
    families = pkgutil.iter_modules([str(ROOT / "shapeinfer" / "builtin" / "rules")], "shapeinfer.builtin.rules.")
    assert {family.name for family in families} <= modules
    assert not {module for module in modules if module.startswith("shapeinfer_")}


@pytest.mark.parametrize(
    ("arguments", "dialects", "analyses"),
    [
        (["--help"], set(), set()),
        (["layer", "torch/Conv2d(3, 8, 3)", "1,3,9,9"], {"torch"}, set()),
        (["layer", "keras.layers.Dense(8)", "1,3"], {"keras"}, set()),
        (["layer", "ReLU", "1,3", "--cost"], set(), {"cost"}),
        (["types", "--domain", "xla"], {"xla"}, set()),
        (["model", ROOT / "examples" / "tiny-legacy.xml"], set(), set()),
        (["model", ROOT / "plugins/tensorflow/tests/tflite/recorded/unet_int8.tflite"], {"tflite"}, set()),
        (["sizes", UNET], {"onnx"}, {"sizes", "reshape"}),  # it asks whether `reshape` would help
        (["plugins"], {*RULE_PACKAGES, *WITNESSES}, set()),
    ],
)
def test_a_command_imports_what_it_uses(arguments, dialects, analyses):
    modules = modules_of_command(*arguments)
    assert (dialects_in(modules), among(modules, ANALYSES)) == (dialects, analyses)


@pytest.mark.parametrize("domain", FILES)
def test_a_file_imports_its_own_dialect(domain, tmp_path):
    (tmp_path / "model").write_text(FILES[domain])
    modules = modules_after(f"import shapeinfer; shapeinfer.load({str(tmp_path / 'model')!r})")
    assert dialects_in(modules) == {domain}
    assert "onnx" not in modules


@pytest.mark.parametrize("setting", [{"SHAPEINFER_PLUGINS": "xla"}, {"SHAPEINFER_BLOCK_PLUGINS": "onnx"}])
def test_a_plugin_that_is_left_out_is_never_imported(setting):
    modules = modules_of_command("plugins", **setting)
    assert "shapeinfer_xla.rules" in modules
    assert "shapeinfer_onnx" not in modules


def test_the_service_loads_everything_before_it_answers():
    starting = "with TestClient(shapeinfer_api.create_app()): pass"
    modules = modules_after(f"import shapeinfer_api\nfrom starlette.testclient import TestClient\n{starting}")
    assert (dialects_in(modules), among(modules, ANALYSES)) == ({*RULE_PACKAGES, *WITNESSES}, set(ANALYSES))


ANSWERS = """
import shapeinfer

def answers(domain):
    registry, lines = shapeinfer.default_registry(), []
    for newest in registry.rules(domain):
        for rule in registry.versions(newest.name, domain):
            request = {"version": rule.since, **rule.example}
            lines.append(f"{rule} {shapeinfer.infer(rule.name, domain=domain, **request).to_json()}")
    return lines
"""


@pytest.mark.parametrize("domain", DIALECTS)
def test_a_domain_answers_alike_by_itself_and_after_all_others(domain):
    alone = run(sys.executable, "-c", f"{ANSWERS}\nprint(*answers({domain!r}), sep='\\n')").stdout.splitlines()
    assert domain in shapeinfer.default_registry().domains  # which loads them all
    here = {}
    exec(ANSWERS, here)
    assert len(alone) == len(DIALECTS[domain].rules)
    assert alone == here["answers"](domain)


AT_ONCE = """
import sys, threading, shapeinfer
from concurrent.futures import ThreadPoolExecutor

def model():
    return shapeinfer.load(sys.argv[1])

def count(domain):
    return lambda: len(shapeinfer.default_registry().rules(domain))

questions = [
    lambda: model().compile().sizes().sizes["H"].period,
    lambda: model().explain("y").problems,
    lambda: model().cost().complete,
    lambda: shapeinfer.diff(model(), model()).compatible,
    *map(count, sys.argv[2:]),
]
together = threading.Barrier(len(questions))

def ask(question):
    together.wait()
    return question()

sys.setswitchinterval(1e-4)
with ThreadPoolExecutor(len(questions)) as threads:
    print(list(threads.map(ask, questions)))
"""


def test_threads_may_make_all_first_uses_at_once():
    counts = [len(shapeinfer.default_registry().rules(domain)) for domain in DIALECTS]
    assert run(sys.executable, "-c", AT_ONCE, UNET, *DIALECTS).stdout == f"{[16, [], True, True, *counts]}\n"
