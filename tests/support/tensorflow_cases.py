"""How our answers for a TensorFlow graph are compared with real runs. It imports no TensorFlow."""

import shapeinfer
from shapeinfer.dims import holds, names_in
from torch_cases import fits


def check_graph(data, runs, *, exact=True):
    """Assert that we answer as each run did, at its sizes and with the file's open ones.

    A run has `inputs`, and `tensors` with a shape and a dtype for each name; or no tensors, where it failed.
    With `exact`, no size may be left to the data.
    """
    model = shapeinfer.load(data)
    symbolic = model.infer()
    assert not symbolic.problems, symbolic.problems
    for run in runs:
        concrete = model.infer(run["inputs"])
        sizes = {}
        for name, shape in run["inputs"].items():
            pairs = zip(symbolic.inputs[name].shape, shape, strict=True)
            sizes |= {str(dim): size for dim, size in pairs if not isinstance(dim, int)}
        checkable = [condition for condition in symbolic.conditions if names_in(condition.predicate) <= sizes.keys()]
        broken = [condition for condition in checkable if not holds(condition.predicate, sizes)]
        if "tensors" not in run:
            assert broken and not concrete.ok, f"{run['inputs']} fails in TensorFlow"
            continue
        assert not broken and not concrete.problems, (run["inputs"], broken, concrete.problems)
        for result, known in ((concrete, {}), (symbolic, sizes)):
            for name, (shape, dtype) in run["tensors"].items():
                found = result.tensors[name]
                where = f"{name} at {run['inputs']} is {shape} {dtype}, but we give {found.shape} {found.dtype}"
                assert (found.rank, found.dtype) == (len(shape), dtype), where
                for dim, size in zip(found.shape, shape, strict=True):
                    assert fits(dim, size, known, result.symbols), where
                    assert not exact or names_in(dim) <= known.keys(), where
