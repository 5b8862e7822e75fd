"""What a wrong parameter's error says."""

from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field

from shapeinfer import InvalidParamsError, Params
from shapeinfer.engine.validation import validate_params
from shapeinfer.params import Count, CountsPerAxis, Dtype, Flag, Ints, SizesPerAxis


def even(number):
    if number % 2:
        raise ValueError("it must be even")
    return number


class Port(BaseModel):
    axis: int


class Everything(Params):
    count: Count = 1
    kernel: CountsPerAxis = 1
    padding: Literal["same", "valid"] | SizesPerAxis = 0
    order: Ints = ()
    flag: Flag = False
    dtype: Dtype = "float32"
    mode: Literal["floor", "ceil"] = "floor"
    scale: Annotated[float, Field(gt=0)] = 1
    pair: tuple[int, int] = (0, 0)
    few: Annotated[tuple[int, ...], Field(min_length=2)] = (0, 0)
    port: Port | None = None
    halves: Annotated[int, AfterValidator(even)] = 0


def refusal(**params):
    with pytest.raises(InvalidParamsError) as caught:
        validate_params(Everything, params, from_file=False)
    return caught.value


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("count", "many", "an integer"),
        ("count", 2.5, "an integer"),
        ("count", True, "a number"),
        ("count", 0, "at least 1"),
        ("kernel", [3, 0], "at least 1"),
        ("kernel", 0, "at least 1"),
        ("kernel", "0", "at least 1"),
        ("kernel", "seven", "an integer"),
        ("kernel", 2.5, "an integer"),
        ("padding", "sme", "'same' or 'valid' or an integer"),
        ("padding", -1, "at least 0"),
        ("order", {"a": 1}, "a list"),
        ("flag", "perhaps", "true or false"),
        ("dtype", "float33", "a dtype such as 'float32'"),
        ("mode", "round", "'floor' or 'ceil'"),
        ("scale", -1, "more than 0"),
        ("pair", [1], "more entries"),
        ("pair", [1, 2, 3], "2 or fewer entries"),
        ("few", [1], "2 or more entries"),
        ("port", 3, "an object"),
        ("port", {}, "the key 'axis'"),
    ],
)
def test_the_error_says_what_was_expected(name, value, expected):
    error = refusal(**{name: value})
    assert error.message == f"parameter {name!r}: expected {expected}, found {value!r}"
    assert (error.expected, error.field) == (expected, f"params.{name}")


def test_a_validators_own_words_are_kept():
    assert refusal(halves=3).message == "parameter 'halves': it must be even, found 3"


def test_null_is_a_value_only_for_a_nullable_field():
    class Axes(Params):
        nullable = ("axis",)
        axis: int | None = -1
        other: int | None = -1

    params, _ = validate_params(Axes, {"axis": None, "other": None}, from_file=False)
    assert (params.axis, params.other) == (None, -1)
