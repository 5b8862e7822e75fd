"""Random loops over two carried tensors and a sequence. Whatever we say of them must fit what onnxruntime ran."""

import os
import random

import pytest

from .engine import admits, assert_fits, load, proto, run, sizes_at
from .test_control import branches, loop, model

VECTORS = "v0 = Constant<value_ints=[0]>() v1 = Constant<value_ints=[1]>() v9 = Constant<value_ints=[9]>()"
STEPS = [
    "Identity(OWN)",
    "Identity(OTHER)",
    "Identity(x)",
    "Concat<axis=0>(OWN, x)",
    "Concat<axis=0>(OWN, OTHER)",
    "Slice(OWN, v1, v9, v0)",
    "Slice(OWN, v0, v9, v0)",
    "Slice(x, v0, vi, v0)",
    "Add(OWN, x)",
    "SequenceAt(list, last)",
    branches("second", "a = Concat<axis=0>(OWN, x)", "b = Identity(OWN)"),
]
APPENDS = ["SequenceInsert(list, x)", "SequenceInsert(list, p)", "SequenceInsert(list, q2, zero)", "Identity(list)"]
GO_ON = ["Identity(on)", "Less(i, m)", "Less(i, one)", "Less(rows, n)", "Greater(rows, two)", "Not(second)"]


def random_loop(rng):
    def step(own, other):
        return rng.choice(STEPS).replace("OWN", own).replace("OTHER", other)

    body = f"""vi = Unsqueeze(i, v0) second = Equal(i, one) p2 = {step("p", "q")} q2 = {step("q", "p")}
        list2 = {rng.choice(APPENDS)} own = Shape(p2) rows = Gather(own, zero) more = {rng.choice(GO_ON)}"""
    inputs = f"{rng.choice(['n', 'm', 'two', 'fewer'])}, {rng.choice(['go', 'wide'])}, x, x, first"
    nodes = f"""{VECTORS} fewer = Sub(n, one) wide = Greater(m, one) first = SequenceConstruct(x)
        y, z, all = {loop(inputs, "p q list", "more p2 q2 list2", body)} w = ConcatFromSequence<axis=0>(all)"""
    return proto(model("y z w", nodes))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHAPEINFER_LOOP_SEEDS", 25))))
def test_answers_fit_what_ran(seed):
    source = random_loop(random.Random(seed))
    loaded = load(source)
    symbolic = loaded.infer()
    ran = 0
    for shape in [(1, 1), (1, 3), (2, 2), (3, 1), (4, 5), (11, 3)]:
        concrete = loaded.infer({"x": shape})
        try:
            outputs = run(source, {"x": shape})
        except Exception:
            continue
        ran += 1
        assert concrete.ok, (shape, concrete.problems)
        assert symbolic.ok, symbolic.problems
        sizes = sizes_at(symbolic, {"x": shape})
        assert admits(symbolic, sizes), (shape, symbolic.conditions)
        for name, array in outputs.items():
            assert_fits(concrete, name, array.shape, {}, exact=False)
            assert_fits(symbolic, name, array.shape, sizes, exact=False)
    assert ran
