"""What holds for the whole page: how it is served, its themes and widths, and a service that is guarded or gone."""

import ast
import http.client
import json
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from harness import ROOT, program, run, serving
from inspecting import open_api_page

WHITE = "rgb(255, 255, 255)"


def get(port, path, method="GET", body=None, headers=()):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request(method, path, body, dict(headers))
        response = connection.getresponse()
        return response, response.read()


@contextmanager
def proxy(prefix, port):
    """Takes a prefix off each path, as a proxy in front of the service does, and knows no other paths."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(f"{prefix}/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            response, content = get(port, self.path.removeprefix(prefix), self.command, body, self.headers.items())
            self.send_response_only(response.status)
            for header in response.getheaders():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(content)

        do_GET = do_POST = forward

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()


def test_only_the_pages_own_files_are_served(server):
    page, _ = get(server.port, "/")
    policy = page.getheader("content-security-policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
    script, _ = get(server.port, "/web/main.js")
    assert script.getheader("content-type") == "text/javascript; charset=utf-8"
    assert get(server.port, "/web/main.js", headers={"if-none-match": script.getheader("etag")})[0].status == 304
    for path in ("/web/", "/web/missing.js", "/web/../page.py", "/web/%2e%2e/page.py", "/web/%00", "/web/examples"):
        assert server.ask(path)[1]["code"] == "not_found"


def test_bundled_examples_are_the_projects():
    copies = list((ROOT / "api" / "shapeinfer_api" / "web" / "examples").iterdir())
    assert copies
    assert [copy.name for copy in copies if copy.read_bytes() != (ROOT / "examples" / copy.name).read_bytes()] == []


def test_the_api_reference_needs_no_other_host(visit):
    expect(open_api_page(visit()).get_by_text("/v1/infer").first).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    page = visit("#model", color_scheme="dark")
    body = expect(page.locator("body"))
    body.not_to_have_css("background-color", WHITE)
    page.get_by_label("Switch between light and dark").press("Enter")
    body.to_have_css("background-color", WHITE)
    page.reload()
    body.to_have_css("background-color", WHITE)
    page.get_by_label("Switch between light and dark").click()
    body.not_to_have_css("background-color", WHITE)
    page.emulate_media(color_scheme="light")
    body.to_have_css("background-color", WHITE)


@pytest.mark.parametrize(
    ("path", "last"), [("#layer?type=Resize&domain=onnx", ".output"), ("#model?example=unet-250", ".nearest")]
)
def test_nothing_sticks_out_of_a_narrow_window(visit, path, last):
    page = visit(path, viewport={"width": 340, "height": 700})
    page.locator(last).wait_for()
    sticking_out = """() => [...document.querySelectorAll("input, select, button, h1, h2, pre, [role=grid]")]
        .filter((element) => element.getBoundingClientRect().right > innerWidth).map((element) => element.outerHTML)"""
    for width in (340, 770, 1190):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate(sticking_out) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(
    "failure", [lambda route: route.abort(), lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>")]
)
def test_an_unreachable_server_is_reported_and_tried_again(visit, failure):
    page = visit("#layer?type=ReLU&shape.0=1,1")
    expect(page.locator(".output")).to_have_text("[1, 1]")
    page.route("**/v1/infer?*", failure)
    page.locator("[name='shape.0']").fill("2, 2")
    expect(page.locator("#trouble")).to_contain_text("be reached")
    expect(page.locator("#layer-answer")).to_have_attribute("aria-busy", "true")
    page.unroute("**/v1/infer?*")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".output")).to_have_text("[2, 2]")
    expect(page.locator("#trouble")).to_be_hidden()


def test_with_a_token_and_under_a_prefix(visit):
    program("curl")
    token = "made-up-for-this-test"
    with (
        serving(SHAPEINFER_TOKEN=token, SHAPEINFER_ROOT_PATH="/shapes") as server,
        proxy("/shapes", server.port) as url,
    ):
        page = visit("#layer?type=ReLU&shape.0=4,5", origin=url)
        field = page.get_by_label("Token", exact=True)
        field.fill("wrong")
        field.press("Enter")
        expect(page.get_by_text("refused that token")).to_be_visible()
        field.fill(token)
        field.press("Enter")
        expect(page.locator(".output")).to_have_text("[4, 5]")

        for language, runner, read in (("curl", "sh", json.loads), ("Python", sys.executable, ast.literal_eval)):
            page.get_by_role("button", name=f"Copy as {language}").click()
            text = page.locator("#snippet").inner_text()
            assert token not in text + page.url
            assert read(run(runner, "-c", text, SHAPEINFER_TOKEN=token).stdout)["outputs"][0]["shape"] == [4, 5]

        page.goto(f"{url}/#model?example=ir")
        page.reload()
        expect(page.locator("#explanation .trace")).to_have_count(4)
        assert open_api_page(page).url.startswith(f"{url}/docs")
