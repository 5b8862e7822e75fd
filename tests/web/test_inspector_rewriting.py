"""A model's cost, and making one with a baked-in batch dynamic or a decoder static."""

import onnx
from playwright.sync_api import expect

from inspecting import field, graph, outputs, pick
from small_models import decoder


def downloaded(page):
    with page.expect_download() as download:
        page.locator("#reshape-download").click()
    return onnx.load_from_string(download.value.path().read_bytes()).graph


def dims(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def test_the_cost_is_a_formula_and_then_a_number(visit):
    page = visit("#model")
    pick(page, decoder_onnx=decoder(1))
    # For each of 4 heads and each token: 8 * 8, and twice 8 * (past + seq).
    expect(page.locator("#cost .formula").first).to_have_text("64*batch*seq*(past + seq + 4)")
    expect(page.locator("#counted-at")).to_contain_text("batch=2")
    for name, size in {"batch": 1, "seq": 1, "past": 20, "total": 21}.items():
        field(page, name).fill(str(size))
    expect(page.locator("#cost strong")).to_have_text(["64", "1.6K"])
    expect(page.locator("#counted-at")).to_be_empty()


def test_a_baked_in_batch_is_explained_and_made_dynamic(visit):
    page = visit("#model?example=patches")
    advice = page.locator("#problems .error + .advice")
    expect(advice).to_contain_text("flatten reshapes to the constant [1, 3, 64]")
    advice.get_by_role("button", name="Make dynamic").click()
    shape = page.locator("#reshape").get_by_label("x")
    expect(shape).to_have_value("N, 3, 32, 32")
    expect(page.locator(".change").nth(1)).to_have_text("flatten now reshapes to [0, 3, 64]")

    shape.fill("N, C, 32, 32")
    expect(page.locator("#reshape .error")).to_contain_text("class_token")
    expect(page.locator("#reshape-download")).to_be_disabled()

    shape.fill("N, 3, 32, 32")
    assert dims(downloaded(page).output[0]) == ["N", 65, 3]
    page.get_by_role("button", name="Open the new model").click()
    expect(page.locator("#model-name")).to_have_text("patches.reshaped.onnx")
    field(page, "N").fill("4")
    expect(outputs(page)).to_have_text("[4, 65, 3]")


def test_a_decoder_is_frozen_at_the_typed_sizes(visit):
    page = visit("#model")
    pick(page, decoder_onnx=decoder(1))
    field(page, "past").fill("20")
    field(page, "seq").fill("1")
    page.get_by_role("button", name="Freeze").click()
    expect(page.locator("#reshape").get_by_label("total")).to_have_value("21")
    page.locator("#reshape").get_by_label("batch").fill("3")
    expect(page.locator(".change").first).to_have_text("input h0 is now [3, 4, 1, 8]")
    assert dims(downloaded(page).output[1]) == [3, 4, 21, 8]


def test_advice_is_chosen_by_its_code_whatever_the_names_say(visit):
    name = "`shapeinfer reshape`; --size x"
    page = visit("#model")
    layer = {"name": name, "type": "Reshape", "params": {"dim": [1, 6]}, "inputs": ["a"]}
    pick(page, net_json=graph({"a": ["N", 2, 3], "b": ["N", 4]}, [layer]))
    field(page, "a").fill("2, 2, 3")
    expect(page.locator(".advice > span")).to_have_text(
        [
            f"{name} reshapes to the constant [1, 6], which forces N == 1; the target [-1, 6] would free it.",
            "N is still open in other inputs. A number under Sizes is set in all of them.",
        ]
    )
