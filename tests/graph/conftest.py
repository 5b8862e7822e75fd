import pytest

import shapeinfer


@pytest.fixture(scope="session")
def network():
    """Loads a JSON graph from its inputs and rows of (name, type, inputs, params)."""

    def load(inputs, *rows, registry=None):
        layers = [dict(zip(("name", "type", "inputs", "params"), row, strict=False)) for row in rows]
        return shapeinfer.load({"inputs": inputs, "layers": layers}, registry=registry or shapeinfer.builtin_registry())

    return load
