"""Layers with 100 and with 1,000 inputs or outputs, from the request to the JSON answer."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from typing import Any

from benchmarks.scale.measuring import measure, within

_FEW = 100
_WARM_UP = 3  # rules and their parameter models are built on first use


def _unknown(count: int) -> list[Any]:
    return [[None, 1]] * count


def _named(count: int) -> list[Any]:
    return [{"shape": [f"length{index}_of_{count}", 1], "dtype": "float32"} for index in range(count)]


def _layer(type: str, inputs: list[Any], **params: Any) -> object:
    import shapeinfer

    return shapeinfer.infer(type, inputs, params).to_json()


def _joining_model(count: int) -> Any:
    import shapeinfer

    inputs = {f"x{index}_of_{count}": shape for index, shape in enumerate(_unknown(count))}
    return shapeinfer.load({"inputs": inputs, "layers": [{"name": "y", "type": "Concat", "inputs": list(inputs)}]})


def _model_with_a_condition_for_each_input(count: int) -> Any:
    import shapeinfer

    inputs = {f"x{index}": tensor for index, tensor in enumerate(_named(count))}
    layers = [{"name": f"{x}_pairs", "type": "Reshape", "params": {"dim": [-1, 2]}, "inputs": [x]} for x in inputs]
    return shapeinfer.load({"inputs": inputs, "layers": layers})


# On axis 0 the sizes add up. On axis 1 they must be equal, which is a condition for each input.
_CASES: dict[str, Callable[[int], object]] = {
    "Concat of [?, 1] on axis 0": lambda count: _layer("Concat", _unknown(count), axis=0),
    "Concat of [?, 1] on axis 1": lambda count: _layer("Concat", _unknown(count), axis=1),
    "Concat of named lengths on axis 0": lambda count: _layer("Concat", _named(count), axis=0),
    "Concat of named lengths on axis 1": lambda count: _layer("Concat", _named(count), axis=1),
    "onnx/Concat of named lengths": lambda count: _layer("onnx/Concat", _named(count), axis=1),
    "onnx/Sum of named lengths": lambda count: _layer("onnx/Sum", _named(count)),
    "aten/stack of named lengths": lambda count: _layer("aten/stack", _named(count)),
    "aten/tensor_split of a named length": lambda count: _layer("aten/tensor_split", _named(1), sections=count),
    "A model with that Concat": lambda count: _joining_model(count).infer().to_json(),
    "Its valid sizes": lambda count: _joining_model(count).compile().sizes().to_json(),
    "Valid sizes, a multiple for each input": lambda count: (
        _model_with_a_condition_for_each_input(count).compile().sizes().to_json()
    ),
}


def _answer(case: str, count: int) -> float:
    _CASES[case](_WARM_UP)
    gc.collect()  # else a pass over all that was just imported falls into some runs and not others
    start = time.process_time()
    _CASES[case](count)
    return time.process_time() - start


def check(repeats: int) -> bool:
    passed = True
    for case in _CASES:
        few, many = (measure(repeats, _answer, case, count).seconds for count in (_FEW, 10 * _FEW))
        passed &= within(f"{case}, {few * 1e3:.1f} ms for {_FEW} and {many * 1e3:.0f} ms for {10 * _FEW:,}", many / few)
    return passed
