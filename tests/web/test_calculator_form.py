"""The calculator's form: what it marks, what it offers, and what it keeps in view."""

import pytest
from playwright.sync_api import expect

CONCAT = "#layer?type=Concat&domain=onnx&shape.0=1x3x27x28&shape.1=1x3x28x28&p.axis=1"
CONVOLUTION = "#layer?type=Convolution&shape.0=1,3,9,9&p.kernel=3,3&p.output=4"


def output(page):
    return page.locator("#layer-answer .shape")


def expect_marked(page, label, reason):
    expect(page.locator("#layer-answer .problem")).to_contain_text(reason)
    expect(page.get_by_label(label, exact=True)).to_have_attribute("aria-invalid", "true")
    expect(page.locator("[aria-invalid]")).to_have_count(1)


def test_a_shape_error_marks_its_input_by_the_forms_label(visit):
    page = visit(CONCAT)
    expect_marked(page, "inputs[1] shape", "inputs[1] has size 28 on axis 2, but inputs[0] has 27")
    page.locator("#layer-answer").get_by_role("button", name="inputs[1]").press("Enter")
    expect(page.get_by_label("inputs[1] shape")).to_be_focused()


def test_a_pytorch_layer_marks_its_kernel_or_its_input(visit):
    page = visit()
    page.get_by_label("kernel_size").fill("300")
    expect_marked(page, "kernel_size", "expected at least 300, found 230")
    page.get_by_label("input shape").fill("1, 4, 400, 400")
    expect_marked(page, "input shape", "in_channels is 3, but the input has 4")


def test_messages_give_the_real_reason(visit):
    page = visit(CONVOLUTION)
    for text, reason in {"0": "expected at least 1, found 0", "seven": "expected an integer, found 'seven'"}.items():
        page.get_by_label("kernel", exact=True).fill(text)
        expect_marked(page, "kernel", reason)
    page.get_by_label("kernel", exact=True).fill("7, 7")
    page.get_by_label("data shape").fill("3x224x224")
    expect_marked(page, "data shape", "no batch axis")

    page = visit("#layer?type=Reshape&domain=onnx&shape.0=2,3,4&shape.1=2&value.1=4,6")
    for text, reason in {"4, 6+": "no size", "4, 3, 2": "doesn't fit the shape", "5, 5": "element count"}.items():
        page.get_by_label("shape value").fill(text)
        expect_marked(page, "shape value", reason)


def test_choices_are_menus_and_defaults_show(visit):
    page = visit(f"{CONVOLUTION}&p.auto_pad=same")
    expect(page.locator(".verdict")).to_contain_text("auto_pad 'same' is ignored, and the pads apply: expected")
    page.get_by_label("auto_pad").select_option("same_upper")
    expect(output(page)).to_have_text("[1, 4, 9, 9]")
    expect(page.get_by_label("pads_end")).to_have_attribute("placeholder", "as pads_begin")
    expect(page.get_by_label("strides")).to_have_attribute("placeholder", "1")

    page = visit("#layer?type=MaxPool2d&domain=torch")
    expect(page.get_by_label("stride")).to_have_attribute("placeholder", "as kernel_size")
    expect(page.get_by_label("ceil_mode").locator("option")).to_have_text(["false (default)", "true", "false"])

    page = visit("#layer?type=Cast&domain=onnx&shape.0=4")
    page.get_by_label("to", exact=True).select_option("bfloat16")
    expect(page.locator(".output")).to_contain_text("bfloat16 · 8 B")


def test_inputs_can_be_removed(visit):
    page = visit("#layer?type=Concat&domain=onnx&shape.0=1,2&shape.1=1,30&shape.2=1,400&p.axis=1")
    page.get_by_label("Remove inputs[0]").press("Enter")
    expect(output(page)).to_have_text("[1, 430]")
    expect(page.get_by_label("inputs[0] shape")).to_be_focused()
    expect(page.get_by_label("inputs[2] shape")).to_have_count(0)

    page = visit("#layer?type=Convolution&shape.0=1,3,9,9&shape.1=5&shape.2=4&p.kernel=3&p.output=4")
    page.get_by_label("Remove weights").click()
    expect(page.get_by_label("weights shape")).to_be_empty()
    expect(page.get_by_label("biases shape")).to_have_value("4")
    expect(page.get_by_label("Remove data")).to_have_count(0)


def test_another_opset_keeps_what_was_typed(visit):
    page = visit("#layer?type=Unsqueeze&domain=onnx&shape.0=5,K&dtype.0=int8&value.1=0,3")
    expect(output(page)).to_have_text("[1, 5, K, 1]")
    page.get_by_label("Version").select_option(index=0)
    expect(page.locator("[name='p.axes']")).to_have_value("0,3")
    page.locator("[name='p.axes']").fill("1")
    expect(output(page)).to_have_text("[5, 1, K]")
    page.get_by_label("Version").select_option("13")
    expect(page.get_by_label("axes value")).to_have_value("1")
    expect(page.locator("#layer-answer:not([aria-busy]) .output")).to_have_text("[5, 1, K]int8")


@pytest.mark.parametrize("size", [(1024, 700), (800, 600), (375, 667)])
def test_the_answer_the_error_and_the_hints_stay_in_view(visit, size):
    page = visit(CONVOLUTION, viewport={"width": size[0], "height": size[1]})
    expect(page.locator(".output")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("A dim is a number")).to_be_visible()
    page.get_by_label("output", exact=True).fill("5")
    expect(output(page)).to_have_text("[1, 5, 7, 7]")
    for shown in (page.locator(".output"), page.get_by_text("the number of output channels")):
        expect(shown).to_be_in_viewport(ratio=1)
    page.get_by_label("data shape").fill("1, 3, 2, 2")
    expect(page.locator("#layer-answer .problem")).to_be_in_viewport(ratio=1)

    # The answer never covers the field that has the focus.
    covered = """() => {
        const { x, bottom } = document.activeElement.getBoundingClientRect();
        return document.elementFromPoint(x + 8, bottom - 4) !== document.activeElement;
    }"""
    for _ in range(14):
        page.keyboard.press("Tab")
        assert not page.evaluate(covered)
