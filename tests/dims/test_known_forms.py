"""The identities that real models need, and the traps that other tools fell into. Worked out by hand."""

import pytest

from shapeinfer.dims import Condition, DimSyntaxError, UndecidedError, eq, parse, parse_condition, symbol
from shapeinfer.dims.conditions import essential
from shapeinfer.dims.facts import Facts

H, N = symbol("H"), symbol("N")


def resolve(name):
    return symbol(name, 0 if name == "P" else 1)


def given(*statements):
    facts = Facts()
    for statement in statements:
        facts = facts.assume(parse_condition(statement, resolve))
    return facts


def test_five_strided_convolutions():
    size = H
    for _ in range(5):
        size = (size + 2 - 3) // 2 + 1
    assert str(size) == "(H + 31)//32"


@pytest.mark.parametrize(
    ("text", "simplified"),
    [
        ("(H - 7)//2 + 1", "(H - 5)//2"),
        ("(4*N + 3)//2", "2*N + 1"),
        ("(6*H + 4)//8", "(3*H + 2)//4"),
        ("N*H*768//(N*64)", "12*H"),
        ("(P + H)*N*8//(P + H)", "8*N"),
        ("H + (7 - H % 7) % 7", "7*((H + 6)//7)"),
        ("4*(H//4) + H % 4", "H"),
        ("(H % 12) % 4", "H % 4"),
        ("(H % 4)//4", "0"),
        ("min(H, H + N)", "H"),
        ("max(H - H//2, 0)", "H - H//2"),
        ("max(P - 1, 0)", "max(P - 1, 0)"),
        ("H if H < 512 else 512", "min(H, 512)"),
        ("N*H + N", "N*(H + 1)"),
        ("5 - N", "5 - N"),
    ],
)
def test_simplifications(text, simplified):
    assert str(parse(text, resolve)) == simplified


@pytest.mark.parametrize(
    ("text", "simplified"),
    [
        ("(H - 5)//2 >= 1", "H >= 7"),
        ("2*(H//2) == H", "H % 2 == 0"),
        ("min(H, 512) == H or H == 1", "H <= 512"),
        ("64*N*H == 448*N", "H == 7"),
        ("2*H == 7", "False"),
        ("N*H >= N", "True"),
        ("P*N >= 1", "P >= 1"),
        ("N*N < 2*N", "N == 1"),
        ("P + H == T", "T == H + P"),
    ],
)
def test_comparisons(text, simplified):
    assert str(parse_condition(text, resolve)) == simplified


def test_an_undecided_comparison_has_no_truth_value():
    for ask in (lambda: bool(H >= 7), lambda: max(H, N), lambda: bool(eq(H, N)), lambda: bool(H - 3), lambda: int(H)):
        with pytest.raises(UndecidedError):
            ask()
    assert (H >= 1) is True


def test_facts_simplify_later_expressions():
    assert given("H % 16 == 0").simplify(16 * (H // 16)) == H
    assert given("H % 4 == 0").simplify(N * ((H + 3) // 4)) == N * (H // 4)
    assert given("H % 4 == 0").simplify((H + 7) // 8) == (H + 7) // 8
    assert given("H <= 512").simplify(parse("min(H, 512)")) == H
    assert given("H % 4 == 0").divide(H * N, H // 4) == 4 * N
    assert given("H % 4 == 0").reduce(parse_condition("H % 2 == 0")) is True
    assert given("H % 4 == 0").reduce(parse_condition("H % 6 == 1")) is False


@pytest.mark.parametrize(
    ("text", "collapsed"),
    [("H - H//2", "(H + 1)//2"), ("N*(H + H % 2)", "2*N*((H + 1)//2)"), ("H - max(H - 4, 0)", "min(H, 4)")],
)
def test_sums_that_are_one_term(text, collapsed):
    assert str(given().simplify(parse(text))) == collapsed


def test_congruences_merge_and_only_the_tightest_bound_stays():
    texts = ["H >= 2", "H >= 32", "H >= 8", "(H//8) % 2 == 0", "(H//4) % 2 == 0", "(H//2) % 2 == 0", "H % 2 == 0"]
    kept = essential([Condition(parse_condition(text), text, "") for text in texts])
    assert [(c.expr, c.layer) for c in kept] == [("H >= 32", "H >= 32"), ("H % 16 == 0", "H % 2 == 0")]


def test_a_guard_stays_before_its_division():
    texts = ["P >= 1", "H % P == 0", "P >= 3"]
    kept = essential([Condition(parse_condition(text, resolve), None, "") for text in texts])
    assert [c.expr for c in kept] == ["P >= 3", "H % P == 0"]


@pytest.mark.parametrize("text", ["", "H +", "H/2", "H**2", "1.5", "f(H)", "H.x", "(H", "H >= 1", "H//0", "2H", "'a'"])
def test_what_is_no_dim_is_refused(text):
    with pytest.raises(DimSyntaxError):
        parse(text)
