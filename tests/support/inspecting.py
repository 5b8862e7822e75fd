"""Driving the model inspector in a browser."""

import json

from playwright.sync_api import expect


def pick(page, **files):
    """Keywords are file names, with the last _ for the dot."""
    with page.expect_file_chooser() as chooser:
        page.locator("#pick:visible, #pick-another:visible").first.click()
    chosen = [
        {"name": ".".join(name.rsplit("_", 1)), "mimeType": "application/octet-stream", "buffer": content}
        for name, content in files.items()
    ]
    chooser.value.set_files(chosen)


def drop(page, files):
    transfer = page.evaluate_handle(
        """(files) => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [[name, list(content)] for name, content in files.items()],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})


def graph(inputs, layers):
    return json.dumps({"inputs": inputs, "layers": layers}).encode()


def outputs(page):
    return page.locator("#model-outputs .shape")


def selected(page):
    return page.locator("#tensor-rows [aria-selected=true] .label")


def labels(page):
    return page.locator("#tensor-rows .label")


def row(page, label):
    return page.locator("#tensor-rows .row", has=page.get_by_text(label, exact=True))


def field(page, name):
    return page.locator("#model-inputs").get_by_label(name, exact=True)


def settle(page):
    expect(page.locator("#working")).to_be_empty()


def open_api_page(page):
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="API").click()
    expect(opened.value.get_by_text("/v1/models/sizes")).to_be_visible()
    return opened.value
