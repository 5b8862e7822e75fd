"""The requests that the OpenAPI document shows, by their titles."""

from __future__ import annotations

from typing import Any

LAYERS: dict[str, Any] = {
    "A convolution with named sizes": {
        "type": "Convolution",
        "params": {"kernel": [7, 7], "strides": [2, 2], "output": 64},
        "inputs": [["N", 3, "H", 224]],
    },
    "A shape that depends on a value": {
        "type": "Reshape",
        "inputs": [{"shape": ["N", 512, 7, 7], "dtype": "float32"}, {"value": [0, -1]}],
    },
}
BATCHES: dict[str, Any] = {
    "One layer that works, and one that doesn't": {
        "layers": [
            {"type": "Pooling", "params": {"kernel": 2, "strides": 2}, "inputs": [[1, 64, 56, 56]]},
            {"type": "Concat", "params": {"axis": 1}, "inputs": [[1, 8, 28, 28], [1, 8, 27, 28]]},
        ]
    }
}
LAYOUTS: dict[str, Any] = {
    "An image with its channels last": {
        "shape": [1, 3, "H", 224],
        "dtype": "float32",
        "minor_to_major": [1, 3, 2, 0],
        "index": [0, 2, 10, 5],
    }
}
_HALVING = {"kernel": 2, "strides": 2}
GRAPHS: dict[str, Any] = {
    "A skip connection, which needs an even height": {
        "inputs": {"x": {"shape": ["N", 3, "H", 32], "dtype": "float32"}},
        "layers": [
            {"name": "down", "type": "Convolution", "params": {**_HALVING, "output": 8}, "inputs": ["x"]},
            {"name": "up", "type": "Deconvolution", "params": {**_HALVING, "output": 3}, "inputs": ["down"]},
            {"name": "join", "type": "Concat", "params": {"axis": 1}, "inputs": ["x", "up"]},
        ],
    }
}
TENSOR = "join"
