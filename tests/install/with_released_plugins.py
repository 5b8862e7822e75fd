"""What test_released_plugins.py runs, with the released plugins first on PYTHONPATH.

The arguments are their folder, and `examples` or `serve`.
"""

import sys
from importlib import import_module
from pathlib import Path

import shapeinfer
import shapeinfer_api
from shapeinfer.testing import check_rule

PLUGINS = ("onnx", "openvino", "xla")


def assert_released(folder):
    """The registry has loaded the plugins in the folder, and the core is that of this checkout."""
    statuses = {plugin.name: (plugin.status, plugin.error) for plugin in shapeinfer.default_registry().plugins}
    for name in PLUGINS:
        assert statuses[name] == ("loaded", None), statuses
        assert Path(sys.modules[f"shapeinfer_{name}"].__file__).is_relative_to(folder)
    assert Path(shapeinfer.__file__).resolve().is_relative_to(Path(__file__).resolve().parents[2])


def check_examples():
    for name in PLUGINS:
        rules = import_module(f"shapeinfer_{name}").shapeinfer_rules()
        assert rules
        for rule in rules:
            check_rule(shapeinfer.default_registry().find(rule.name, rule.domain, rule.since), tries=10)


if __name__ == "__main__":
    folder, task = sys.argv[1:]
    assert_released(folder)
    {"examples": check_examples, "serve": shapeinfer_api.serve}[task]()
