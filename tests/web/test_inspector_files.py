"""Opening files: every format, an IR's .bin, and never an answer that is stale or another file's."""

import json
import lzma

import pytest
from playwright.sync_api import expect

import shapeinfer
from harness import ROOT
from inspecting import drop, field, graph, open_api_page, outputs, pick, row, settle
from small_models import RESHAPING_BIN, RESHAPING_IR, decoder
from torch_programs import archive, node, program, stored, zipped

RECORDED = ROOT / "plugins" / "tensorflow" / "tests"
SAVED_MODEL = lzma.decompress((RECORDED / "recorded/tensorflow/tagger.pb.xz").read_bytes())
RELU = graph({"x": ["N", 7]}, [{"name": "y", "type": "ReLU", "inputs": ["x"]}])
DIMMED = ("opacity", "0.45")


def keras_file():
    layers = [
        {"module": "keras.layers", "class_name": "InputLayer", "config": {"name": "x", "batch_shape": [None, 4]}},
        {"module": "keras.layers", "class_name": "Dense", "config": {"name": "dense", "units": 3}},
    ]
    config = {"module": "keras", "class_name": "Sequential", "config": {"name": "net", "layers": layers}}
    return zipped({"config.json": json.dumps(config), "metadata.json": '{"keras_version": "3.9.0"}'})


def test_every_installed_format_can_be_dropped(visit):
    exported = program({"x": stored(2, 4)}, node("y", "relu.default", self="x"))
    models = {
        "PyTorch .pt2 · opset aten 10 · PyTorch 2.9": archive(
            exported | {"torch_version": "2.9", "opset_version": {"aten": 10}}
        ),
        "Keras 3.9.0": keras_file(),
        "SavedModel · TensorFlow 2.": SAVED_MODEL,
        "GraphDef": lzma.decompress((RECORDED / "recorded/tensorflow/calls_v2.pb.xz").read_bytes()),
        "TensorFlow Lite · MLIR Converted": (RECORDED / "tflite/recorded/control_flow.tflite").read_bytes(),
        "OpenVINO IR version": (ROOT / "examples" / "tiny-legacy.xml").read_bytes(),
        "JSON graph": RELU,
    }
    page = visit("#model")
    expect(page.locator("#formats")).to_contain_text("TensorFlow Lite")
    for index, (facts, content) in enumerate(models.items()):
        drop(page, {f"model{index}": content})
        expect(page.locator("#model-facts")).to_contain_text(facts)
        expect(page.locator("#problems")).to_contain_text("No problems")
        expect(page.locator("#make-dynamic")).to_be_hidden()
        expect(page.locator("#download")).to_be_visible(visible="OpenVINO" in facts)


def test_a_saved_model_s_folder_and_its_signatures(visit, tmp_path):
    (tmp_path / "variables").mkdir()
    (tmp_path / "saved_model.pb").write_bytes(SAVED_MODEL)
    (tmp_path / "fingerprint.pb").write_bytes(b"print")
    page = visit("#model")
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})
    expect(page.locator("#model-outputs .link")).to_have_text(["best", "tags"])
    page.get_by_label("Signature").select_option("embed")
    expect(page.locator("#model-outputs .link")).to_have_text(["vectors"])


def test_a_bin_joins_only_an_ir(visit):
    page = visit("#model?example=unet")
    expect(outputs(page)).to_have_text("[N, 2, H, W]")
    pick(page, pytorch_model_bin=b"weights")
    expect(page.locator("#notice .error")).to_contain_text("only an IR has a .bin")
    expect(page.locator("#model-name")).to_have_text("unet.onnx")
    expect(page.locator("#verdict")).to_have_css(*DIMMED)
    pick(page, net_xml=RESHAPING_IR)
    expect(page.locator("#model-name")).to_have_text("net.xml")


def test_a_missing_bin_is_one_message_and_adding_it_keeps_the_sizes(visit, tmp_path):
    page = visit("#model")
    pick(page, net_xml=RESHAPING_IR)
    expect(page.locator("#problems .problem")).to_have_count(1)
    expect(page.locator("#problems .warning")).to_contain_text(".bin wasn't given")
    field(page, "x_0").fill("5")
    pick(page, net_bin=RESHAPING_BIN)
    expect(outputs(page)).to_have_text("[5, 4, 6]")
    expect(page.locator("#problems")).to_contain_text("No problems")

    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    saved.with_suffix(".bin").write_bytes(RESHAPING_BIN)
    assert saved.name == "net.xml"  # so that any tool finds net.bin
    assert shapeinfer.load(saved).infer()["out"].shape == (5, 4, 6)


def test_the_bin_may_come_first(visit):
    page = visit("#model")
    pick(page, net_bin=RESHAPING_BIN)
    expect(page.locator("#notice")).to_contain_text("net.bin is waiting")
    pick(page, net_xml=RESHAPING_IR)
    expect(outputs(page)).to_have_text("[x_0, 4, 6]")
    field(page, "x").fill("3, 24")
    pick(page, net_xml=RESHAPING_IR, net_bin=RESHAPING_BIN[:16] + (-1).to_bytes(8, "little", signed=True))
    row(page, "Constants").click()
    row(page, "to:0").click()
    expect(page.locator("#facts")).to_contain_text("[0, 4, -1]")
    expect(outputs(page)).to_have_text("[3, 4, 6]")


def test_a_wrong_bin_is_suspected_by_name_and_by_length(visit):
    page = visit("#model")
    pick(page, net_xml=RESHAPING_IR, other_bin=RESHAPING_BIN)
    problems = expect(page.locator("#problems .problem"))
    problems.to_contain_text(["named like net.xml"])
    problems.to_have_count(1)
    pick(page, net_bin=RESHAPING_BIN + bytes(976))
    problems.to_contain_text(["1000 bytes where the model uses 24"])
    pick(page, net_bin=bytes(3))
    problems.to_contain_text(["3 bytes where the model needs 24"])


@pytest.fixture
def failing(visit):
    page = visit("#model?example=unet-250")
    expect(page.locator("#verdict .error")).to_contain_text("skip3")
    settle(page)
    return page


def expect_the_old_answer(page, opacity):
    expect(page.locator("#model-name")).to_have_text("unet.onnx")
    expect(page.locator("#verdict .error")).to_contain_text("skip3")
    for part in ("#verdict", "#model-outputs", ".network", ".selection"):
        expect(page.locator(part)).to_have_css("opacity", opacity)


def test_two_models_at_once_dim_the_old_answer_and_keep_its_error(failing):
    pick(failing, a_json=RELU, b_json=RELU)
    expect(failing.locator("#notice")).to_contain_text("Expected one model")
    expect_the_old_answer(failing, "0.45")
    failing.get_by_role("button", name="Back to unet.onnx").click()
    expect_the_old_answer(failing, "1")


def test_an_unreachable_server_does_so_too(failing):
    failing.route("**/v1/models/**", lambda route: route.abort())
    field(failing, "H").fill("256")
    expect(failing.locator("#trouble")).to_be_visible()
    expect_the_old_answer(failing, "0.45")
    expect(failing.locator("#download")).to_be_disabled()
    pick(failing, a_json=RELU)
    expect(failing.locator("#notice")).to_contain_text("Reading a.json")
    expect_the_old_answer(failing, "0.45")
    failing.unroute("**/v1/models/**")
    failing.get_by_role("button", name="Try again").click()
    expect(outputs(failing)).to_have_text("[N, 7]")


# Holds back the answers that come while `holding` is set, and is deaf to aborts, as an answer that is under way is.
HOLD_ANSWERS = """() => {
    const send = window.fetch;
    Object.assign(window, { holding: true, held: [] });
    window.fetch = async (path, options) => {
        const isHeld = window.holding;
        const response = await send(path, { ...options, signal: null });
        const whole = new Response(await response.blob(), response);
        if (isHeld) await new Promise((resolve) => window.held.push(resolve));
        return whole;
    };
}"""
RELEASE = "async () => { for (const go of held.splice(0)) go(); await new Promise((end) => setTimeout(end, 300)); }"


def test_late_answers_are_never_shown(visit):
    page = visit("#model")
    pick(page, decoder_onnx=decoder(1))
    expect(page.locator("#cost .formula").first).to_be_visible()
    settle(page)
    page.evaluate(HOLD_ANSWERS)

    def overtake(late, early):
        page.evaluate("holding = true")
        late()
        expect(page.locator("#working")).not_to_be_empty()
        while not page.evaluate("held.length"):
            page.wait_for_timeout(20)
        page.evaluate("holding = false")
        early()
        settle(page)
        page.evaluate(RELEASE)

    overtake(lambda: field(page, "batch").fill("3"), lambda: field(page, "batch").fill("4"))
    expect(outputs(page).first).to_have_text("[4, seq, 32]")
    overtake(lambda: row(page, "h0").click(), lambda: pick(page, a_json=RELU))
    expect(page.locator("#explanation h3")).to_have_text(["Axis 0 is N", "Axis 1 is 7"])
    overtake(lambda: pick(page, decoder_onnx=decoder(1)), lambda: pick(page, b_json=RELU))
    expect(page.locator("#model-name")).to_have_text("b.json")
    expect(page.locator("#cost")).not_to_contain_text("seq")


def test_going_to_the_api_page_and_back_keeps_the_model_and_stores_nothing(visit):
    page = visit("#model")
    pick(page, net_xml=RESHAPING_IR, net_bin=RESHAPING_BIN)
    field(page, "x_0").fill("5")
    api = open_api_page(page)
    assert api.evaluate("indexedDB.databases()") == []
    api.close()
    expect(outputs(page)).to_have_text("[5, 4, 6]")
    expect(page.locator("#model-name")).to_have_text("net.xml + net.bin")
