"""Seeded requests for PyTorch's types that are right but for an occasional fault in a shape."""

import torch_engine
from torch_engine import tensor


def sizes(rng, *ranks):
    """A shape of one of these ranks."""
    return [rng.randint(1, 4) for _ in range(rng.choice(ranks))]


def broadcastable(rng, shape):
    """A shape that broadcasts to this one."""
    return [rng.choice([size, size, 1]) for size in shape[rng.randint(0, len(shape)) :]]


def spoiled(rng, shape):
    """A shape with another size, or another rank."""
    if not shape or rng.random() < 0.2:
        return [2, *shape]
    if rng.random() < 0.2:
        return shape[1:]
    changed = list(shape)
    changed[rng.randrange(len(shape))] = rng.randint(1, 5)
    return changed


def compare(family, domain, type, draw, run=None, spoils=None):
    """`torch_engine.compare`, where `draw` may give bare shapes. A third of the requests get one input spoiled.

    `spoils` limits that to the first inputs, for a kernel that trusts the others.
    """

    def request(rng):
        params, given = draw(rng)
        inputs = [tensor(*item) if isinstance(item, list) else item for item in given]
        if spoils != 0 and rng.random() < 0.35:
            index = rng.randrange(len(inputs[:spoils]))
            if inputs[index] is not None and "value" not in inputs[index]:
                inputs[index] = tensor(*spoiled(rng, inputs[index]["shape"]), dtype=inputs[index]["dtype"])
        return params, inputs

    torch_engine.compare(family, domain, type, request, run)
