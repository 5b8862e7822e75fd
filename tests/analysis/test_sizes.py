from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import time_budget
from shapeinfer.dims import eq, holds


def test_a_unet_needs_multiples(unet):
    sizes = unet.compile().sizes()
    assert sizes.sizes["height"].to_json() == {
        "min": 4,
        "max": None,
        "period": 4,
        "residues": [0],
        "text": "a multiple of 4",
        "layers": ["skip2", "skip1"],
    }
    assert (sizes.sizes["N"].text, sizes.joint, sizes.complete) == ("any size", [], True)


@pytest.mark.parametrize(
    ("first", "second", "text"),
    [
        ("S", "min(S, 512)", "at most 512"),
        ("S", "max(S, 400)", "at least 400"),
        ("S", "max(min(S, 90), 20)", "from 20 to 90"),
        ("S", "min(S, 2147483647)", "at most 2147483647"),
        ("S//16", 14, "from 224 to 239"),
        ("S", 7, "exactly 7"),
        ("(S//16)*(S//16)", 196, "from 224 to 239"),
        ("S % 2", 1, "odd"),
        ("S % 8", 1, "a multiple of 8 plus 1 (1, 9, 17, ...)"),
        ("(S//4) % 2", 0, "multiples of 8 work (so do 1 to 3, 9 to 11, 17 to 19, ...)"),
        ("((S + 15)//16) % 2", 0, "multiples of 32 work (so do 17 to 31, 49 to 63, 81 to 95, ...)"),
        ("((S + 15)//16) % 2 + max(S - 69, 0)", 0, "multiples of 32 up to 64 work (so do 17 to 31, 49 to 63)"),
        ("(S//4) % 2", 1, "a multiple of 8 plus 4 to 7 (4, 5, 6, ...)"),
        ("8*(S//8)", "max(S, 24)", "a multiple of 8, at least 24"),
    ],
)
def test_rules_in_words(network, first, second, text):
    model = network({"a": [1, first], "b": [1, second]}, ("join", "Concat", {"axis": 0}, "a", "b"))
    sizes = model.compile().sizes()
    assert (sizes.sizes["S"].text, sizes.joint) == (text, [])


def test_what_fits_no_rule_stays_joint(network):
    model = network({"a": [1, "total"], "b": [1, "past + seq"]}, ("join", "Concat", {"axis": 0}, "a", "b"))
    assert [(c.expr, c.layer) for c in model.compile().sizes().joint] == [("total == past + seq", "join")]
    model = network({"a": ["S"], "b": ["max(S, 9) if S > 2 else S"]}, ("sum", "Add", {}, "a", "b"))
    sizes = model.compile().sizes()
    assert [n for n in range(1, 12) if all(holds(c.predicate, {"S": n}) for c in sizes.joint)] == [1, 2, 9, 10, 11]


def test_cutting_into_patches_needs_each_side_to_divide(network):
    model = network(
        {"x": ["N", 3, "H", "W"], "target": {"value": ["N", 3, "H//16", 16, "W//16", 16]}},
        ("patches", "Reshape", {}, "x", "target"),
    )
    sizes = model.compile({"x": ["N", 3, "H:16..", "W:16.."]}).sizes()
    assert (sizes.sizes["H"].period, sizes.sizes["W"].period, sizes.joint) == (16, 16, [])


def test_an_unknown_layer_may_hide_conditions(network):
    assert not network({"x": ["S"]}, ("odd", "Mystery", {}, "x")).compile().sizes().complete


def test_nearest_sizes_mend_every_size_at_fault(unet):
    suggestions = unet.infer((1, 3, 9, 15)).suggestions
    assert [s.text for s in suggestions] == ["height 9 doesn't fit; 8 and 12 do", "width 15 doesn't fit; 12 and 16 do"]
    assert suggestions[0].inputs == {"x": (1, 3, 8, 16)}
    assert [s.text for s in unet.infer((1, 3, 3, 8)).suggestions] == ["height 3 doesn't fit; 4 does"]
    assert unet.infer((1, 3, 8, 8)).suggestions == []


def test_nearest_sizes_for_a_file_with_fixed_inputs(network):
    model = network({"x": [1, 3, 8, 8]}, ("blocks", "SpaceToDepth", {"block_size": 4}, "x"))
    assert [s.text for s in model.infer((1, 3, 10, 8)).suggestions] == ["height 10 doesn't fit; 8 and 12 do"]


def test_summary(network):
    model = network(
        {"x": {"shape": ["N", 10], "dtype": "float32"}},
        ("wide", "FullyConnected", {"out-size": 100}, "x"),
        ("act", "ReLU", {}, "wide"),
        ("narrow", "FullyConnected", {"out-size": 10}, "act"),
        ("sum", "Add", {}, "narrow", "x"),
    )
    summary = model.infer((2, 10)).summary()
    assert summary.activation_bytes == [("wide", 880), ("act", 1680), ("narrow", 960), ("sum", 240)]
    assert (summary.peak_layer, summary.largest_tensor, summary.complete) == ("act", ("wide:0", 800), True)
    assert not model.infer().summary().complete


@pytest.mark.parametrize(("most", "divisors"), [(None, [6]), (2**31, [6]), (2**31, range(6, 60, 6))])
def test_conditions_that_are_too_hard_stay_as_they_are(most, divisors, monkeypatch):
    @shapeinfer.rule("Hard")
    def hard(ctx, params, x):
        (size,) = x.shape
        ctx.require(eq(size % 2, 0), "it must be even")
        for offset in divisors:
            ctx.require(eq(size * size % (size + offset), 0), "it must divide")
        return x

    plugin = SimpleNamespace(shapeinfer_rules=shapeinfer.hookimpl(lambda: [hard]))
    registry = shapeinfer.builtin_registry().with_plugins({"hard": plugin})
    graph = {"inputs": {"x": [f"Hard:1..{most or ''}"]}, "layers": [{"name": "y", "type": "Hard", "inputs": ["x"]}]}
    steps = []
    monkeypatch.setattr(time_budget, "check", lambda: steps.append(None))  # the algebra calls it at each step
    sizes = shapeinfer.load(graph, registry=registry).compile().sizes()
    assert len(steps) < 50_000 * len(divisors)  # half the steps that one thorough search may take
    assert [(problem.code, problem.layer) for problem in sizes.problems] == [("too_complex", "y")]
    assert not sizes.complete
    assert "too hard to solve" in str(sizes)
    assert "depend on data" not in str(sizes)
    for size in range(1, 200):
        accepted = sizes.sizes["Hard"].accepts(size) and all(holds(c.predicate, {"Hard": size}) for c in sizes.joint)
        assert accepted == (size % 2 == 0 and all(size * size % (size + offset) == 0 for offset in divisors))
