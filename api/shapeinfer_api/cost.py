"""The job that tells what an upload costs."""

from __future__ import annotations

import re
from typing import Any

from shapeinfer_api.jobs import Engine, ModelRequest, given_sizes, load_upload
from shapeinfer_api.wire import encode

FIELDS = {
    "depth": "List modules only to this depth; by default all.",
    "largest": "A size's name: asks for its greatest valid value within the budget.",
    "max_bytes": "A budget for the parameters and the peak activations together, such as 8GiB.",
    "max_macs": "A budget for the multiply-accumulates, such as 4G.",
}


def model_cost(engine: Engine, request: ModelRequest) -> bytes:
    model, inputs = load_upload(engine, request)
    options: dict[str, Any] = dict(request.fields)
    if re.fullmatch(r"[0-9]{1,9}", options.get("depth", "")):
        options["depth"] = int(options["depth"])  # any other text is refused by the core
    return encode(model.cost(inputs, sizes=given_sizes(request), **options).to_json())
