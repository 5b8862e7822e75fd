"""How much work one request may ask for. The defaults are far above what real models need."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from shapeinfer import time_budget
from shapeinfer.errors import TooLargeError


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_rank: int = 64
    max_digits: int = 40
    max_expression_length: int = 2000
    max_expression_depth: int = 32
    max_tensors_per_layer: int = 20_000
    max_layers: int = 1_000_000
    max_nesting: int = 32
    max_expanded_layers: int = 1_000_000  # layers inferred inside functions, branches and loop bodies
    max_member_bytes: int = 128 << 20  # a member of a zip archive, unpacked
    max_value_size: int = 256  # larger tensors keep their shape and lose their value
    max_loop_iterations: int = 64  # longer loops are not unrolled

    def check(self, name: str, found: int, what: str) -> None:
        """Refuse where `found`, which counts `what`, is past the limit called `name`."""
        limit = getattr(self, name)
        if found > limit:
            message = f"{what} is {found}, past the limit of {limit} (setting SHAPEINFER_{name.upper()})"
            raise TooLargeError(message, expected=f"at most {limit}", found=found)
        if name == "max_tensors_per_layer":  # rules ask this before they make that many
            time_budget.check_for_tensors(found)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Apply these limits within a `with` block, to the current thread or asyncio task only."""
        token = _in_force.set(self)
        try:
            yield
        finally:
            _in_force.reset(token)


_default = Limits()
_in_force: ContextVar[Limits] = ContextVar("shapeinfer.limits")


def get_limits() -> Limits:
    """The limits of the innermost `Limits.in_force` block, or else the process's default."""
    return _in_force.get(_default)


def set_limits(limits: Limits) -> None:
    """Change the process's default, which applies outside every `Limits.in_force` block."""
    global _default
    _default = limits
