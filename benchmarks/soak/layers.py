"""Requests about single layers. Each maker takes the request's number, so that its names and sizes never repeat."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any

from benchmarks.soak.case import Case, at, encode


def convolution(rng: random.Random, height: int | str) -> tuple[dict[str, Any], Callable[[int], list[int]]]:
    """A layer, and its output shape for a height."""
    kernel, stride, filters, width = rng.randint(1, 7), rng.randint(1, 3), rng.randint(1, 512), rng.randint(7, 999)
    params = {"kernel": kernel, "strides": stride, "output": filters}
    layer = {"type": "Convolution", "params": params, "inputs": [[1, 3, height, width]]}
    return layer, lambda size: [1, filters, (size - kernel) // stride + 1, (width - kernel) // stride + 1]


def concrete_layer(rng: random.Random, number: int) -> Case:
    layer, shape = convolution(rng, 7 + number)
    return Case("/v1/infer", encode(layer), 200, lambda answer: answer["outputs"][0]["shape"] == shape(7 + number))


def symbolic_layer(rng: random.Random, number: int) -> Case:
    name, size = f"height{number}", rng.randint(7, 9999)
    layer, shape = convolution(rng, name)

    def is_right(answer: Any) -> bool:
        return [at(dim, {name: size}) for dim in answer["outputs"][0]["shape"]] == shape(size)

    return Case("/v1/infer", encode(layer), 200, is_right)


def framework_layer(rng: random.Random, number: int) -> Case:
    """A convolution as each framework writes it, with its cost."""
    name, size = f"rows{number}", rng.randint(7, 9999)
    kernel, stride, filters = rng.randint(1, 7), rng.randint(1, 3), rng.randint(1, 512)
    height, width = (size - kernel) // stride + 1, (32 - kernel) // stride + 1
    image, weights, output = [1, 3, name, 32], [filters, 3, kernel, kernel], [1, filters, height, width]
    type, shapes, expected = rng.choice(
        [
            (f"torch.nn.Conv2d(3, {filters}, {kernel}, stride={stride})", [image], output),
            (f"aten/conv2d(stride={[stride] * 2})", [image, weights], output),
            (f"onnx/Conv(strides={[stride] * 2})", [image, weights], output),
            (f"keras/Conv2D({filters}, {kernel}, strides={stride})", [[1, name, 32, 3]], [1, height, width, filters]),
        ]
    )

    def is_right(answer: Any) -> bool:
        *shape, macs = (at(dim, {name: size}) for dim in (*answer["outputs"][0]["shape"], answer["macs"]))
        return shape == expected and macs == height * width * filters * 3 * kernel * kernel

    return Case("/v1/infer?cost=true", encode({"type": type, "inputs": shapes}), 200, is_right)


def invalid_layer(rng: random.Random, number: int) -> Case:
    body, status, code = rng.choice(
        [
            (encode({"type": "Concat", "inputs": [[1, 2, number + 1], [1, 2, number + 2]]}), 422, "shape_mismatch"),
            (encode({"type": f"Nothing{number}"}), 422, "unknown_type"),
            (encode({"type": "Pooling", "params": {"kernel": f"k{number}"}}), 422, "invalid_params"),
            (encode({"type": "ReLU", "inputs": [[f"n{number} +"]]}), 422, "invalid_inputs"),
            (encode({"type": "ReLU", "inputs": [[1] * 100]}), 413, "too_large"),
            (b'{"type": %d' % number, 422, "invalid_request"),
        ]
    )
    return Case("/v1/infer", body, status, lambda answer: answer["code"] == code)


def batch(rng: random.Random, number: int) -> Case:
    made = [convolution(rng, 7 + number) for _ in range(rng.choice([2, 5, 20]))]
    expected = [shape(7 + number) for _, shape in made]

    def is_right(answer: Any) -> bool:
        return [result["outputs"][0]["shape"] for result in answer["results"]] == expected

    return Case("/v1/infer/batch", encode({"layers": [layer for layer, _ in made]}), 200, is_right)
