"""The watchdog interrupts the core at any point, so the core's caches must survive that."""

import inspect
import json
import sys

import pytest

import shapeinfer
from shapeinfer_api import Settings, jobs
from shapeinfer_api.watchdog import Watchdog


@pytest.mark.parametrize("symbolic", [False, True])
def test_an_interrupted_job_spoils_no_later_answer(symbolic):
    engine, watchdog = jobs.Engine(Settings(), shapeinfer.builtin_registry()), Watchdog()

    def request(number):
        params = {"kernel": 7, "strides": 2, "output": number}
        height = f"H{number}" if symbolic else 224
        return json.dumps({"type": "Convolution", "params": params, "inputs": [[1, 3, height, 9]]}).encode()

    def interrupted(body, calls):
        """Ticks come at every function call after the first `calls`, in place of the timer's."""

        def on_call(frame, event, argument):
            nonlocal calls
            calls -= 1
            if calls < 0 and not frame.f_code.co_flags & inspect.CO_GENERATOR:  # one being closed would swallow it
                watchdog._tick(0, frame)  # noqa: SLF001  (what the timer would call)

        before = sys.gettrace()
        sys.settrace(on_call)
        try:
            return watchdog.attempt(jobs.infer_layer, engine, body) is None
        finally:
            sys.settrace(before)

    interruptions = 0
    for number in range(1, 300):
        interruptions += interrupted(request(number), number)
        height = f"(H{number} - 5)//2" if symbolic else 109
        assert json.loads(jobs.infer_layer(engine, request(number)))["outputs"][0]["shape"] == [1, number, height, 2]
    assert interruptions >= 3
