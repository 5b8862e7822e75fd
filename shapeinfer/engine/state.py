"""All that changes during one inference, and the one way to go back to an earlier point of it. No rule sees it."""

from __future__ import annotations

from typing import Any, Protocol

from shapeinfer.dims import Condition, Predicate, Truth
from shapeinfer.engine.axis_maps import Described
from shapeinfer.engine.passes import Passes
from shapeinfer.engine.problem import Problem
from shapeinfer.engine.records import Record, Retarget
from shapeinfer.shapes.constraints import Constraints

_RECENT_PROBLEMS = 8


class State(Constraints):
    """Shared by every layer of a model, those inside bodies too."""

    passes: Passes | None = None  # until the first loop or body; most inferences have none
    # The last output shape that needed no change, and the facts then. The next layer often passes it on as it is.
    settled_shape: object = None
    settled_under: object = None

    def __init__(self) -> None:
        super().__init__()
        self.problems: list[Problem] = []
        self.records: list[Record] = []  # of the layer that is being inferred; the walk takes them from here
        self.axis_maps: list[Described] | None = None  # a list where an analysis asks how operations treat axes
        self.retarget: Retarget | None = None
        # The formulas equal the runtime's float or 32-bit arithmetic only at sizes where these hold.
        self.exact_while: list[Predicate] = []
        self.body_walks: dict[object, Any] = {}  # the latest walk of each body
        self.has_cases = False  # whether any tensor has had `Cases`; in most models none does
        self.has_deferred = False  # whether any tensor has a value that is yet to be computed
        self.expanded_layers = 0  # how many were inferred inside bodies
        self.inputs_as_declared = False  # then the shapes that the file declares for other tensors apply too

    def count_passes(self) -> Passes:
        self.passes = self.passes or Passes()
        return self.passes

    def warn(self, code: str, layer: str | None, message: str) -> None:
        problem = Problem("warning", code, layer, message)
        if problem not in self.problems[-_RECENT_PROBLEMS:]:
            self.problems.append(problem)
        if code == "unknown_type":
            self.complete = False  # whatever takes the place of a rule doesn't know that rule's conditions

    def exact_only_while(self, condition: Truth) -> None:
        """Note the sizes at which a formula equals what the runtime computes."""
        if isinstance(condition, Predicate):
            self.exact_while.append(condition)
        elif not condition:
            self.complete = False


class Mark:
    """A point in an inference: what has come since, and a way back."""

    __slots__ = ("_complete", "_condition_count", "_facts", "_fresh_count", "_problem_count", "_record_count", "_state")

    def __init__(self, state: State) -> None:
        self._state = state
        self._facts = state.facts
        self._complete = state.complete
        self._fresh_count = state.fresh_count
        self._condition_count = len(state.conditions)
        self._problem_count = len(state.problems)
        self._record_count = len(state.records)

    def new_conditions(self) -> list[Condition]:
        return self._state.conditions[self._condition_count :]

    def new_problems(self) -> list[Problem]:
        return self._state.problems[self._problem_count :]

    def has_new_problems(self) -> bool:
        return len(self._state.problems) > self._problem_count

    def has_new_names(self) -> bool:
        return self._state.fresh_count > self._fresh_count

    def new_names(self) -> set[str]:
        return {f"_{number}" for number in range(self._fresh_count + 1, self._state.fresh_count + 1)}

    def became_incomplete(self) -> bool:
        return self._complete and not self._state.complete

    def take_conditions(self) -> list[Condition]:
        """Remove the new conditions, with all that follows from them, and give them."""
        conditions = self.new_conditions()
        del self._state.conditions[self._condition_count :]
        self._state.facts = self._facts
        return conditions

    def take_problems(self) -> list[Problem]:
        """Remove the new problems, and give them."""
        problems = self.new_problems()
        del self._state.problems[self._problem_count :]
        return problems

    def take_records(self) -> tuple[Record, ...]:
        """Remove the new records, and give them."""
        if len(self._state.records) == self._record_count:
            return ()
        records = tuple(self._state.records[self._record_count :])
        del self._state.records[self._record_count :]
        return records

    def go_back(self) -> None:
        """Forget all that came since. A name is never given twice, even so."""
        self.take_conditions()
        self.take_problems()
        self.take_records()
        self._state.complete = self._complete
        for name in self.new_names():
            self._state.symbols.pop(name, None)


class _HasState(Protocol):
    @property
    def _state(self) -> State: ...


def state_of(holder: _HasState) -> State:
    """The state behind a context or a result, for the core's own use."""
    return holder._state  # noqa: SLF001  (private so that rules and users don't see it)
