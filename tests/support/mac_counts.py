"""The multiply-accumulates that operations and rules record."""

from math import prod

import shapeinfer
from shapeinfer.engine.records import Macs
from shapeinfer.engine.state import state_of


def macs(holder):
    """The total of a context or a result. None where a factor isn't known."""
    counts = [record.factors for record in state_of(holder).records if isinstance(record, Macs)]
    if any(None in factors for factors in counts):
        return None
    return sum(map(prod, counts))


def macs_of_example(type):
    """The total for the example of `domain/Name`."""
    domain, name = type.split("/")
    example = shapeinfer.default_registry().find(name, domain).example
    return macs(shapeinfer.infer(name, example["inputs"], example["params"], domain=domain))
