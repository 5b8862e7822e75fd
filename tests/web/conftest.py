"""A real server and a real browser. Every test also checks that the page raised nothing and asked no other origin."""

import pytest
from playwright.sync_api import expect

from chromium import PROGRAMS, launch
from harness import program, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright runs, it owns this thread's event loop.
    with launch(program(*PROGRAMS)) as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    with serving() as server:
        yield server


@pytest.fixture
def visit(browser, request):
    """Opens an address, by default below the shared server's, in a fresh profile."""
    contexts, faults = [], []

    def visit(path="", *, origin=None, **options):
        origin = origin or f"http://127.0.0.1:{request.getfixturevalue('server').port}"
        defaults = {"viewport": {"width": 1360, "height": 820}, "permissions": ["clipboard-read", "clipboard-write"]}
        contexts.append(context := browser.new_context(**defaults | options))
        own = (f"{origin}/", "blob:", "data:")
        context.on("request", lambda sent: sent.url.startswith(own) or faults.append(f"asked for {sent.url}"))
        context.on("weberror", lambda raised: faults.append(raised.error.stack))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page = context.new_page()
        page.goto(f"{origin}/{path}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
