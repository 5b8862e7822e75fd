"""A registry is pickled as its plugins, which is how it reaches the service's workers."""

import copy
import pickle

import shapeinfer
from shapeinfer import Registry


def test_it_loads_the_same_plugins_whatever_the_environment_says_later(monkeypatch):
    registry = Registry().with_installed_plugins(allow=["xla"]).with_plugins({"hollow": object()})
    pickled = pickle.dumps(registry)
    monkeypatch.setenv("SHAPEINFER_BLOCK_PLUGINS", "xla")
    rebuilt = pickle.loads(pickled)
    assert rebuilt.domains == ["xla"]
    assert rebuilt.plugins == registry.plugins


def test_a_copy_loads_nothing_again():
    registry = shapeinfer.builtin_registry()
    for twin in (copy.copy(registry), copy.deepcopy(registry)):
        assert twin.find("ReLU") is registry.find("ReLU")
