"""The multiply-accumulates that operations and rules record."""

import shapeinfer
from shapeinfer.analysis.cost.work import Work
from shapeinfer.engine.state import state_of


def macs(holder):
    """The total of a context or a result. None where a factor isn't known."""
    state = state_of(holder)
    work = Work(state.facts)
    total = work.of(state.records, "layer")
    return None if work.gaps else total


def macs_of_example(type):
    """The total for the example of `domain/Name`."""
    domain, name = type.split("/")
    example = shapeinfer.default_registry().find(name, domain).example
    return macs(shapeinfer.infer(name, example["inputs"], example["params"], domain=domain))
