"""The plan that makes a model with baked-in sizes work at others.

The model is inferred three times: at its old sizes, with names for height, width and length (`lengths.py`), and with
a name for the batch too (`batch.py`). Each pass changes what stands in its way, or declines.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from shapeinfer.analysis.freeing.batch import free_batch
from shapeinfer.analysis.freeing.changes import Changes
from shapeinfer.analysis.freeing.flows import read_flows
from shapeinfer.analysis.freeing.lengths import free_lengths
from shapeinfer.analysis.freeing.request import Request, read_request
from shapeinfer.analysis.freeing.trial import Trial
from shapeinfer.analysis.plan import Plan
from shapeinfer.dims.errors import TooComplexError
from shapeinfer.edits import SetOperand
from shapeinfer.engine.input_spec import TensorSpec
from shapeinfer.errors import CannotReshapeError
from shapeinfer.graph.structure import Structure


def plan_freeing(graph: Structure, specs: Mapping[str, TensorSpec]) -> Plan:
    """`specs` has a name or a formula for each size that is to change. Raises `CannotReshapeError` where in doubt."""
    request = read_request(graph, specs)
    try:
        trial = freed_model(request)
    except CannotReshapeError:
        if not request.may_be_sequence_first:
            raise
        trial = freed_model(replace(request, batch=None))
        trial.changes.warn(None, "the first axis can't be a batch, so it is taken for the steps of a sequence")
    _warn_of_constant_outputs(trial, request)
    edits = trial.changes.edits(graph, trial.slots)
    moves_indices = any(isinstance(edit, SetOperand) and getattr(edit.value, "offset", None) for edit in edits)
    return Plan(edits, request.old_sizes, trial.changes.warnings, is_checked=moves_indices and trial.state.complete)


def freed_model(request: Request) -> Trial:
    """The inference of the changed model."""
    flows = read_flows(request.old)
    trial = Trial.unchanged(request.old, Changes())
    try:
        if request.lengths:
            trial = free_lengths(request, flows, trial)
        if request.batch is not None:
            trial = free_batch(request, flows, trial)
    except TooComplexError:
        raise CannotReshapeError("the formulas for its sizes grow too large") from None
    return trial


def _warn_of_constant_outputs(trial: Trial, request: Request) -> None:
    """An output that was made from the sizes alone, such as a range of positions, is a constant in the file."""
    for _, slot in trial.graph.outputs:
        if slot not in request.from_inputs and request.old_sizes:
            trial.changes.warn(None, f"output {trial.label(slot)} depends on no input, so it stays as it is")
