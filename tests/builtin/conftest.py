import pytest

import shapeinfer


@pytest.fixture(scope="session")
def infer():
    """`infer(type, inputs, params)` with the built-in types alone. A tuple is a constant vector."""

    def run(type, inputs, params=None, **options):
        tensors = [{"shape": [len(x)], "value": list(x)} if isinstance(x, tuple) else x for x in inputs]
        return shapeinfer.infer(type, tensors, params, registry=shapeinfer.builtin_registry(), **options)

    return run


@pytest.fixture(scope="session")
def shapes(infer):
    """The output shapes as an answer's JSON has them."""
    return lambda *request, **options: [output["shape"] for output in infer(*request, **options).to_json()["outputs"]]
