"""The layer calculator, as a person uses it."""

import ast
import json
import sys

from playwright.sync_api import expect

from harness import program, run


def output(page):
    return page.locator("#layer-answer .shape")


def copied(page, language):
    page.get_by_role("button", name=f"Copy as {language}").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_from_search_to_a_shared_address_by_keyboard(visit):
    page = visit()
    expect(output(page)).to_be_visible()
    expect(page.locator("#type-count")).to_contain_text(" types")
    page.keyboard.press("/")
    page.keyboard.type("maxpool onnx")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("MaxPool")
    for _ in range(3):  # the domain, the reset button, the first shape
        page.keyboard.press("Tab")
    expect(page.locator("[name='shape.0']")).to_be_focused()
    page.keyboard.type("N, 8, H, 30")
    for name, text in {"kernel_shape": "3, 3", "strides": "3, 3", "pads": ""}.items():
        page.get_by_label(name, exact=True).fill(text)
    expect(output(page).first).to_have_text("[N, 8, H//3, 10]")
    expect(page.locator("#layer-answer")).to_contain_text("H >= 3")

    shared = visit(page.url[page.url.index("#") :])
    expect(output(shared).first).to_have_text("[N, 8, H//3, 10]")
    expect(shared.get_by_label("strides")).to_have_value("3, 3")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Conv2d")


def test_an_error_stands_beside_its_field(visit):
    page = visit("#layer?type=Convolution&shape.0=1,3,9,9&p.kernel=3&p.output=4")
    for label, wrong in {"kernel": "three", "data shape": "1, 3, 9+, 9", "data dtype": "float33"}.items():
        field = page.get_by_label(label, exact=True)
        right = field.input_value()
        field.fill(wrong)
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(field.locator("..").locator(".field-error")).to_contain_text("expected")
        expect(output(page)).to_have_count(0)
        field.fill(right)
        expect(output(page)).to_have_text("[1, 4, 7, 7]")
        expect(page.locator("[aria-invalid]")).to_have_count(0)


def test_more_inputs_versions_and_unknown_types(visit):
    page = visit("#layer?type=Concat&shape.0=1,2&shape.1=1,C&p.axis=1")
    page.get_by_role("button", name="Add an input").click()
    page.keyboard.type("1x5")
    expect(output(page)).to_have_text("[1, C + 7]")

    page = visit("#layer?type=Unsqueeze&domain=onnx")
    expect(page.get_by_label("axes value")).to_be_visible()  # an input since opset 13, and an attribute before
    page.get_by_label("Version").select_option(index=0)
    page.locator("[name='p.axes']").fill("0, 3")
    page.locator("[name='shape.0']").fill("5, 6")
    expect(output(page)).to_have_text("[1, 5, 6, 1]")

    page.goto(page.url.replace("Unsqueeze", "Unsqueez"))
    expect(page.locator("#layer-form")).to_contain_text("did you mean 'Unsqueeze'")


def test_a_size_from_an_unknown_rank_is_explained_in_words(visit):
    page = visit("#layer?type=Flatten&domain=onnx&shape.0=...")
    expect(page.locator("#layer-answer")).to_contain_text("comes from a tensor of unknown rank")


def test_integers_beyond_a_double_stay_exact(visit):
    page = visit(f"#layer?type=Concat&shape.0={2**53 + 1},&shape.1=2&p.axis=0")
    expect(output(page)).to_have_text(f"[{2**53 + 3}]")
    page.locator("[name='shape.0']").fill(str(2**60 + 1))
    expect(output(page)).to_have_text(f"[{2**60 + 3}]")


def test_copied_requests_run(visit):
    program("curl")
    page = visit("#layer?type=Gemm&shape.0=K,M&shape.1=K,7&p.transpose_a=true&p.odd=x")
    odd = """it's "$(exit 1)" `false` \\ \N{SNOWMAN}"""
    page.get_by_label("odd").fill(odd)
    expect(output(page)).to_have_text("[M, 7]")
    command, script = copied(page, "curl"), copied(page, "Python")
    assert json.loads(run("sh", "-c", command).stdout)["outputs"][0]["shape"] == ["M", 7]
    assert ast.literal_eval(run(sys.executable, "-c", script).stdout)["outputs"][0]["shape"] == ["M", 7]
    for sent in (
        run("sh", "-c", 'curl() { printf %s "$3"; }; ' + command).stdout,
        run(sys.executable, "-c", script + "print(json.dumps(layer))").stdout.splitlines()[-1],
    ):
        assert json.loads(sent)["params"] == {"transpose_a": True, "odd": odd}


def test_copying_works_where_the_browser_has_no_clipboard_api(visit):
    page = visit("#layer?type=ReLU&shape.0=N,7")
    expect(output(page)).to_have_text("[N, 7]")
    # As over plain HTTP from another host.
    page.evaluate("""() => {
        window.realClipboard = navigator.clipboard;
        Object.defineProperty(navigator, "clipboard", { value: undefined });
    }""")
    page.get_by_role("button", name="Copy as curl").click()
    expect(page.locator("#copied")).to_have_text("Copied")
    assert page.evaluate("realClipboard.readText()") == page.locator("#snippet").text_content()


def test_an_examples_vector_can_be_made_longer(visit):
    page = visit("#layer?type=Reshape&domain=onnx")
    page.get_by_label("data shape").fill("2, 3, 4")
    page.get_by_label("shape value").fill("4, 2, -1")
    expect(output(page)).to_have_text("[4, 2, 3]")


def test_every_form_asks_what_its_example_asks(visit, server):
    """Each example goes into the form's fields and out again, and must still get the same answer."""
    page = visit("#model")
    pairs = page.evaluate("""async () => {
        const { drawForm, readForm } = await import("./web/calculator/form.js");
        const { exampleState, requestOf } = await import("./web/calculator/state.js");
        const { requestJson } = await import("./web/service.js");
        const form = document.createElement("form");
        const { types } = await requestJson("v1/types", {});
        const pairs = [];
        for (const { domain, name } of types) {  // one by one: Chromium refuses a thousand open requests
            const details = await requestJson(`v1/types/${domain}/${encodeURIComponent(name)}`, {});
            drawForm(form, details, exampleState(details));
            pairs.push([details.example, requestOf(details, readForm(form))]);
        }
        return JSON.stringify(pairs);
    }""")
    examples, requests = zip(*json.loads(pairs), strict=True)
    assert len(examples) > 100
    wanted, found = (server.ask("/v1/infer/batch", {"layers": side})[1]["results"] for side in (examples, requests))
    assert [sent for sent, a, b in zip(requests, wanted, found, strict=True) if a != b or "error" in b] == []


def test_a_late_answer_never_replaces_a_newer_one(visit):
    page = visit("#layer?type=ReLU&shape.0=1,1")
    expect(output(page)).to_have_text("[1, 1]")
    # The next answer is held back, and arrives although its request was cancelled.
    page.evaluate("""() => {
        const real = fetch;
        window.fetch = async (path, options) => {
            window.fetch = real;
            const text = await (await real(path, { ...options, signal: null })).text();
            document.body.dataset.held = text;
            await new Promise((resolve) => (window.release = resolve));
            return { ok: true, text: async () => text };
        };
    }""")
    page.locator("[name='shape.0']").fill("2, 2")
    page.locator("body[data-held]").wait_for()
    expect(page.locator("#working")).to_have_text("Working…")
    page.locator("[name='shape.0']").fill("3, 3")
    expect(output(page)).to_have_text("[3, 3]")
    page.evaluate("async () => { release(); await new Promise((resolve) => setTimeout(resolve)); }")
    assert output(page).inner_text() == "[3, 3]"
    expect(page.locator("#working")).to_be_empty()
