"""`shapeinfer.testing` must catch the mistakes that rule authors make."""

import pytest

from shapeinfer import NeedsConcreteError, Params, rule
from shapeinfer.params import Count, Int
from shapeinfer.testing import check_bad_input, check_rule


def declared(function, params=None):
    example = {"inputs": [[2, 8]], "params": {"step": 2} if params else {}}
    return rule("Op", domain="acme", example=example, params=params)(function)


def halves(ctx, params, x):
    n, width = ctx.dims(x, rank=2)
    return x.with_shape((n, ctx.exact_div(width, 2, "width")))


def rounds_two_ways(ctx, params, x):
    n, width = ctx.dims(x, rank=2)
    return x.with_shape((n, (width + 1) // 2 if isinstance(width, int) else width // 2))


def checks_only_numbers(ctx, params, x):
    width = ctx.dims(x, rank=2)[1]
    if isinstance(width, int):
        ctx.require(width >= 4, "the width must be at least 4")
    return x


def checks_only_symbols(ctx, params, x):
    width = ctx.dims(x, rank=2)[1]
    if not isinstance(width, int):
        ctx.require(width >= 4, "the width must be at least 4")
    return x


def bounds_too_tightly(ctx, params, x):
    n, width = ctx.dims(x, rank=2)
    return x.with_shape((n, width if isinstance(width, int) else ctx.fresh("data", 0, 8)))


def test_a_right_rule_passes():
    assert check_rule(declared(halves)).shapes == ((2, 4),)
    check_bad_input(declared(halves))


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (rounds_two_ways, "but its formulas are"),
        (bounds_too_tightly, "but its formulas are"),
        (checks_only_numbers, "no condition says so"),
        (checks_only_symbols, "is said to need"),
    ],
)
def test_formulas_that_disagree_with_numbers_are_caught(function, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_rule(declared(function))


class Checked(Params):
    step: Count


class Unchecked(Params):
    step: Int


def strides(ctx, params, x):
    return x.with_shape([size // params.step for size in ctx.dims(x)])


@pytest.mark.parametrize(
    "careless",
    [
        declared(lambda ctx, params, x: x.with_shape((x.shape[1],))),
        declared(lambda ctx, params, x: x.with_shape([size - 2 for size in ctx.dims(x)])),
        declared(lambda ctx, params, x: x.with_shape([size if size > 4 else 4 for size in ctx.dims(x)])),
        declared(strides, Unchecked),
    ],
    ids=["any rank", "negative size", "guessed comparison", "division by a parameter"],
)
def test_a_rule_that_trusts_its_input_is_caught(careless):
    with pytest.raises(AssertionError):
        check_bad_input(careless)


def test_a_rule_may_ask_for_concrete_sizes_in_any_words():
    def asks(ctx, params, x):
        if not all(isinstance(size, int) for size in ctx.dims(x)):
            raise NeedsConcreteError("it needs concrete sizes: give numbers")
        return x

    assert check_rule(declared(asks)).shapes == ((2, 8),)
    check_bad_input(declared(asks))


def test_a_checked_parameter_is_enough():
    check_bad_input(declared(strides, Checked))


def test_a_rule_without_an_example_does_not_pass_unchecked():
    with pytest.raises(AssertionError, match="no example"):
        check_rule(rule("Op", domain="acme")(halves))
