"""The example that `sizes` ends with, and the text around it."""

import pytest


def equal(network, first, second, **inputs):
    """A model that needs two formulas to be equal."""
    return network(inputs | {"a": [1, first], "b": [1, second]}, ("join", "Concat", {"axis": 0}, "a", "b"))


def test_the_answer_ends_with_usual_sizes(unet):
    sizes = unet.compile().sizes()
    assert sizes.to_json()["example"] == {"N": 2, "height": 224, "width": 224}
    assert str(sizes).endswith("\nExample, checked to work: --size N=2,height=224,width=224")
    assert unet.compile(sizes={"N": 1, "width": 8}).sizes().example == {"height": 224}


@pytest.mark.parametrize(("patches", "side"), [(196, 224), (64, 128), (576, 384), (1369, 592)])
def test_a_fixed_area_gets_a_round_square(network, patches, side):
    sizes = equal(network, "(H//16)*(W//16)", patches, image=[1, 3, "H", "W"]).compile().sizes()
    assert sizes.example == {"H": side, "W": side}


def test_an_equation_that_is_hard_to_solve_shows_solutions(network):
    lines = str(equal(network, "(H//16)*(W//16)", 196, image=[1, 3, "H", "W"]).compile().sizes()).splitlines()
    assert lines[-4:-1] == [
        "H and W must satisfy:",
        "  (H//16)*(W//16) == 196  (needed by join)",
        "    such as (H, W) = (224, 224), (112, 448) or (448, 112)",
    ]


@pytest.mark.parametrize("area", [600, 197, 35])
def test_an_area_that_no_square_has(network, area):
    example = equal(network, "H*W", area, image=[1, 3, "H", "W"]).compile().sizes().example
    assert example["H"] * example["W"] == area


def test_the_example_does_not_lean_on_broadcasting(network):
    model = network({"a": [1, "total"], "b": [1, "past + seq"]}, ("sum", "Add", {}, "a", "b"))
    sizes = model.compile().sizes()
    assert min(sizes.example.values()) > 1
    assert sizes.example["total"] == sizes.example["past"] + sizes.example["seq"]
    assert str(sizes).startswith("total, past and seq must satisfy:\n")


def test_nor_on_broadcasting_a_computed_size(network):
    model = network({"a": [1, "S//16"], "b": [1, 50]}, ("sum", "Add", {}, "a", "b"))
    assert model.compile().sizes().example["S"] // 16 == 50


def test_a_size_of_1_is_used_where_nothing_else_works(network):
    assert equal(network, "S", 1, x=["N", "T:20..30"]).compile().sizes().example == {"N": 2, "T": 20, "S": 1}


def test_no_example_is_made_up(network, unet):
    assert unet.compile((1, 3, 6, "W")).sizes().example is None
    assert unet.compile((1, 3, 8, 8)).sizes().example == {}
    sizes = equal(network, "A*A", "2*B*B").compile().sizes()
    assert sizes.example is None
    assert str(sizes).endswith("No example was found. It may be that no sizes work.")


def test_the_verdict_on_sizes_that_were_set(unet):
    def verdict(**sizes):
        return str(unet.compile(sizes=sizes).sizes())

    assert verdict(height=6).startswith("No size works for N or width:")
    assert verdict(N=1, height=6, width=8) == "These inputs don't work."
    assert verdict(N=1, height=8, width=8).startswith("The inputs are fixed, and no layer refuses them.")


def test_sizes_are_not_said_to_work_where_more_may_be_needed(network):
    inputs = {"a": [1, "(S//4) % 2"], "b": [1, 0]}
    join = ("join", "Concat", {"axis": 0}, "a", "b")
    unknown = network(inputs, join, ("odd", "Mystery", {}, "join")).compile().sizes()
    tied = network(inputs | {"c": [1, "S*T"], "d": [1, 24]}, join, ("more", "Concat", {"axis": 0}, "c", "d"))
    assert unknown.sizes["S"].text == "a multiple of 8 (or 1 to 3, 9 to 11, 17 to 19, ...)"
    assert "work" not in str(unknown) + tied.compile().sizes().sizes["S"].text
