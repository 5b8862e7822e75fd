"""The jobs that give an upload other input sizes."""

from __future__ import annotations

from shapeinfer_api.jobs import Engine, ModelRequest, given_sizes, load_upload, suffix_of
from shapeinfer_api.wire import encode

OPTIONS = ("fold", "changes")


def reshape_model(engine: Engine, request: ModelRequest) -> bytes:
    """Leaves the new file beside the upload, and gives its suffix."""
    model, inputs = load_upload(engine, request)
    request.leave_download(model.reshape(inputs, sizes=given_sizes(request), fold=request.fold).to_bytes())
    return suffix_of(engine, model)


def list_changes(engine: Engine, request: ModelRequest) -> bytes:
    model, inputs = load_upload(engine, request)
    return encode(model.reshape(inputs, sizes=given_sizes(request), fold=request.fold).to_json())
