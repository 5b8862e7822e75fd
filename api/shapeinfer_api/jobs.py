"""The work behind each request: plain functions from what was sent to the answer's bytes.

They run on the event loop or in a pool worker, so they take everything as arguments that can be pickled.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import shapeinfer
from shapeinfer import Model, Registry, ShapeInferError, TimeBudget, UnknownFormatError
from shapeinfer.errors import quote
from shapeinfer.graph import Blob
from shapeinfer_api.failures import Failure, failure_of, too_large
from shapeinfer_api.schemas import BatchRequest, LayerRequest, LayoutRequest
from shapeinfer_api.settings import Settings
from shapeinfer_api.storage import storing
from shapeinfer_api.wire import check_object, decode, encode

_FILE_NAME = re.compile(rb"[^\x00-\x1f]{1,500}\.(onnx|xml|json)")


class Engine(NamedTuple):
    """What every job works with."""

    settings: Settings
    registry: Registry


Given = TypeVar("Given")
Job: TypeAlias = Callable[[Engine, Given], bytes]


@dataclass(frozen=True)
class ModelRequest:
    """An upload that lies in temporary files, and what is asked of it."""

    model: Path
    weights: Path | None
    inputs: bytes | None
    tensor: str | None
    tensors: list[str] | None
    layers: bool
    summary: bool
    details: bool
    sizes: bytes | None = None
    signature: str | None = None
    fold: bool = False
    fields: dict[str, str] = field(default_factory=dict)  # those of the job's own text fields that were given

    @property
    def download(self) -> Path:
        return self.model.with_name("download")

    def leave_download(self, content: bytes) -> None:
        with storing():
            self.download.write_bytes(content)


def installed_registry(settings: Settings) -> Registry:
    return shapeinfer.builtin_registry().with_installed_plugins(allow=settings.plugins, block=settings.block_plugins)


def infer_layer(engine: Engine, body: bytes, *, cost: bool = False) -> bytes:
    return encode(_layer_answer(engine.registry, decode(body), cost))


def infer_batch(engine: Engine, body: bytes, *, cost: bool = False) -> bytes:
    request = decode(body)
    check_object(request, BatchRequest)
    layers = request["layers"]
    if not isinstance(layers, list):
        detail = f"layers: expected a list, found {quote(layers)}"
        raise Failure("invalid_request", detail, expected="a list", field="layers")
    if len(layers) > engine.settings.max_batch:
        raise too_large("the number of layers in the batch", "max_batch", engine.settings.max_batch, len(layers))
    results = []
    for layer in layers:
        TimeBudget.check()
        try:
            results.append(encode(_layer_answer(engine.registry, layer, cost)))
        except (ShapeInferError, Failure) as error:
            results.append(encode({"error": failure_of(error).to_json()}))
    return b'{"results":[%b]}' % b",".join(results)


def _layer_answer(registry: Registry, layer: Any, cost: bool) -> dict[str, Any]:
    check_object(layer, LayerRequest)
    inputs = layer.get("inputs")
    domain = layer.get("domain")
    result = shapeinfer.infer(
        layer["type"],
        () if inputs is None else inputs,
        layer.get("params"),
        domain="ie" if domain is None else domain,
        version=layer.get("version"),
        num_outputs=layer.get("num_outputs"),
        registry=registry,
    )
    if cost:
        return result.to_json() | shapeinfer.layer_cost(result).to_json()
    return result.to_json()


def describe_layout(engine: Engine, body: bytes) -> bytes:
    request = decode(body)
    check_object(request, LayoutRequest)
    layout = shapeinfer.layout(
        request["shape"], dtype=request.get("dtype"), minor_to_major=request.get("minor_to_major")
    )
    return encode(layout.to_json(index=request.get("index"), steps=request.get("steps"), border=request.get("border")))


def infer_model(engine: Engine, request: ModelRequest) -> bytes:
    model, inputs = load_upload(engine, request)
    result = model.infer(inputs, sizes=given_sizes(request))
    answer = result.to_json(tensors=request.tensors)
    if request.layers:
        answer["layers"] = [layer.to_json() for layer in result.layers]
    if request.summary:
        answer["summary"] = result.summary().to_json()
    if request.details:
        answer["details"] = model.details(result)
    return encode(answer)


def model_sizes(engine: Engine, request: ModelRequest) -> bytes:
    model, inputs = load_upload(engine, request)
    return encode(model.compile(inputs, sizes=given_sizes(request)).sizes().to_json())


def explain_tensor(engine: Engine, request: ModelRequest) -> bytes:
    model, inputs = load_upload(engine, request)
    return encode(model.explain(request.tensor or "", inputs, sizes=given_sizes(request)).to_json())


def annotate_model(engine: Engine, request: ModelRequest) -> bytes:
    """Gives the format's suffix. The file itself may be huge, so it goes beside the upload, not through the server."""
    model, inputs = load_upload(engine, request)
    request.leave_download(model.annotate(model.infer(inputs, sizes=given_sizes(request))))
    return suffix_of(engine, model)


def suffix_of(engine: Engine, model: Model) -> bytes:
    return next(format.suffix for format in engine.registry.formats if format.name == model.format).encode()


def given_sizes(request: ModelRequest) -> Any:
    return decode(request.sizes, "the field 'sizes'") if request.sizes else None


def load_upload(engine: Engine, request: ModelRequest) -> tuple[Model, Any]:
    inputs = decode(request.inputs, "the field 'inputs'") if request.inputs else None
    # A Blob has no path, so no reader can open a file that the upload names.
    weights = None if request.weights is None else Blob(request.weights)
    model = Blob(request.model)
    try:
        return shapeinfer.load(model, weights, signature=request.signature, registry=engine.registry), inputs
    except UnknownFormatError as error:
        if _FILE_NAME.fullmatch(model.read(0, 512)):
            error.message = "expected a file's content, found its name; with curl, write -F model=@FILE"
        raise
