import json

import pytest


@pytest.fixture
def graph_file(tmp_path):
    """Write a JSON graph. A layer is (name, type, inputs) or (name, type, inputs, params)."""

    def write(inputs, *layers):
        keys = ("name", "type", "inputs", "params")
        path = tmp_path / "graph.json"
        path.write_text(json.dumps({"inputs": inputs, "layers": [dict(zip(keys, x, strict=False)) for x in layers]}))
        return path

    return write
