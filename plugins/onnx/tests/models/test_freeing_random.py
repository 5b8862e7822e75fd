"""Random networks, exported at one size and freed again, must give the numbers of the dynamic original."""

import random

import onnx
import pytest

from shapeinfer import CannotReshapeError

from .engine import assert_close, load, run
from .random_networks import Network

SEEDS = range(25)
# Equal sizes, and sizes equal to the channels, are the ones that may be taken for each other.
EXPORT_SIZES = [(7, 5), (6, 6), (4, 4), (4, 8), (2, 9)]


def outcome(seed, frees_sizes):
    """None where the freed model is right, or else why it was declined. A wrong one fails."""
    choices = random.Random(seed)
    batch, sizes = choices.choice([1, 1, 2, 4]), choices.choice(EXPORT_SIZES)
    network = Network(seed, sizes)
    exported = network.exported([batch, 4, *sizes], optimized=choices.random() < 0.6)
    try:
        reshaped = load(exported).reshape(["N", 4, *(("H", "W") if frees_sizes else sizes)])
    except CannotReshapeError as error:
        return f"seed {seed}, layer {error.layer}: {error.message}"
    freed = onnx.ModelProto.FromString(reshaped.to_bytes())
    onnx.checker.check_model(freed)
    for shape in [(3, 4, 9, 10), (1, 4, 11, 7)] if frees_sizes else [(3, 4, *sizes), (1, 4, *sizes)]:
        expected = run(network.dynamic(), {"x": shape})["y"]
        got = run(freed, {"x": shape})["y"]
        assert_close(got, expected, atol=1e-3, rtol=1e-3, err_msg=f"seed {seed}")
    return None


@pytest.mark.parametrize(("frees_sizes", "most_declined"), [(False, 0.1), (True, 0.2)])
def test_a_freed_export_gives_the_numbers_of_the_dynamic_network(frees_sizes, most_declined):
    declined = [reason for seed in SEEDS if (reason := outcome(seed, frees_sizes))]
    assert len(declined) <= most_declined * len(SEEDS), declined
