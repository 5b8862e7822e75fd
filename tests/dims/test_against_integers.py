"""Random expression text is simplified by us and evaluated by Python; the two must agree."""

import itertools
import math
import operator
import pickle

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from shapeinfer.dims import (
    Condition,
    DimSyntaxError,
    Predicate,
    UndecidedError,
    evaluate,
    holds,
    parse,
    parse_condition,
    symbol,
)
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.facts import Facts
from shapeinfer.dims.solving import solve

SYMBOLS = {"N": symbol("N"), "P": symbol("P", 0), "B": symbol("B", 2, 9)}
POINTS = [
    dict(zip("NPB", sizes, strict=True))
    for sizes in itertools.product([1, 2, 3, 4, 7, 8, 12, 33], [0, 1, 2, 5, 16], [2, 3, 8, 9])
]
many = settings(max_examples=4 * settings().max_examples)


def comparisons(operands):
    return st.tuples(operands, st.sampled_from(["==", "!=", "<", "<=", ">", ">="]), operands).map(" ".join)


def expressions(names, leaves=8):
    def grow(inner):
        return st.one_of(
            st.tuples(inner, st.sampled_from(["+", "-", "*", "//", "%"]), inner).map(lambda t: f"({' '.join(t)})"),
            st.tuples(inner, st.sampled_from(["//", "%", "*"]), st.sampled_from("23468")).map(
                lambda t: f"({' '.join(t)})"
            ),
            st.tuples(st.sampled_from(["min", "max"]), inner, inner).map(lambda t: "{}({}, {})".format(*t)),
            st.tuples(inner, comparisons(inner), inner).map(lambda t: "({} if {} else {})".format(*t)),
        )

    name = st.sampled_from(names)
    return st.recursive(name | name | st.integers(-4, 12).map(lambda n: f"({n})"), grow, max_leaves=leaves)


def statements(names):
    simple = comparisons(expressions(names, 4))
    return simple | st.tuples(simple, st.sampled_from(["and", "or", "and not"]), simple).map(" ".join)


def read(parser, text):
    try:
        return parser(text, SYMBOLS.get)
    except DimSyntaxError as error:
        assume("divides by 0" not in str(error))
        raise


def python_values(text, points=POINTS):
    code = compile(text, "<test>", "eval")
    for sizes in points:
        try:
            yield sizes, eval(code, {}, sizes)
        except ZeroDivisionError:
            continue


@many
@given(expressions("NPB"))
def test_simplified_value_text_and_bounds(text):
    dim = read(parse, text)
    low, high = Facts().bounds(dim)
    printed = compile(str(dim), "<printed>", "eval")
    for sizes, expected in python_values(text):
        assert evaluate(dim, sizes) == evaluate(Facts().simplify(dim), sizes) == eval(printed, {}, sizes) == expected
        assert low is None or low <= expected
        assert high is None or expected <= high


@many
@given(expressions("NPB"))
def test_printing_then_parsing_gives_the_same_expression(text):
    dim = read(parse, text)
    assert parse(str(dim), SYMBOLS.get) == dim
    assert pickle.loads(pickle.dumps(dim)) == dim


OPERATIONS = {
    "abs": abs,
    "plus": operator.pos,
    "invert": operator.invert,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": round,
    "round to a fraction": lambda x: round(x, 2),
    "round to tens": lambda x: round(5 * x, -1),
    "round to hundreds": lambda x: round(7 * x + 1, -2),
    "zeroth power": lambda x: x**0,
    "square": lambda x: x**2,
    "cube": lambda x: x**3,
    "power with a modulus": lambda x: pow(x, 2, -7),
    "left shift": lambda x: x << 3,
    "right shift": lambda x: x >> 2,
    "divmod": lambda x: divmod(x, -3),
    "reflected divmod": lambda x: divmod(100, 2 * x + 1),
}


@pytest.mark.parametrize("name", OPERATIONS)
@settings(max_examples=20)
@given(text=expressions("NPB", 3))
def test_the_other_operations_of_int(name, text):
    operation = OPERATIONS[name]
    found = operation(read(parse, text))
    for sizes, value in python_values(text):
        at_sizes = tuple(evaluate(dim, sizes) for dim in found) if type(found) is tuple else evaluate(found, sizes)
        assert at_sizes == operation(value)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("2**N", UndecidedError),
        ("N**N", UndecidedError),
        ("1 << N", UndecidedError),
        ("64 >> N", UndecidedError),
        ("N**-1", ValueError),
        ("N << -1", ValueError),
        ("N**0.5", TypeError),
        ("N**10**30", ArithmeticError),
        ("(N + P + B)**1000", ArithmeticError),
        ("N << 10**30", ArithmeticError),
        ("round(N, -10**30)", ArithmeticError),
        ("divmod(N, 0)", ZeroDivisionError),
    ],
)
def test_an_operation_that_gives_no_dim_is_refused(text, error):
    with pytest.raises(error):
        eval(text, {}, SYMBOLS)


@many
@given(statements("NPB"))
def test_comparisons(text):
    truth = read(parse_condition, text)
    printed = compile(str(truth), "<printed>", "eval")
    for sizes, expected in python_values(text):
        assert holds(truth, sizes) == eval(printed, {}, sizes) == expected


def points_where(texts):
    points = POINTS
    for text in texts:
        points = [sizes for sizes, value in python_values(text, points) if value]
    return points


ASSUMPTIONS = statements("NPB") | st.sampled_from(["N % 4 == 0", "P % 2 == 1", "N == P + B", "N == P", "N % B == 0"])


@many
@given(st.lists(ASSUMPTIONS, min_size=1, max_size=3), expressions("NPB"), statements("NPB"))
def test_what_follows_from_facts_holds_where_they_do(assumed, dim_text, statement):
    facts = Facts()
    for text in assumed:
        facts = facts.assume(facts.reduce(read(parse_condition, text)))
    points = points_where(assumed)
    dim = read(parse, dim_text)
    low, high = facts.bounds(dim)
    for sizes, expected in python_values(dim_text, points):
        assert evaluate(facts.simplify(dim), sizes) == expected
        assert (low is None or low <= expected) and (high is None or expected <= high)
    for sizes, expected in python_values(statement, points):
        assert holds(facts.reduce(read(parse_condition, statement)), sizes) == expected


@many
@given(st.lists(ASSUMPTIONS | statements("N"), min_size=1, max_size=5))
def test_essential_conditions_hold_at_the_same_sizes(texts):
    truths = [read(parse_condition, text) for text in texts]
    assume(not any(truth is False for truth in truths))
    kept = essential([Condition(truth, None, "") for truth in truths if isinstance(truth, Predicate)])
    for sizes, expected in python_values(f"all([{', '.join(texts)}])"):
        assert all(holds(condition.predicate, sizes) for condition in kept) == expected


@many
@given(statements("P"))
def test_solved_sizes_are_exactly_those_that_hold(text):
    truth = read(parse_condition, text)
    assume(isinstance(truth, Predicate))
    solution = solve(truth, 2000)
    assume(solution is not None)
    whole = solution.as_stretch()
    for sizes, expected in python_values(text, [{"P": n} for n in (*range(150), *range(10**6, 10**6 + 50))]):
        assert any(stretch.has(sizes["P"]) for stretch in solution.stretches) == expected
        assert whole is None or whole.has(sizes["P"]) == expected
