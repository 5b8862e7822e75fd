"""The model inspector, as a person uses it."""

import json
import os
import struct
from itertools import product
from urllib.parse import quote

import onnx
from playwright.sync_api import expect

from harness import ROOT, serving
from inspecting import drop, field, graph, labels, outputs, pick, row, selected

HOSTILE = [
    '<img src=x onerror="window.hacked=1">',
    "</text></svg><script>window.hacked=1</script>",
    "__proto__",
    "constructor",
    "a&tensor=b#c%20 '\"",
]


def test_a_unet_fails_and_then_works_at_the_suggested_size(visit):
    page = visit("#model")
    pick(page, unet_onnx=(ROOT / "examples" / "unet.onnx").read_bytes())
    expect(outputs(page)).to_have_text("[N, 2, H, W]")
    expect(page.locator(".size .rule span")).to_have_text(["any size", "a multiple of 16", "a multiple of 16"])

    shape = page.get_by_label("x", exact=True)
    shape.clear()
    shape.press_sequentially("1, 3, 250, 320")
    # 250 is halved to 125, 62, 31 and 15, and twice 15 is not 31.
    expect(page.locator("#problems .error")).to_contain_text(["skip3"])
    expect(selected(page)).to_have_text("skip3")
    expect(page.locator(".edge-label text")).to_have_text(["[1, 64, 31, 40]", "[1, 64, 30, 40]", "unknown"])
    expect(page.locator("#explanation .step .link")).to_have_text(["pool4", "grow3"])
    expect(page.locator(".nearest button")).to_have_text(["Set H=240", "Set H=256"])
    expect(page.locator("#download")).to_be_disabled()

    page.get_by_role("button", name="Set x to [1, 3, 256, 320]").click()
    expect(page.locator("#problems")).to_contain_text("No problems")
    expect(shape).to_have_value("1, 3, 256, 320")
    expect(outputs(page)).to_have_text("[1, 2, 256, 320]")
    # During skip0, two tensors of 8 channels and one of 16 are alive: 32 * 256 * 320 * 4 bytes.
    expect(page.locator(".peak")).to_have_text("Peak 10.0 MiB at skip0")

    with page.expect_download() as download:
        page.locator("#download").click()
    assert download.value.suggested_filename == "unet.annotated.onnx"
    saved = {info.name: info for info in onnx.load_from_string(download.value.path().read_bytes()).graph.value_info}
    assert [dim.dim_value for dim in saved["pool4"].type.tensor_type.shape.dim] == [1, 64, 16, 20]

    shape.fill("1, 3, 256, 330")
    page.get_by_role("button", name="Set W=320").click()
    expect(shape).to_have_value("1, 3, 256, 320")
    shape.fill("1, 3, 256, 3+")
    expect(page.locator("#model-inputs .field-error")).to_contain_text("'3+' is no size")
    page.get_by_role("button", name="As in the file").click()
    expect(outputs(page)).to_have_text("[N, 2, H, W]")


def test_browsing_an_example_by_keyboard(visit):
    page = visit("#model")
    page.get_by_role("button", name="JSON graph").press("Enter")
    page.get_by_role("button", name="Try usual sizes").press("Enter")
    expect(outputs(page)).to_have_text("[2, 2, 224, 224]")
    expect(field(page, "N")).to_be_focused()
    page.locator("#theme").focus()
    page.keyboard.press("/")
    page.keyboard.type("pooling")
    expect(page.locator("#tensor-count")).to_have_text("4 of 24")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowDown")
    expect(selected(page)).to_have_text("pool2:0")
    expect(page.locator("#explanation .trace").nth(2).locator(".step .dim")).to_have_text(["224", "112", "56"])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#selected-name")).to_have_text("down2:0")
    expect(page.locator(".node .name")).to_have_text(["pool1", "down2", "pool2", "skip2"])
    expect(page.locator(".node.current")).to_be_focused()

    page.locator(".plot").click(position={"x": 64, "y": 60})
    expect(page.locator("#selected-name")).to_have_text("down1:0")


def test_a_file_with_fixed_sizes_tells_which_others_work(visit):
    page = visit("#model?example=ir")
    expect(outputs(page)).to_have_text("[1, 8, 16, 16]")
    # The convolution halves, rounding up, and the pooling then needs 2.
    page.get_by_label("image", exact=True).fill("1, 3, 2, 64")
    page.get_by_role("button", name="Set H=3").click()
    expect(outputs(page)).to_have_text("[1, 8, 1, 16]")
    page.get_by_role("button", name="As in the file").click()
    page.get_by_role("button", name="Set [N, C, H, W]").click()
    expect(page.locator(".size").last).to_have_text("Wat least 3")


def test_a_dropped_ir_is_read_with_its_weights(visit):
    xml = """<net name="n" version="5"><layers>
      <layer id="0" name="x" type="Input" precision="FP32"><output><port id="0"><dim>24</dim></port></output></layer>
      <layer id="1" name="to" type="Const" precision="I32"><output><port id="0"><dim>2</dim></port></output>
        <blobs><custom offset="0" size="8"/></blobs></layer>
      <layer id="2" name="y" type="Reshape" precision="FP32"><input><port id="0"/><port id="1"/></input>
        <output><port id="2"/></output></layer></layers>
      <edges><edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
        <edge from-layer="1" from-port="0" to-layer="2" to-port="1"/></edges></net>"""
    page = visit()
    drop(page, {"net.bin": struct.pack("<2i", 4, -1), "net.xml": xml.encode()})
    expect(outputs(page)).to_have_text("[4, 6]")
    expect(page.locator("#model-name")).to_have_text("net.xml + net.bin")


def test_external_data_may_come_along(visit):
    page = visit("#model")
    pick(page, unet_onnx=(ROOT / "examples" / "unet.onnx").read_bytes(), **{"unet.onnx_data": b"weights"})
    expect(outputs(page)).to_have_text("[N, 2, H, W]")


def test_a_large_file_is_sent_again_only_on_request(visit, tmp_path):
    with (tmp_path / "net.bin").open("wb") as weights:
        weights.truncate(65 << 20)
    page = visit("#model")
    page.set_input_files("#file-picker", [ROOT / "examples" / "tiny-legacy.xml", tmp_path / "net.bin"])
    expect(outputs(page)).to_have_text("[1, 8, 16, 16]")
    expect(page.locator("#working")).to_be_empty()
    page.get_by_label("image", exact=True).fill("2, 3, 128, 64")
    expect(page.get_by_text("press Enter")).to_be_visible()
    expect(page.locator("#verdict")).to_have_css("opacity", "0.45")
    assert page.locator("#working").text_content() == ""
    page.keyboard.press("Enter")
    expect(outputs(page)).to_have_text("[2, 8, 32, 16]")
    expect(page.get_by_text("press Enter")).to_be_hidden()
    page.get_by_role("button", name="Explain them").click()
    expect(page.locator("#explanation .trace")).to_have_count(4)


def test_a_file_past_the_limit_is_refused_in_words(visit):
    with serving(SHAPEINFER_MAX_UPLOAD_BYTES=1000) as server:
        page = visit("#model", origin=f"http://127.0.0.1:{server.port}")
        pick(page, net_onnx=bytes(8 << 20))
        expect(page.locator("#notice")).to_contain_text("SHAPEINFER_MAX_UPLOAD_BYTES")


def test_files_that_cannot_be_used(visit, tmp_path):
    page = visit("#model")
    pick(page, a_json=b"{}", b_json=b"{}")
    expect(page.locator("#notice")).to_contain_text("Expected one model")
    pick(page, notes_txt=b"no model at all")
    expect(page.locator("#notice .error")).to_contain_text("format")
    expect(page.get_by_text("Drop a model here")).to_be_visible()

    path = tmp_path / "net.json"
    path.write_bytes(graph({"x": [1, 2]}, [{"name": "y", "type": "ReLU", "inputs": ["x"]}]))
    page.set_input_files("#file-picker", path)
    expect(page.locator("#explanation .trace")).to_have_count(2)
    os.utime(path, (0, 86_400))
    page.get_by_label("x", exact=True).fill("3, 4")
    expect(page.locator("#problems")).to_contain_text("net.json has changed")
    expect(page.locator("#trouble")).to_be_hidden()


def test_names_are_only_ever_text(visit):
    image, script, proto, constructor, query = HOSTILE
    layers = [
        {"name": image, "type": "ReLU", "inputs": [proto]},
        {"name": query, "type": "Concat", "params": {"axis": 0}, "inputs": [image, constructor]},
        {"name": script, "type": image, "inputs": [query]},
    ]
    page = visit("#model")
    pick(page, **{f"{image}_json": graph({proto: [2, 3], constructor: [4, 3]}, layers)})
    expect(page.locator("#model-name")).to_have_text(f"{image}.json")
    expect(page.locator("#problems .link")).to_have_text(script)
    expect(page.locator("#model-inputs label")).to_have_text([proto, constructor])
    page.get_by_label(proto, exact=True).fill("5, 3")
    page.get_by_role("gridcell", name=f"{query}:0").click()
    expect(page.locator("#explanation h3").first).to_have_text("Axis 0 is 9")
    expect(page.get_by_role("button", name=f"ReLU {image}")).to_be_visible()
    assert page.locator("main img, main script").count() == 0

    page.goto(f"{page.url.partition('#')[0]}#layer?type=ReLU&shape.0={quote(image)}&p.{quote('<img src=x>')}=1")
    expect(page.locator("#layer-form label", has_text="<img src=x>")).to_be_visible()
    expect(page.locator("#layer-answer .error")).to_contain_text("<img")
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.hacked") is None


def test_ten_thousand_rows_need_only_a_screenful_of_elements(visit):
    layers = [{"name": f"t{n + 1}", "type": "ReLU", "inputs": [f"t{n}"]} for n in range(10_000)]
    page = visit("#model")
    pick(page, chain_json=graph({"t0": {"shape": [1, 256], "dtype": "float32"}}, layers))
    expect(page.locator("#tensor-count")).to_have_text("10,001")
    page.locator("#tensor-table").evaluate("(table) => (table.scrollTop = table.scrollHeight / 2)")
    expect(row(page, "t5005:0")).to_be_in_viewport()
    assert labels(page).count() < 60
    page.locator("#tensor-table").press("End")
    expect(selected(page)).to_have_text("t10000:0")
    expect(selected(page)).to_be_in_viewport()
    page.get_by_label("Search tensors").fill("T777")
    expect(page.locator("#tensor-count")).to_have_text("11 of 10,001")
    page.get_by_label("Search tensors").fill("nothing")
    expect(page.get_by_text("No tensor matches.")).to_be_visible()


def test_nearest_sizes_agree_with_counting(visit):
    cases, wanted = [], []
    for low, high, (period, residues), size in product(
        (1, 9), (None, 30), [(1, [0]), (16, [0]), (8, [1, 2, 7])], range(1, 50)
    ):
        valid = [n for n in range(low, (high or 100) + 1) if n % period in residues]
        cases.append([size, {"min": low, "max": high, "period": period, "residues": residues}])
        wanted.append([n for n in valid if n <= size][-1:] + [n for n in valid if n >= size][:1])
    script = """async (cases) => {
        const { validAround } = await import("./web/inspector/sizes.js");
        return JSON.parse(cases).map(([size, rule]) => validAround(size, rule));
    }"""
    assert visit("#model").evaluate(script, json.dumps(cases)) == wanted
