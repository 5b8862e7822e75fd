"""A type's parameters: the base class, and field types that take JSON values and IR strings alike."""

# No postponed annotations here: pydantic would evaluate those of `Params` again for each of its many subclasses.
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, ClassVar, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema
from pydantic_core import PydanticCustomError

from shapeinfer import dtypes
from shapeinfer.errors import InvalidParamsError, ShapeInferError, quote

__all__ = [
    "Count",
    "Counts",
    "CountsPerAxis",
    "Dtype",
    "Flag",
    "Flags",
    "Float",
    "Floats",
    "Int",
    "Ints",
    "Params",
    "Size",
    "Sizes",
    "SizesPerAxis",
    "invalid_param",
    "lowercase",
    "missing_param",
    "split_list",
]


class Params(BaseModel):
    """The parameters that decide a type's output shapes. Subclass it with one field for each.

    `ignored` lists parameters that the type accepts and doesn't need; a subclass adds to its bases' lists.
    `slips` maps a wrong name that people often write, such as another framework's, to the field that they mean.
    A request with such a name is refused with "did you mean ...?". In a model file it is only a warning.
    `nullable` lists the fields for which None is a value of its own. For any other, None means "not given".
    """

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True, arbitrary_types_allowed=True)

    ignored: ClassVar[Iterable[str]] = ()
    slips: ClassVar[dict[str, str]] = {}
    nullable: ClassVar[Collection[str]] = ()

    @classmethod
    def misplaced(cls, given: Collection[str]) -> Mapping[str, str]:
        """Of the names given, those that have no effect beside the others, each with the name to write instead.

        `stride-x` has none beside `kernel`, which goes with `strides`. Such a name is reported like one of `slips`.
        """
        return {}

    @classmethod
    def needless(cls, given: Collection[str]) -> Collection[str]:
        """Names to drop unvalidated, because others among those given take their place.

        Raise `InvalidParamsError` where the names given are not enough. This and `misplaced` may depend on nothing but
        the names, since their answers are cached.
        """
        return ()

    def check_request(self, given: Mapping[str, Any]) -> Iterable[str]:
        """Warnings about values that are dropped although they would change the answer. It may raise an error instead.

        `given` is the request's parameters as they were written, the `ignored`, `needless` and unknown ones too.
        It is called only where there are such, and never for a model file.
        """
        return ()


def invalid_param(name: str, expected: str, found: object) -> InvalidParamsError:
    """The error for a parameter that is wrong beside the others, or for the inputs."""
    message = f"parameter {name!r}: expected {expected}, found {quote(found)}"
    return InvalidParamsError(message, expected=expected, found=found, field=f"params.{name}")


def missing_param(name: str, when: str) -> InvalidParamsError:
    """The error for a parameter that only some forms of a layer need. `when` reads like "without a second input"."""
    return InvalidParamsError(f"parameter {name!r} is required {when}", expected=name, field=f"params.{name}")


def _expected(what: str) -> PydanticCustomError:
    """Unlike a plain ValueError, this also gives the answer its `expected`."""
    return PydanticCustomError("expected", "expected {expected}", {"expected": what})


def _number(value: Any) -> Any:
    if type(value) is int:
        return value
    if isinstance(value, bool) or (isinstance(value, str) and "_" in value):
        raise _expected("a number")
    is_numpy_scalar = hasattr(value, "item") and getattr(value, "shape", None) == ()
    return _number(value.item()) if is_numpy_scalar else value


def _flag(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,20}\s*", value):
        value = int(value)
    if isinstance(value, int):
        return value != 0
    return value.strip() if isinstance(value, str) else value


def split_list(value: Any) -> Any:
    """A validator that takes `"3,3"`, `"[3, 3]"`, `"3x3"` and a lone number for lists."""
    if type(value) in (tuple, list):
        return value
    if isinstance(value, str):
        text = value.strip().removeprefix("[").removeprefix("(").removesuffix("]").removesuffix(")").strip()
        return re.split(r"\s*,\s*|\s+|(?<=[0-9])x(?=[0-9])", text.removesuffix(",")) if text else ()
    value = value.tolist() if hasattr(value, "tolist") else value
    return (value,) if isinstance(value, int | float) else value


def lowercase(value: Any) -> Any:
    """A validator for words that files write in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value


def _numbers(value: Any) -> Any:
    """`_number` for each entry of a list. As a validator of the entries, it would take most of a layer's time."""
    if type(value) is int:
        return (value,)
    if type(value) is not list and type(value) is not tuple:
        value = split_list(value)
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            return value
        value = list(value)
    for item in value:
        if type(item) is not int:
            return [_number(item) for item in value]
    return value


def _per_axis(value: Any) -> Any:
    """Like `_numbers`, but a lone number, `3` or `"3"`, stays a number, where `[3]` stays a list."""
    if type(value) is int:
        return value
    items = _numbers(value)
    if isinstance(value, (list, tuple)):
        return items
    lone = isinstance(items, list) and len(items) == 1
    return items[0] if lone else items


def _dtype(value: Any) -> Any:
    try:
        return dtypes.normalize(value) if isinstance(value, str) else value
    except ShapeInferError:
        raise _expected("a dtype such as 'float32'") from None


_INT64 = (1 << 63) - 1

_Int: TypeAlias = Annotated[int, Field(ge=-_INT64 - 1, le=_INT64)]
_Size: TypeAlias = Annotated[int, Field(ge=0, le=_INT64)]
_Count: TypeAlias = Annotated[int, Field(ge=1, le=_INT64)]

Int: TypeAlias = Annotated[_Int, BeforeValidator(_number)]
Size: TypeAlias = Annotated[_Size, BeforeValidator(_number)]
Count: TypeAlias = Annotated[_Count, BeforeValidator(_number)]
Float: TypeAlias = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Flag: TypeAlias = Annotated[bool, BeforeValidator(_flag)]
_DTYPE_SCHEMA = WithJsonSchema({"type": "string", "examples": list(dtypes.TENSOR_DTYPES)})
Dtype: TypeAlias = Annotated[str, BeforeValidator(_dtype), _DTYPE_SCHEMA]

Ints: TypeAlias = Annotated[tuple[_Int, ...], BeforeValidator(_numbers)]
Sizes: TypeAlias = Annotated[tuple[_Size, ...], BeforeValidator(_numbers)]
Counts: TypeAlias = Annotated[tuple[_Count, ...], BeforeValidator(_numbers)]
Floats: TypeAlias = Annotated[tuple[Float, ...], BeforeValidator(split_list)]
Flags: TypeAlias = Annotated[tuple[Flag, ...], BeforeValidator(split_list)]


def _number_first(schema: dict[str, Any]) -> None:
    schema.get("anyOf", []).sort(key=lambda option: option.get("type") == "array")


# Validation tries the list first, which is quicker. The JSON Schema names the number first, which reads better.
_LIST_FIRST = Field(union_mode="left_to_right", json_schema_extra=_number_first)
# A list with an entry for each axis, or one number for all of them. `shapes.per_axis` makes a list of either.
SizesPerAxis: TypeAlias = Annotated[tuple[_Size, ...] | _Size, _LIST_FIRST, BeforeValidator(_per_axis)]
CountsPerAxis: TypeAlias = Annotated[tuple[_Count, ...] | _Count, _LIST_FIRST, BeforeValidator(_per_axis)]
