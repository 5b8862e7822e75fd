"""Random graphs, run in onnxruntime at several sizes: formulas, numbers, bounds and conditions must fit what ran.

SHAPEINFER_SEEDS=1000:5000 tries those seeds in place of the usual ones.
"""

import os
from collections import Counter

import pytest

from .real_runs.comparison import check

_FIRST, _, _END = os.environ.get("SHAPEINFER_SEEDS", "0:150").rpartition(":")
SEEDS = range(int(_FIRST or 0), int(_END))
_BATCH = 50


@pytest.mark.parametrize("seeds", [SEEDS[i : i + _BATCH] for i in range(0, len(SEEDS), _BATCH)], ids=str)
def test_answers_fit_what_ran(seeds):
    faults, counts = [], Counter()
    for seed in seeds:
        messages, tally = check(seed)
        faults += messages[:1]
        counts += tally
    assert not faults, "\n\n".join(faults)
    if len(seeds) == _BATCH:
        # Answering "unknown" is never wrong, so it must be rare.
        assert counts["exact"] > 0.9 * counts.total()
