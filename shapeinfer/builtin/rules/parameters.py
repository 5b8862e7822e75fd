"""What the parameters of every family are built from."""

# No postponed annotations here: pydantic would evaluate each `ClassVar` again for every subclass.
from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from shapeinfer.params import Params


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
