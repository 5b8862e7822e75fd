import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

import shapeinfer
from api_harness import Gate, LiveServer
from shapeinfer_api import Settings, create_app


@pytest.fixture(autouse=True)
def plain_settings(monkeypatch):
    """No variable changes a test's settings."""
    for name in [name for name in os.environ if name.startswith("SHAPEINFER_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def client_with():
    """Makes clients of apps in this process, with the built-in types unless given a registry."""
    with ExitStack() as stack:

        def make(registry=None, **settings):
            app = create_app(Settings(**{"access_log": False} | settings), registry or shapeinfer.builtin_registry())
            return stack.enter_context(TestClient(app))

        yield make


@pytest.fixture(scope="module")
def client():
    """An app in this process, with the default settings and the installed plugins."""
    with TestClient(create_app(Settings(access_log=False), shapeinfer.default_registry())) as made:
        yield made


@pytest.fixture
def start(tmp_path):
    """Starts a real server."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(LiveServer(tmp_path, **settings))


@pytest.fixture
def gate(tmp_path):
    made = Gate(tmp_path / "gate")
    yield made
    made.open()


@pytest.fixture
def later():
    """Calls a function in another thread, and gives its future."""
    threads = ThreadPoolExecutor(8)
    yield threads.submit
    threads.shutdown(wait=False)
