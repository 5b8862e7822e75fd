"""Giving a decoder its sizes, by name."""

import re

import pytest
from playwright.sync_api import expect

from inspecting import field, graph, outputs, pick, row, settle
from small_models import decoder


@pytest.fixture
def page(visit):
    page = visit("#model", viewport={"width": 1280, "height": 800})
    pick(page, decoder_onnx=decoder())
    expect(outputs(page).first).to_have_text("[batch, seq, 32]")
    return page


def test_outputs_come_first_and_then_a_field_for_each_name(page):
    expect(page.locator("#size-fields label")).to_have_text(["batch", "seq", "total", "past"])
    places = [outputs(page).first, field(page, "batch"), field(page, "past"), field(page, "h0")]
    tops = [place.bounding_box()["y"] for place in places]
    assert tops == sorted(tops) and tops[-1] < 800
    expect(page.locator("#model-inputs input:visible")).to_have_count(4 + 3)
    expect(row(page, "head").locator(".mark")).to_have_text("output")
    expect(row(page, "layers.0").locator(".mark")).to_have_text("1 output")

    field(page, "past").fill("20")
    expect(outputs(page).nth(1)).to_have_text("[batch, 4, seq + 20, 8]")
    field(page, "seq").fill("one")
    expect(page.locator("#size-fields .field-error")).to_contain_text("whole number")
    expect(field(page, "seq")).to_have_attribute("aria-invalid", "true")


def test_usual_sizes_meet_the_conditions_and_keep_what_was_typed(page):
    field(page, "past").fill("100")
    button = page.get_by_role("button", name="Try usual sizes")
    expect(button).not_to_contain_text("past")
    said = dict(re.findall(r"(\w+)=(\d+)", button.inner_text()))
    assert int(said["total"]) == 100 + int(said["seq"])
    button.click()
    expect(outputs(page).nth(1)).to_have_text(f"[{said['batch']}, 4, {said['total']}, 8]")
    assert {name: field(page, name).input_value() for name in [*said, "past"]} == said | {"past": "100"}
    expect(page.locator("#problems")).to_contain_text("No problems")


def test_a_suggestion_says_which_size_it_sets(page):
    for name, size in {"batch": 1, "seq": 2, "past": 20, "total": 30}.items():
        field(page, name).fill(str(size))
    page.get_by_role("button", name="Set total=22").click()
    expect(page.locator("#problems")).to_contain_text("No problems")
    expect(field(page, "total")).to_have_value("22")
    expect(field(page, "mask")).to_have_value("batch, 1, 1, total")


def test_fields_follow_the_names_in_the_inputs(page):
    field(page, "total").fill("5")
    settle(page)
    field(page, "mask").fill("batch, 1, 1, width")
    expect(page.locator("#size-fields label")).to_have_text(["batch", "seq", "past", "width"])
    expect(page.locator("#problems")).to_contain_text("No problems")
    expect(field(page, "mask")).to_be_focused()


def test_no_size_is_called_free_where_a_layer_is_unknown(visit):
    page = visit("#model")
    pool = {"name": "pool", "type": "Pooling", "params": {"kernel": 3}, "inputs": ["x"]}
    pick(page, net_json=graph({"x": ["N", 1, "H", 8]}, [pool, {"name": "y", "type": "Nobody", "inputs": ["pool"]}]))
    expect(page.locator("#size-notes")).to_contain_text("there may be further rules")
    expect(page.locator(".size-rule")).to_have_text(["", "at least 3"])
