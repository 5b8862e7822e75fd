"""Requests to the PyTorch plugin, and how our answers are compared with PyTorch's. It imports no torch."""

import shapeinfer
from shapeinfer import PluginError, ShapeInferError, UnknownTypeError
from shapeinfer.dims import evaluate, holds, names_in
from shapeinfer.engine.state import state_of


def infer(request, inputs):
    return shapeinfer.infer(request["type"], inputs, request["params"], domain=request["domain"])


def check(request, expect):
    """Assert that we answer as PyTorch did, with numbers and with a name for each size.

    `expect` has `shapes` and `dtypes`, or `error`. A size that data decides must lie within our bounds.
    """
    check_at(request, request["inputs"], {}, expect)
    sizes, named = {}, []
    for index, given in enumerate(request["inputs"]):
        if given is not None and "value" not in given:
            shape = [f"d{index}_{axis}" if size else 0 for axis, size in enumerate(given["shape"])]
            sizes |= {name: size for name, size in zip(shape, given["shape"], strict=True) if size}
            given = given | {"shape": shape}
        named.append(given)
    check_at(request, named, sizes, expect)


def check_at(request, inputs, sizes, expect):
    where = f"{request} at {inputs}: the engine gives {expect}"
    try:
        result = infer(request, inputs)
    except (PluginError, UnknownTypeError):
        raise
    except ShapeInferError as error:
        declines_names = sizes and error.code == "needs_concrete"  # as where they decide the number of outputs
        assert expect.get("error") or declines_names, f"{where}, but we refuse it: {error}"
        return
    checkable = [condition for condition in result.conditions if names_in(condition.predicate) <= sizes.keys()]
    broken = next((condition for condition in checkable if not holds(condition.predicate, sizes)), None)
    if expect.get("error"):
        assert broken or (sizes and not state_of(result).complete), f"{where}, but we give {result}"
        return
    assert not broken, f"{where}, but we need {broken}"
    assert not [problem for problem in result.problems if problem.code == "unknown_param"], where
    assert len(result.outputs) == len(expect["shapes"]), f"{where}, but we give {result}"
    for output, shape, dtype in zip(result.outputs, expect["shapes"], expect["dtypes"], strict=True):
        assert output.dtype == dtype, f"{where}, but we give {output.dtype}"
        if output.shape is None and sizes:
            continue  # the rank depends on the sizes
        assert output.rank == len(shape), f"{where}, but we give {result}"
        for dim, size in zip(output.shape, shape, strict=True):
            assert fits(dim, size, sizes, result.symbols), f"{where}, but we give {result}"


def fits(dim, size, sizes, symbols):
    if names_in(dim) <= sizes.keys():
        return evaluate(dim, sizes) == size
    info = symbols.get(str(dim))
    return info is None or (info.min <= size and (info.max is None or size <= info.max))
