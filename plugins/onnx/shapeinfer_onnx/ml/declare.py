"""What the ai.onnx.ml rules share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from shapeinfer import Context, InvalidInputsError, Kind, Rule, Tensor
from shapeinfer.dims import Dim
from shapeinfer.params import split_list
from shapeinfer_onnx.declare import operator

# A list of which only the length matters. It may hold millions of weights, so they aren't checked one by one.
Items: TypeAlias = Annotated[tuple[Any, ...], BeforeValidator(split_list)]


def ml_operator(
    name: str, kind: Kind, case: Mapping[str, Any], since: int = 1, **options: Any
) -> Callable[[Callable[..., Tensor | Sequence[Tensor]]], Rule]:
    """Declare an operator of the domain for classical machine learning."""
    return operator(name, since, kind, case, domain="ai.onnx.ml", **options)


def samples(ctx: Context, x: Tensor) -> tuple[Dim, Dim]:
    """The numbers of samples and of features in a table. A vector is one sample."""
    if x.rank not in (None, 1, 2):
        message = f"the input has the wrong rank: expected rank 1 or 2, found {list(ctx.dims(x))}"
        raise InvalidInputsError(message, expected="rank 1 or 2", found=x.rank)
    rows, features = (1, *ctx.dims(x)) if x.rank == 1 else ctx.dims(x, 2)
    return rows, features
