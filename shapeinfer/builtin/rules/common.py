"""What the families share: the base of their parameters, and small readers of inputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, InvalidParamsError
from shapeinfer.params import Params
from shapeinfer.shapes import Shape


class LayerParams(Params):
    """No parameter decides the shape."""

    # Calibration tools and the runtime add these to layers of any type.
    ignored: ClassVar[Iterable[str]] = ("quantization_level", "originalLayersNames", "PrimitivesPriority")


def _none_if_unreadable(value: Any, parse: ValidatorFunctionWrapHandler) -> Any:
    try:
        return parse(value)
    except ValidationError:
        return None


# For a parameter that decides only a value or a dtype: junk there costs that, and is no error.
LENIENT = WrapValidator(_none_if_unreadable)


def example(*inputs: Any, **params: Any) -> dict[str, Any]:
    """A request for a type's documentation."""
    return {"params": params, "inputs": list(inputs)}


def vector(*elements: float) -> dict[str, Any]:
    """A constant input of an example."""
    return {"shape": [len(elements)], "value": list(elements)}


def missing_param(name: str, when: str) -> InvalidParamsError:
    """The error for a parameter that only some forms of a layer need."""
    return InvalidParamsError(f"parameter {name!r} is required {when}", expected=name, field=f"params.{name}")


def wrong_input_count(expected: str, inputs: Sequence[Tensor | None]) -> InvalidInputsError:
    """The error for optional inputs that must come together."""
    found = sum(tensor is not None for tensor in inputs)
    message = f"wrong number of inputs: expected {expected}, found {found}"
    return InvalidInputsError(message, expected=expected, found=found, field="inputs")


def leading(ctx: Context, x: Tensor, count: int, what: str = "the input") -> Shape:
    """The first sizes of a tensor whose other axes don't matter, so that its rank need not be known."""
    return ctx.dims(x, count) if x.shape is None else ctx.dims(x, min_rank=count, what=what)[:count]


def require_shape(ctx: Context, x: Tensor, shape: Shape, what: str, form: str) -> Shape:
    """Require an input to have a shape, which `form` spells in words."""
    return ctx.merge_shapes(shape, ctx.dims(x, len(shape), what=what), f"{what} must be {form}")


def element_count(ctx: Context, x: Tensor) -> int | None:
    """How many elements a tensor has, where that is a plain number."""
    count = None if x.shape is None else ctx.product(x.shape)
    return count if isinstance(count, int) else None
