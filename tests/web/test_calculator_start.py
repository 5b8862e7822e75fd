"""How a person comes to a layer: a first visit, a search, or a pasted call."""

from playwright.sync_api import expect

from harness import serving


def output(page):
    return page.locator("#layer-answer .shape")


def heading(page):
    return page.locator(".type-heading :is(h1, .tag)")


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+V")


def test_a_first_visit_opens_pytorchs_convolution_with_its_cost(visit):
    page = visit()
    expect(heading(page)).to_have_text(["Conv2d", "torch"])
    expect(output(page)).to_have_text("[1, 64, 112, 112]")
    # ResNet's first layer, with a bias.
    expect(page.locator(".layer-cost dd")).to_have_text([f"{64 * 112 * 112 * 3 * 49:,} 118 M", f"{64 * 148:,}"])
    page.get_by_label("input shape").fill("N, 3, 2, 2")
    expect(page.locator(".layer-cost dd").first).to_have_text(f"{64 * 3 * 49}*N")


def test_the_framework_is_remembered(visit):
    page = visit("#layer?type=Dense&domain=keras")
    expect(output(page)).to_be_visible()
    page.goto(page.url.partition("#")[0])
    expect(heading(page)).to_have_text(["Dense", "keras"])
    page.get_by_label("Search types").fill("maxpool")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text(["MaxPooling2D", "keras"])


def test_without_the_plugin_a_visit_opens_the_built_in_convolution(visit):
    with serving(SHAPEINFER_PLUGINS="xla") as server:
        page = visit(origin=f"http://127.0.0.1:{server.port}")
        expect(heading(page)).to_have_text(["Convolution", "ie"])
        page.evaluate("localStorage.setItem('shapeinfer.type', 'type=Dense&domain=keras')")
        page.goto(page.url.partition("#")[0])
        expect(output(page)).to_have_text("[1, 64, 109, 109]")


def test_a_pasted_call_fills_the_form(visit):
    page = visit()
    expect(output(page)).to_be_visible()
    paste(page, "Conv2d(3, 64, 7, stride=2)")  # with the focus in no field
    expect(output(page)).to_have_text("[1, 64, 109, 109]")
    for name, text in {"out_channels": "64", "kernel_size": "7", "stride": "2", "padding": ""}.items():
        expect(page.get_by_label(name, exact=True)).to_have_value(text)

    # The input follows the call, as far as it must.
    for line, shape in {
        "self.down = nn.Conv2d(16, 32, (3, 5), padding='same', bias=False),": "[1, 32, 224, 224]",
        "(3): MaxPool2d(kernel_size=2, stride=None)": "[1, 16, 112, 112]",
        "nn.Sequential(\n  nn.Conv2d(16, 8, 1),\n  nn.Flatten(),\n)": f"[1, {8 * 224 * 224}]",
        "Linear(512, 10)": "[2, 10]",
    }.items():
        page.get_by_label("Search types").select_text()
        paste(page, line)
        expect(output(page)).to_have_text(shape)

    page.get_by_label("Search types").fill("Conv2d(3, <b>")
    expect(page.locator("#type-count")).to_contain_text("can't be read")
    page.get_by_label("Search types").fill("Dense(5, activation='<b>relu</b>')")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text(["Dense", "keras"])
    expect(page.get_by_label("activation", exact=True)).to_have_value("<b>relu</b>")


def test_search_takes_the_words_that_people_type(visit):
    page = visit()
    expect(output(page)).to_be_visible()
    words = ["transposed convolution", "max pooling", "deconv", "maxpool", "linear"]
    for domain, (transposed, pool, linear) in {
        "All domains": ("ConvTranspose2d", "MaxPool2d", "Linear"),
        "onnx": ("ConvTranspose", "MaxPool", "Gemm"),
        "ie": ("Deconvolution", "Pooling", "FullyConnected"),
    }.items():
        page.get_by_label("Domain").select_option(label=domain)
        for text, name in zip(words, (transposed, pool, transposed, pool, linear), strict=True):
            page.get_by_label("Search types").fill(text)
            expect(page.locator("#type-list li span").first).to_have_text(name)
    page.get_by_label("Search types").fill("qqqq")
    expect(page.locator("#type-count")).to_have_text("No type matches.")
