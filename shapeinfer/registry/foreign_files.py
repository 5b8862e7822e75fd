"""Telling a user what a file that no format reads is, and which plugin would read it."""

from __future__ import annotations

import re

from shapeinfer.errors import UnknownFormatError
from shapeinfer.formats.archives import zip_members
from shapeinfer.formats.format import Source
from shapeinfer.formats.ir import version_of
from shapeinfer.formats.text import preview
from shapeinfer.registry.hints import where_to_find
from shapeinfer.registry.registry import Registry

_HEAD = 4096
_CONVERT = "convert it to ONNX"
_SAVE_AS_KERAS = (
    "save it again with Keras 3, and give the .keras:\n"
    '  keras.saving.load_model("model.h5", compile=False).save("model.keras")'
)
_EXPORT = (
    "Export the nn.Module that it comes from, and give the .pt2:\n"
    "  program = torch.export.export(model.eval(), (example_input,))\n"
    '  torch.export.save(program, "model.pt2")'
)

# ir_version comes first, and then another field of ModelProto.
_ONNX_BINARY = re.compile(rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42\x72]")
_ONNX_TEXT = re.compile(r'\s*(?:#.*\s*)*+(?:<\s*)?ir_version\s*:|\s*\{\s*"(?:irVersion|ir_version)"')
# A SavedModel begins as ONNX's first version does, but a message follows where that has its producer's name.
_SAVED_MODEL_BINARY = re.compile(rb"\x08\x01\x12[\x80-\xff]{0,9}[\x00-\x7f][\x0a\x12]")
_SAVED_MODEL_TEXT = re.compile(r"\s*(?:#.*\s*)*+saved_model_schema_version\s*:")
# A node, with its name and then its operation.
_GRAPH_DEF_BINARY = re.compile(rb"(?:\x0a[\x80-\xff]{0,9}[\x00-\x7f]){2}[!-~]++\x12")
_GRAPH_DEF_TEXT = re.compile(r"\s*(?:#.*\s*)*+node\s*:?\s*\{")
_KERAS_JSON = re.compile(r'(?s)\s*\{.{0,200}?"class_name"\s*:\s*"(?:Functional|Sequential)"')

# What a file begins with, and what the file then is. The first match counts.
_BINARY = (
    (rb"\x1f\x8b", "gzip-compressed: unpack it first"),
    (rb"\xfd7zXZ\x00", "xz-compressed: unpack it first"),
    (rb"BZh[1-9]", "bzip2-compressed: unpack it first"),
    (rb"\x28\xb5\x2f\xfd", "Zstandard-compressed: unpack it first"),
    (rb".{257}ustar", "a tar archive: unpack it first"),
    (rb"\x80[\x02-\x05]", f"a pickle, such as an old PyTorch checkpoint, and is never loaded. {_EXPORT}"),
    (rb"PK\x03\x04", "a zip archive: unpack it first"),
    (rb".{4}ORTM", "in onnxruntime's .ort format: give the .onnx that it was made from"),
    (rb"\x89HDF\r\n", f"an HDF5 file. If it is a Keras model, and not just its weights, {_SAVE_AS_KERAS}"),
    (rb"GGUF", "a GGUF file, which holds weights and no graph"),
    (rb'.{4}\x00{4}\{"', "a safetensors file, which holds weights and no graph"),
    (rb"\x93NUMPY", "a NumPy array, and no model"),
    (rb"\x89PNG|\xff\xd8\xff", "an image, and no model"),
)
_TEXT = (
    (r"version https://git-lfs", "a Git LFS pointer: fetch the real file with `git lfs pull`"),
    (r"(?i)\s*<(?:!doctype\s+html|html)", "a web page: download the raw file, not the page that shows it"),
    (r"\s*```", "in a Markdown code fence: take out the lines with the backticks"),
    (r"\s*<", "XML, but no OpenVINO IR, whose root is <net>"),
    (r"\s*[{\[]", 'JSON or like it, but no JSON graph, which is an object with "inputs" and "layers"'),
    (r"(?ms).*^layers?\s*\{", f"a Caffe network: {_CONVERT}"),
    (r"\s*\Z", "blank"),
)


def unknown_format(source: Source, registry: Registry) -> UnknownFormatError:
    names = [format.name for format in registry.formats]
    if what := _recognise(source, registry):
        return UnknownFormatError(f"the file is {what}", expected=names)
    message = f"the file is in no format that is installed ({', '.join(names)})"
    if _is_binary(source.data.read(0, _HEAD)):
        message += "; if it is an IR's .bin, give the .xml as the model and this file as its weights"
    return UnknownFormatError(message, expected=names)


def _is_binary(head: bytes) -> bool:
    text = preview(head)[:-1]  # the head may end inside a character
    return b"\0" in head or "\N{REPLACEMENT CHARACTER}" in text


def _recognise(source: Source, registry: Registry) -> str | None:
    """The words that follow "the file is"."""
    head = source.data.read(0, _HEAD)
    text = preview(head)
    path = source.path
    if path and path.suffix.lower() == ".bin" and (xml := path.with_suffix(".xml")).is_file():
        return f"an IR's weights: give {xml.name} as the model"
    if version := version_of(source):
        return _for_plugin(f"an OpenVINO IR of version {version}", "openvino", registry)
    if what := _recognise_tensorflow(head, text):
        return _for_plugin(what, "tensorflow", registry)
    if _ONNX_BINARY.match(head):
        return _for_plugin("an ONNX model", "onnx", registry)
    if _ONNX_TEXT.match(text):
        return _for_plugin("an ONNX model as text", "onnx", registry)
    if head.startswith(b"PK\x03\x04") and (archive := _recognise_archive(source, registry)):
        return archive
    for magic, what in _BINARY:
        if re.match(magic, head, re.DOTALL):
            return what
    for opening, what in _TEXT:
        if re.match(opening, text):
            return what
    return None


def _recognise_tensorflow(head: bytes, text: str) -> str | None:
    if _SAVED_MODEL_BINARY.match(head) or _SAVED_MODEL_TEXT.match(text):
        return "a TensorFlow SavedModel"
    if _GRAPH_DEF_BINARY.match(head) or _GRAPH_DEF_TEXT.match(text):
        return "a TensorFlow GraphDef"
    if head[4:8] == b"TFL3":
        return "a TensorFlow Lite model"
    return "a Keras model as JSON" if _KERAS_JSON.match(text) else None


def _recognise_archive(source: Source, registry: Registry) -> str | None:
    names = {member.rpartition("/")[2] for member in zip_members(source.data)}
    if not names:
        return "a zip archive that is cut short or damaged"
    if "archive_format" in names or "serialized_exported_program.json" in names:
        return _for_plugin("a PyTorch exported program", "torch", registry)
    if {"config.json", "metadata.json"} <= names:
        return _for_plugin("a Keras model", "tensorflow", registry)
    if "constants.pkl" in names:
        return f"a PyTorch file in TorchScript, which holds code and no graph of operators. {_EXPORT}"
    if "data.pkl" in names:
        return f"a PyTorch file from torch.save: a checkpoint, which holds no graph. {_EXPORT}"
    return None


def _for_plugin(what: str, name: str, registry: Registry) -> str:
    plugin = next((plugin for plugin in registry.plugins if plugin.name == name), None)
    if plugin is None:
        return f"{what}: install the plugin {where_to_find(name)} to read it"
    if plugin.status == "loaded":
        return f"{what}, which the installed plugin shapeinfer-{name} doesn't read"
    return f"{what}, which needs the plugin shapeinfer-{name}; {plugin.error or 'that is blocked by a setting'}"
