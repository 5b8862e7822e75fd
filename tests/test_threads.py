"""The library from many threads at once, and what it leaves alone in the process.

Python is made to switch threads as often as it can. Each answer is compared with hand arithmetic, or with what one
thread gives for the same question.
"""

import asyncio
import gc
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import shapeinfer
from harness import ROOT, run
from shapeinfer import Limits, Params, Tensor, TooLargeError, dims, get_limits, hookimpl, rule
from shapeinfer.graph import Format

THREADS = 8
UNET = ROOT / "examples" / "unet.json"


def together(work):
    """What `work(number)` gives in each of the threads, which all start at one moment."""
    start = threading.Barrier(THREADS)

    def begin(number):
        start.wait()
        return work(number)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(begin, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


# Prints each thread's answers to every type's example. No plugin is loaded and no parameter model built beforehand.
FIRST_USE = """
import json, sys, threading
from concurrent.futures import ThreadPoolExecutor
import shapeinfer
from shapeinfer.registry import type_details

count = int(sys.argv[1])
in_step = threading.Barrier(count, timeout=120)

def answers(number):
    in_step.wait()
    registry = shapeinfer.default_registry()
    found = {}
    for rule in registry.rules():
        if rule.example is None:
            continue
        in_step.wait()
        try:
            # Describing a type builds its parameter model too, so half of the threads begin with that.
            if number % 2:
                type_details(registry, rule)
            result = shapeinfer.infer(rule.name, domain=rule.domain, **{"inputs": [], **rule.example})
            found[f"{rule.domain}/{rule.name}"] = [result.to_json(), type_details(registry, rule)]
        except Exception as error:  # the other threads would wait for this one in vain
            found[f"{rule.domain}/{rule.name}"] = repr(error)
    return found

sys.setswitchinterval(1e-6)
with ThreadPoolExecutor(count) as pool:
    print(json.dumps(list(pool.map(answers, range(count)))))
"""


def test_the_first_use_of_every_type_in_a_fresh_process():
    (alone,) = json.loads(run(sys.executable, "-c", FIRST_USE, 1, cwd=ROOT).stdout)
    assert not [answer for answer in alone.values() if isinstance(answer, str)]
    answer, _ = alone["ie/Convolution"]
    assert answer["outputs"][0]["shape"] == [1, 64, 109, 109]
    assert json.loads(run(sys.executable, "-c", FIRST_USE, 4, cwd=ROOT).stdout) == [alone] * 4


def test_a_shared_layer_while_it_compiles():
    def convolve(number):
        wrong = []
        for step in range(120):
            # Each rank is compiled by itself, while the threads use the others.
            sizes = [9 + number + step + axis for axis in range(1 + step % 3)]
            expected = (1 + number, 8, *[(size - 3) // 2 + 1 for size in sizes])
            if conv.shapes((1 + number, 4, *sizes)) != (expected,):
                wrong.append(sizes)
        with pytest.raises(shapeinfer.ShapeMismatchError):
            conv.shapes((1, 4, 2, 9))
        return wrong

    for _ in range(5):
        conv = shapeinfer.layer("Convolution", {"kernel": 3, "strides": 2, "output": 8})
        assert together(convolve) == [[]] * THREADS


def test_equal_formulas_from_different_threads_are_one_object():
    def formulas(number):
        return [(dims.symbol(f"shared{n}") + n) // 2 * dims.symbol("other") for n in range(300)]

    first, *others = together(formulas)
    assert all(one is another for other in others for one, another in zip(first, other, strict=True))
    assert dims.evaluate(first[5], {"shared5": 8, "other": 3}) == 18


def test_a_shared_model():
    def answers(model, number):
        symbolic = model.infer({"x": ("N", 3, f"H{number % 2}", "W")})
        concrete = model.infer({"x": (1, 3, 16 * (1 + number), 32)})
        unfit = model.infer({"x": (1, 3, 100 + number % 2, 32)})
        assert concrete["mask"].shape == (1, 2, 16 * (1 + number), 32)
        return symbolic.to_json(), concrete.to_json(), unfit.to_json(), model.explain("mask").to_json()

    shared = shapeinfer.load(UNET)
    found = together(lambda number: answers(shared, number))
    assert found == [answers(shapeinfer.load(UNET), number) for number in range(THREADS)]


def test_a_shared_program():
    def answers(program, number):
        for step in range(1, 20):
            result = program({"N": 1 + number, "H": 16 * step, "W": 32})
            assert result["bottom"].shape == (1 + number, 256, step, 2)
            assert result["mask"].shape == (1 + number, 2, 16 * step, 32)
        with pytest.raises(shapeinfer.ShapeMismatchError) as refusal:
            program({"N": 1, "H": 100, "W": 32})
        return result.to_json(), str(refusal.value), program.sizes().to_json()

    shared = shapeinfer.load(UNET).compile()
    found = together(lambda number: answers(shared, number))
    assert found == [answers(shapeinfer.load(UNET).compile(), number) for number in range(THREADS)]


def test_each_thread_has_its_own_limits():
    def probe(number):
        rank = 1 + number
        with Limits(max_rank=rank).in_force():
            for _ in range(50):
                assert shapeinfer.infer("ReLU", [[2] * rank]).shapes == ((2,) * rank,)
                with pytest.raises(TooLargeError, match=f"past the limit of {rank} "):
                    shapeinfer.infer("ReLU", [[2] * (rank + 1)])
        return get_limits()

    assert together(probe) == [Limits()] * THREADS


def test_each_task_has_its_own_limits():
    async def probe(rank):
        with Limits(max_rank=rank).in_force():
            await asyncio.sleep(0)
            return get_limits().max_rank

    async def both():
        return await asyncio.gather(probe(2), probe(3))

    assert asyncio.run(both()) == [2, 3]


def test_blocks_of_limits_nest_and_win_over_the_default():
    before = get_limits()
    try:
        with Limits(max_rank=2).in_force():
            shapeinfer.set_limits(Limits(max_rank=9))
            with pytest.raises(TooLargeError), Limits(max_rank=1).in_force():
                shapeinfer.infer("ReLU", [[1, 1]])
            assert get_limits().max_rank == 2
            assert together(lambda number: get_limits().max_rank) == [9] * THREADS
        assert get_limits().max_rank == 9
    finally:
        shapeinfer.set_limits(before)


def test_the_collector_stays_on_while_a_model_is_read():
    seen = []

    def read(source, registry):
        seen.append(gc.isenabled())
        raise shapeinfer.UnreadableModelError("enough")

    class Plugin:
        @hookimpl
        def shapeinfer_formats(self):
            return [Format(name="probe", detect=lambda source: True, read=read)]

    with pytest.raises(shapeinfer.UnreadableModelError, match="enough"):
        shapeinfer.load(b"probe", registry=shapeinfer.Registry().with_plugins({"probe": Plugin()}))
    assert seen == [True]


def test_infer_shares_no_parameters_between_calls():
    seen = []

    @rule("Keep", domain="probe")
    def keep(ctx, params: Params, x: Tensor):
        seen.append(params)
        return x

    class Plugin:
        @hookimpl
        def shapeinfer_rules(self):
            return [keep]

    registry = shapeinfer.Registry().with_plugins({"probe": Plugin()})
    for _ in range(4):
        shapeinfer.infer("Keep", [[1]], domain="probe", registry=registry)
    assert len({id(params) for params in seen}) == 4
