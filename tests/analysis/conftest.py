import pytest

import shapeinfer


@pytest.fixture
def network():
    """Makes a model from rows of name, type, parameters and inputs."""

    def build(inputs, *rows):
        layers = [
            {"name": name, "type": type, "params": params, "inputs": reads} for name, type, params, *reads in rows
        ]
        return shapeinfer.load({"inputs": inputs, "layers": layers})

    return build


@pytest.fixture
def unet(network):
    """Two levels, so the height and the width must be multiples of 4."""
    halve = {"kernel": 2, "strides": 2, "rounding_type": "floor"}
    double = {"kernel": 2, "strides": 2, "output": 3}
    return network(
        {"x": {"shape": ["N", 3, "height", "width"], "dtype": "float32"}},
        ("down1", "Pooling", halve, "x"),
        ("act", "ReLU", {}, "down1"),
        ("down2", "Pooling", halve, "act"),
        ("up2", "Deconvolution", double, "down2"),
        ("skip2", "Concat", {}, "act", "up2"),
        ("up1", "Deconvolution", double, "skip2"),
        ("skip1", "Concat", {}, "x", "up1"),
    )
