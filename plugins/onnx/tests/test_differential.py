"""Random graphs, run in onnxruntime at several sizes: formulas, numbers, bounds and conditions must fit what ran.

Whole models are also run at sizes that fail: where an answer is `complete`, it must allow exactly the sizes that run.
SHAPEINFER_SEEDS=1000:5000 tries those seeds in place of the usual ones.
"""

import os
from collections import Counter

import pytest

import shapeinfer

from .real_runs import comparison
from .real_runs.whole_models import comparison as whole_models

_BATCH = 50
# Of each kind's models, the least share whose sizes are `complete`. Many in `values` and `floats` have no formula.
_COMPLETE = {"indices": 0.7, "values": 0.2, "floats": 0.15, "branches": 0.7, "loops": 0.55}


def batches(usual):
    first, _, end = os.environ.get("SHAPEINFER_SEEDS", usual).rpartition(":")
    seeds = range(int(first or 0), int(end))
    return [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]


def check_all(check, seeds):
    """The summed counts of what was compared, once no seed has shown a fault."""
    faults, counts = [], Counter()
    for seed in seeds:
        messages, tally = check(seed)
        faults += messages[:1]
        counts += tally
    assert not faults, "\n\n".join(faults)
    return counts


@pytest.mark.parametrize("seeds", batches("0:150"), ids=str)
def test_answers_fit_what_ran(seeds):
    counts = check_all(comparison.check, seeds)
    if len(seeds) == _BATCH:
        # Answering "unknown" is never wrong, so it must be rare.
        assert counts["exact"] > 0.9 * counts.total()


@pytest.mark.parametrize("seeds", batches("0:50"), ids=str)
@pytest.mark.parametrize("kind", whole_models.KINDS)
def test_stated_sizes_are_those_that_run(kind, seeds, monkeypatch):
    # A program's error names the nearest sizes that work. That search has its own tests, and would take most time.
    monkeypatch.setattr(shapeinfer.ModelResult, "suggestions", [])
    counts = check_all(lambda seed: whole_models.check(kind, seed), seeds)
    if len(seeds) == _BATCH:
        assert counts["models"] > 0.8 * len(seeds)
        assert counts["ran"] > 5 * len(seeds)
        assert counts["failed"] > 2 * len(seeds)
        # Neither "incomplete" nor "unknown" is ever wrong, so they must not be the usual answer.
        assert counts["complete"] >= _COMPLETE[kind] * counts["models"]
        assert counts["concrete exact"] > 4 * counts["concrete vague"]
