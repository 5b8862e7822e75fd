import gzip
import io
import lzma
import pickle
import zipfile

import pytest

import shapeinfer
from shapeinfer import UnknownFormatError


def zipped(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, "content")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x08\x08\x12\x07pytorch\x1a\x032.1:", "an ONNX model: install the plugin shapeinfer-onnx"),
        (b"ir_version: 8\ngraph {", "as text: install the plugin shapeinfer-onnx"),
        (b'<\n  ir_version: 8,\n  opset_import: ["" : 17]\n>', "shapeinfer-onnx"),
        (b'{"irVersion": "8", "graph": {}}', "shapeinfer-onnx"),
        ('<net version="11"/>'.encode("utf-16"), "IR of version 11: install the plugin shapeinfer-openvino"),
        (gzip.compress(b"<net/>"), "gzip-compressed: unpack"),
        (lzma.compress(b"<net/>"), "xz-compressed: unpack"),
        (zipped("archive/data.pkl"), "PyTorch file"),
        (b"\x89HDF\r\n\x1a\n", r"(?s)an HDF5 file.*load_model.*model\.keras"),
        (pickle.dumps({}), "a pickle"),
        (zipped("model.xml"), "a zip archive"),
        (b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0", "git lfs pull"),
        (b"\n<!DOCTYPE html><html>", "a web page"),
        (b"```json\n{}\n```", "code fence"),
        (b"<svg/>", "XML, but no OpenVINO IR"),
        (b'name: "a"\nlayer {\n', "Caffe"),
        (b" \n", "blank"),
        (b"\0\0\x80\x3f" * 9, "give the .xml as the model"),
        (b"hello", r"no format that is installed \(json, ir-legacy\)$"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named(load, data, message):
    with pytest.raises(UnknownFormatError, match=message):
        load(data)


def test_a_bin_points_to_its_xml(load, tiny, tmp_path):
    (tmp_path / "net.xml").write_text(tiny)
    (tmp_path / "net.bin").write_bytes(b"\x08\x03\x12" + bytes(64))  # weights can look like anything
    with pytest.raises(UnknownFormatError, match=r"give net\.xml as the model"):
        load(tmp_path / "net.bin")


def test_a_plugin_that_failed_is_not_said_to_be_missing():
    class Broken:
        @shapeinfer.hookimpl
        def shapeinfer_formats(self):
            raise ImportError("no module named onnx")

    with pytest.raises(UnknownFormatError, match="failed to load"):
        shapeinfer.load(b"\x08\x08\x12\x01a", registry=shapeinfer.builtin_registry().with_plugins({"onnx": Broken()}))
