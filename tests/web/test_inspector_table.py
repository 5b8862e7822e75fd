"""The table of modules and tensors, and what it tells of a selected one."""

import re

import pytest
from playwright.sync_api import expect

from inspecting import field, graph, labels, outputs, pick, row, selected, settle
from small_models import branching, decoder
from torch_programs import archive, node, program, stored, tensor


@pytest.fixture
def page(visit):
    page = visit("#model", viewport={"width": 1280, "height": 900})
    pick(page, decoder_onnx=decoder())
    for name, size in {"batch": 1, "seq": 1, "past": 20, "total": 21}.items():
        field(page, name).fill(str(size))
    expect(outputs(page).first).to_have_text("[1, 1, 32]")
    return page


def test_it_opens_on_modules_with_their_costs_and_folds_by_keyboard(page):
    expect(page.locator("#model-facts")).to_have_text("ONNX · opset 18 · pytorch 2.5 · 85 layers")
    blocks = [f"layers.{n}" for n in range(12)]
    expect(labels(page)).to_have_text(["Inputs", "layers", *blocks, "head", "Constants"])
    # A block has 8 * 8 parameters. For 4 heads it projects 8 * 8, and multiplies by 21 * 8 twice: 1,600.
    expect(row(page, "layers.0").locator(".figure")).to_have_text(["64", "1.6K"])
    expect(row(page, "layers").locator(".figure")).to_have_text(["768", "19.2K"])

    row(page, "layers").click()
    expect(labels(page)).to_have_text(["Inputs", "layers", "head", "Constants"])
    expect(page.locator("#facts")).to_contain_text("19,200")
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(selected(page)).to_have_text("attn")
    page.keyboard.press("ArrowLeft")
    expect(selected(page)).to_have_text(blocks[0])
    field(page, "batch").fill("2")
    expect(row(page, blocks[1]).locator(".figure")).to_have_text(["64", "3.2K"])
    expect(row(page, blocks[0])).to_have_attribute("aria-expanded", "true")

    expect(page.locator(".plot svg")).to_have_attribute("aria-label", re.compile("along 73 layers"))
    page.locator(".plot").click(position={"x": 64, "y": 60})
    expect(page.locator("#selected-name")).to_have_text("key_0")


def test_a_shape_is_found_however_it_is_spelt(page):
    # Each block has its scores, and those with the mask.
    found = {"[1,4,1,21]": 24, "[1, 4, 1, 21]": 24, "1x4x1x21": 24, "(1, 4, 1, 21)": 24, "[1,4,1,21] add": 12}
    for text, count in (found | {"[1,4,1,2]": 0, "4, 8, 21": 12, "8,2": 0, "output": 13}).items():
        page.get_by_label("Search tensors").fill(text)
        expect(page.locator("#tensor-count")).to_have_text(f"{count} of 112")


def test_a_layer_shows_its_attributes_and_small_constants(page):
    expect(page.locator("#values .fact")).to_have_text(["target[0, -1, 32]"])
    page.get_by_label("Search tensors").fill("turned_3")
    page.keyboard.press("Enter")
    expect(page.locator("#attributes .fact")).to_have_text(["perm[0, 1, 3, 2]"])
    page.get_by_label("Search tensors").clear()
    expect(selected(page)).to_be_in_viewport()


def test_layers_inside_bodies_can_be_opened(visit):
    page = visit("#model")
    pick(page, branching_onnx=branching())
    field(page, "N").fill("5")
    expect(outputs(page)).to_have_text("[5, 12]")
    expect(row(page, "else_branch")).to_contain_text("not run")
    row(page, "wide").click()
    expect(row(page, "wide").locator(".shape")).to_have_text("[5, 12]")
    expect(page.locator(".edge-label text")).to_have_text(["[5, 6]", "[6, 12]", "[5, 12]"])
    row(page, "y").click()
    expect(row(page, "wide")).to_have_count(0)


CUT_SHAPES = """() => [...document.querySelectorAll("#tensor-rows .shape div")].filter((line) => {
    const text = document.createRange();
    text.selectNodeContents(line);
    const [own, cell, row] = [text, line, line.closest(".row")].map((part) => part.getBoundingClientRect());
    return own.right > Math.min(cell.right + 1, row.right) || own.bottom > row.bottom;
}).map((line) => line.textContent)"""


def test_names_give_way_and_then_shapes_wrap(visit):
    names = [f"a_block_with_a_very_long_name_{'x' * 60}_{n}" for n in range(5)]
    pool = {"type": "Pooling", "params": {"kernel": 3, "strides": 2, "pads_begin": 1, "rounding_type": "floor"}}
    layers = [{"name": name, "inputs": [source], **pool} for source, name in zip(["x", *names], names, strict=False)]
    page = visit("#model", viewport={"width": 1280, "height": 800})
    pick(page, net_json=graph({"x": ["batch", 2048, "height", "width"]}, layers))
    last = page.locator("#tensor-rows .shape").last
    expect(last.locator("div")).to_have_text(["[batch, 2048, (height + 31)//32, (width + 31)//32]"])
    assert page.evaluate(CUT_SHAPES) == []

    field(page, "x").fill("batch, 2048, height_of_the_picture_in_pixels, width_of_the_picture_in_pixels")
    expect(last.locator("div").nth(1)).to_contain_text("height_of_the_picture")
    assert page.evaluate(CUT_SHAPES) == []
    page.set_viewport_size({"width": 360, "height": 800})
    expect(page.locator("#tensor-table")).to_contain_class("stacked")
    settle(page)
    assert page.evaluate(CUT_SHAPES) == []


def test_a_module_has_the_shape_of_its_result_and_not_of_a_by_product(visit):
    def within(module):
        return {"nn_module_stack": f"key,{module},Module"}

    norm = node("y", "native_layer_norm.default", input="x", normalized_shape=[8], eps=1e-5, metadata=within("norm"))
    norm["outputs"] += [tensor("mean"), tensor("rstd")]
    exported = program({"x": stored(2, 8)}, norm, node("z", "relu.default", self="y", metadata=within("act")))
    page = visit("#model")
    pick(page, net_pt2=archive(exported))
    expect(row(page, "rstd").locator(".shape")).to_have_text("[2, 1]")
    expect(row(page, "norm").locator(".shape")).to_have_text("[2, 8]")
