"""Where a time budget ends work, where it doesn't, and that nothing is left half done."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from typing import Annotated

import pytest
from pydantic import PlainValidator

import shapeinfer
from shapeinfer import Dialect, Layer, Params, TimeBudget, dims, hookimpl, time_budget

INSTALLED = shapeinfer.default_registry()


@pytest.fixture(autouse=True)
def counting_clock(monkeypatch):
    """Each look at the clock takes a second, so a budget of n ends work at its n-th check after the first."""
    monkeypatch.setattr(time_budget, "thread_time", itertools.count().__next__)


def registry_with(*dialects):
    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: [rule for each in dialects for rule in each.rules]))
    return shapeinfer.builtin_registry().with_plugins({"acme": plugin})


def convolution(height):
    params = {"kernel": 7, "strides": 2, "output": 8}
    return shapeinfer.infer("Convolution", [[1, 3, height, 9]], params).to_json()


def test_an_answer_or_an_error_within_the_budget_comes_out():
    assert TimeBudget(10**6).attempt(convolution, 224)["outputs"][0]["shape"] == [1, 8, 109, 2]
    with pytest.raises(shapeinfer.ShapeMismatchError):
        TimeBudget(10**6).attempt(convolution, height=2)


def test_a_stop_at_any_check_spoils_no_later_answer():
    for checks in itertools.count():
        stopped = TimeBudget(checks).attempt(convolution, f"H{checks}") is None
        answer = convolution(f"H{checks}")
        assert answer["outputs"][0]["shape"] == [1, 8, f"(H{checks} - 5)//2", 2]
        assert [condition["expr"] for condition in answer["conditions"]] == [f"H{checks} >= 7"]
        if not stopped:
            break
    assert checks > 5


def answer_with_names(rule, prefix):
    """The example with names that nothing has met before, so that every cache has work to do."""
    numbers, inputs = itertools.count(), []
    for given in rule.example["inputs"]:
        spec = {"shape": given} if isinstance(given, list) else given
        if isinstance(spec, dict) and spec.get("shape") and "value" not in spec:
            spec = spec | {"shape": [f"{prefix}_{next(numbers)}" for _ in spec["shape"]]}
        inputs.append(spec)
    params, count = rule.example.get("params", {}), rule.example.get("num_outputs")
    try:
        answer = Layer(rule, params, INSTALLED, version=rule.since, num_outputs=count).infer(*inputs).to_json()
    except shapeinfer.ShapeInferError as error:
        answer = error.code
    return json.dumps(answer).replace(prefix, "size")


@pytest.mark.parametrize("domain", INSTALLED.domains)
def test_our_rules_answer_the_same_after_they_were_stopped(domain):
    stops = 0
    for number, rule in enumerate(rule for rule in INSTALLED.rules(domain) if rule.stoppable):
        checks = 1
        while TimeBudget(checks).attempt(answer_with_names, rule, f"stopped{number}") is None:
            stops += 1
            checks += 1 + checks // 2
        assert answer_with_names(rule, f"stopped{number}") == answer_with_names(rule, f"unmoved{number}"), rule
    assert stops


def test_a_budget_is_for_its_own_thread_and_call():
    with ThreadPoolExecutor(1) as threads:
        assert TimeBudget(0).attempt(lambda: threads.submit(convolution, "Elsewhere").result())
    assert TimeBudget(0).attempt(convolution, "Here") is None
    assert convolution("Here")["outputs"][0]["shape"][2] == "(Here - 5)//2"


def long_arithmetic(size, steps):
    for step in range(100):
        steps.append((size + step) // 101)


def test_a_rules_count_of_its_weights_runs_to_its_end():
    steps = []

    def weighty(ctx, params, x):
        ctx.count_parameters_later(lambda: long_arithmetic(x.shape[0], steps) or [(2,)])
        return x.without_value()

    acme = Dialect("acme")
    acme.rule("Weighty")(weighty)
    result = shapeinfer.infer("Weighty", [["Whole"]], domain="acme", registry=registry_with(acme))
    TimeBudget(50).attempt(shapeinfer.layer_cost, result)
    assert len(steps) == 100


def test_a_plugins_hook_runs_to_its_end():
    steps = []
    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: long_arithmetic(dims.symbol("Hooked"), steps) or []))
    TimeBudget(50).attempt(shapeinfer.builtin_registry().with_plugins, {"acme": plugin})
    assert len(steps) == 100


@pytest.mark.parametrize("promises", [{}, {"quick": False}, {"quick": False, "stoppable": True}])
def test_no_code_runs_of_a_rule_that_is_not_stoppable(promises):
    calls = []

    class Inner(Params):
        size: Annotated[int, PlainValidator(calls.append)]

    class Outer(Params):
        inner: Annotated[object, PlainValidator(lambda text: shapeinfer.layer(text, domain="acme", registry=registry))]

    acme, container = Dialect("acme", **promises), Dialect("acme", stoppable=True)
    acme.rule("Inner", params=Inner)(lambda ctx, params, x: calls.append(x) or x)
    container.rule("Outer", params=Outer)(lambda ctx, params, x: params.inner.apply(ctx, x))
    registry = registry_with(acme, container)
    ample = TimeBudget(10**6)
    for type in ("Inner(size=1)", "Outer(inner='Inner(size=1)')"):
        assert ample.attempt(shapeinfer.infer, type, [[2]], domain="acme", registry=registry) is None
    assert calls == []
    prepared = shapeinfer.layer("Inner(size=1)", domain="acme", registry=registry)
    assert ample.attempt(prepared.infer, [2]) is None
    assert calls == [1]


@pytest.mark.parametrize("fails", [False, True])
def test_what_a_rule_does_after_catching_the_stop_is_no_answer(fails):
    def forgiving(ctx, params, x):
        with suppress(BaseException):
            long_arithmetic(x.shape[0], [])
        return x.with_shape([1 // (not fails)])

    acme = Dialect("acme", stoppable=True)
    acme.rule("Forgiving")(forgiving)
    inputs = [[f"Caught{fails}"]]
    assert (
        TimeBudget(50).attempt(shapeinfer.infer, "Forgiving", inputs, domain="acme", registry=registry_with(acme))
        is None
    )


def test_many_outputs_are_not_begun(monkeypatch):
    monkeypatch.setattr(time_budget, "thread_time", lambda: 0)

    def split(count):
        return TimeBudget(0.02).attempt(shapeinfer.infer, "Split", [[1, count]], {"out_sizes": [1] * count})

    assert len(split(100).outputs) == 100
    assert split(20_000) is None


def test_no_file_is_read():
    graph = b'{"inputs": {"x": [1]}, "layers": []}'
    assert TimeBudget(10**6).attempt(shapeinfer.load, graph) is None
