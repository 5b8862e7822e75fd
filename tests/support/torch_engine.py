"""Running seeded requests in real PyTorch, on CPU tensors.

With SHAPEINFER_RECORD=1, the first answers of each test go into plugins/torch/tests/recorded, for the tests that have
no torch. TORCH_TRIES sets how many requests each test makes.
"""

import json
import os
import random
import warnings

import torch

import shapeinfer
import torch_cases
from harness import ROOT

TRIES = int(os.environ.get("TORCH_TRIES", "40"))
RECORDED = ROOT / "plugins" / "torch" / "tests" / "recorded"
RECORDED_TRIES = 4


def tensor(*shape, dtype="float32"):
    """An input of a request. It holds zeros when it is run."""
    return {"shape": list(shape), "dtype": dtype}


def compare(family, domain, type, draw, run=None):
    """Compare our answers for a type with PyTorch's, on requests that `draw(rng)` gives as `(params, inputs)`.

    `run(params, tensors)` takes the place of the usual call, where a type's arguments are nested.
    """
    rng = random.Random(type)
    cases = []
    for _ in range(TRIES):
        params, inputs = draw(rng)
        request = {"domain": domain, "type": type, "params": params, "inputs": inputs}
        expect = outcome(request, run)
        torch_cases.check(request, expect)
        if domain == "torch" and run is None and not expect.get("error"):
            compare_parameters(request)
        cases.append({"request": request, "expect": expect})
    working = [case for case in cases if not case["expect"].get("error")]
    assert len(working) >= TRIES // 5, f"only {len(working)} of the requests for {type} are valid"
    if os.environ.get("SHAPEINFER_RECORD"):
        failing = [case for case in cases if case["expect"].get("error")]
        record(family, domain, type, working[: RECORDED_TRIES - 1] + failing[:1])


def compare_parameters(request):
    """A Lazy layer has its parameters only after a call."""
    params = {name: as_argument(name, value) for name, value in request["params"].items()}
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        module = getattr(torch.nn, request["type"])(**params).eval()
        module(*[None if given is None else made(given) for given in request["inputs"]])
    result = shapeinfer.infer(request["type"], request["inputs"], request["params"], domain="torch")
    assert shapeinfer.layer_cost(result).parameters == sum(weight.numel() for weight in module.parameters()), request


def outcome(request, run):
    tensors = [None if given is None else made(given) for given in request["inputs"]]
    params = {name: as_argument(name, value) for name, value in request["params"].items()}
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            outputs = flat(run(params, tensors) if run else call(request, params, tensors))
    except (RuntimeError, ValueError, IndexError, AssertionError, TypeError, NotImplementedError, ZeroDivisionError):
        return {"error": True}
    dtypes = [str(output.dtype).removeprefix("torch.") for output in outputs]
    return {"shapes": [list(output.shape) for output in outputs], "dtypes": dtypes}


def made(given):
    if given["dtype"] is None:  # a Python number
        return given["value"][0]
    dtype = getattr(torch, given["dtype"])
    if "value" in given:
        return torch.tensor(given["value"], dtype=dtype).reshape(given["shape"])
    return torch.zeros(given["shape"], dtype=dtype)


def as_argument(name, value):
    if name.endswith("dtype") and isinstance(value, str):
        return getattr(torch, value)
    return tuple(value) if isinstance(value, list) else value


def call(request, params, tensors):
    if request["domain"] == "torch":
        return getattr(torch.nn, request["type"])(**params).eval()(*tensors)
    named = {}
    for index, slot in enumerate(shapeinfer.default_registry().find(request["type"], "aten").inputs):
        if slot.variadic:
            named[slot.name] = tensors[index:]
        elif index < len(tensors):
            named[slot.name] = tensors[index]
    operator = torch.ops.aten
    for part in request["type"].split("."):
        operator = getattr(operator, part)
    return operator(**named, **params)


def flat(outputs):
    if isinstance(outputs, tuple | list):
        return [output for item in outputs for output in flat(item)]
    return [] if outputs is None else [torch.as_tensor(outputs)]


def record(family, domain, type, cases):
    """Replace a type's lines in its family's file."""
    path = RECORDED / f"{family}.jsonl"
    old = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    kept = [case for case in old if (case["request"]["domain"], case["request"]["type"]) != (domain, type)]
    ordered = sorted(kept + cases, key=lambda case: (case["request"]["domain"], case["request"]["type"]))
    path.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in ordered))
