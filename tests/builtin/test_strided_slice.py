"""StridedSlice against NumPy's indexing, on seeded random items."""

import random

import numpy as np
import pytest

from shapeinfer import InvalidParamsError, ShapeMismatchError
from shapeinfer.dims import evaluate, holds

MASKS = {"ellipsis_mask": 0.1, "new_axis_mask": 0.15, "shrink_axis_mask": 0.2, "begin_mask": 0.7, "end_mask": 0.7}


def item(begin, end, stride, ellipsis, new_axis, shrink, has_begin, has_end):
    if ellipsis:
        return ...
    if new_axis:
        return None
    return begin if shrink else slice(begin if has_begin else None, end if has_end else None, stride)


@pytest.mark.parametrize("seed", range(8))
def test_shapes_values_and_formulas(infer, seed):
    rng = random.Random(seed)
    for _ in range(50):
        sizes = {name: rng.randint(1, 4) for name in "ABCD"[: rng.randint(1, 4)]}
        count = rng.randint(1, 4)
        vectors = [tuple(rng.choices(pool, k=count)) for pool in (range(-5, 6), range(-5, 6), (-3, -1, 1, 1, 2))]
        masks = {name: [int(rng.random() < share) for _ in range(count)] for name, share in MASKS.items()}
        data = np.arange(np.prod([*sizes.values()])).reshape([*sizes.values()])
        tensor = {"shape": list(data.shape), "value": data.ravel().tolist()}
        try:
            expected = data[tuple(map(item, *vectors, *masks.values()))]
        except IndexError:
            with pytest.raises((InvalidParamsError, ShapeMismatchError)):
                infer("StridedSlice", [tensor, *vectors], masks)
            continue
        (output,) = infer("StridedSlice", [tensor, *vectors], masks).outputs
        assert (output.shape, output.value) == (expected.shape, tuple(expected.ravel()))
        symbolic = infer("StridedSlice", [list(sizes), *vectors], masks)
        assert all(holds(condition.predicate, sizes) for condition in symbolic.conditions)
        assert tuple(evaluate(dim, sizes) for dim in symbolic.shapes[0]) == expected.shape
