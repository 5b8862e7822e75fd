"""The event loop's time for inference, which all requests share.

A request's size says little of its cost: twenty bytes can ask for 20,000 outputs. So each is tried within a budget.
Jobs change nothing, so the pool can do again one that didn't fit.
"""

from __future__ import annotations

from time import perf_counter

from shapeinfer import TimeBudget
from shapeinfer_api.jobs import Engine, Given, Job

# Every request gets this much, which is enough for an ordinary layer.
_OWN_SECONDS = 0.001
# More comes out of one reserve, so that many costly requests don't add up to a long stall.
_RESERVE_SECONDS = 0.025
_REFILL = 0.5  # what the reserve gains for each second that the loop spends otherwise
# A rule that can't be stopped may overdraw it, and such rules then go to the pool until it has recovered.
_MOST_OVERDRAWN_SECONDS = 5.0


class LoopTime:
    def __init__(self) -> None:
        self._reserve = _RESERVE_SECONDS
        self._last_ended = perf_counter()

    def attempt(self, job: Job[Given], engine: Engine, given: Given) -> bytes | None:
        """The job's answer; None where it belongs in the pool."""
        began = perf_counter()
        reserve = min(self._reserve + _REFILL * (began - self._last_ended), _RESERVE_SECONDS)
        budget = TimeBudget(_OWN_SECONDS + max(reserve, 0))
        try:
            return budget.attempt(job, engine, given)
        finally:
            self._last_ended = perf_counter()
            drawn = max(self._last_ended - began - _OWN_SECONDS, 0)
            self._reserve = max(reserve - drawn, -_MOST_OVERDRAWN_SECONDS)
