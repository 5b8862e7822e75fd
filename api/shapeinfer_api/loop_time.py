"""The event loop's time for inference, which all requests share.

A request's size says little of its cost: twenty bytes can ask for 20,000 outputs. So each is tried within a budget.
Jobs change nothing, so the pool can do again one that didn't fit.
"""

from __future__ import annotations

import asyncio
from time import perf_counter

from shapeinfer import TimeBudget
from shapeinfer_api.jobs import Engine, Job

# Every request gets this much, which is enough for an ordinary layer.
_OWN_SECONDS = 0.001
# More comes out of one reserve, so that many costly requests don't add up to a long stall.
_RESERVE_SECONDS = 0.025
_LOW_SECONDS = 0.005  # with less in it, requests take turns
_REFILL = 0.5  # what the reserve gains for each second that the loop spends otherwise
# Work between two checks may overdraw it. Requests then get only their own time, until it has recovered.
_MOST_OVERDRAWN_SECONDS = 5.0
# Reading a body comes to no check of the budget, so a long one is not begun where time is short.
_SECONDS_PER_BYTE = 1e-6


class LoopTime:
    def __init__(self) -> None:
        self._reserve = _RESERVE_SECONDS
        self._last_ended = perf_counter()
        self._turns = asyncio.Lock()

    async def attempt(self, job: Job[bytes], engine: Engine, body: bytes) -> bytes | None:
        """The job's answer; None where it belongs in the pool."""
        if self._reserve_at(perf_counter()) > _LOW_SECONDS:
            return self._attempt_now(job, engine, body)
        # The loop would run all waiting requests in a row. One for each of its rounds lets it accept and answer others.
        async with self._turns:
            await asyncio.sleep(0)
            return self._attempt_now(job, engine, body)

    def _reserve_at(self, now: float) -> float:
        return min(self._reserve + _REFILL * (now - self._last_ended), _RESERVE_SECONDS)

    def _attempt_now(self, job: Job[bytes], engine: Engine, body: bytes) -> bytes | None:
        began = perf_counter()
        reserve = self._reserve_at(began)
        seconds = _OWN_SECONDS + max(reserve, 0)
        if len(body) * _SECONDS_PER_BYTE > seconds:
            return None
        try:
            return TimeBudget(seconds).attempt(job, engine, body)
        finally:
            self._last_ended = perf_counter()
            drawn = max(self._last_ended - began - _OWN_SECONDS, 0)
            self._reserve = max(reserve - drawn, -_MOST_OVERDRAWN_SECONDS)
