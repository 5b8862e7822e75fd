"""All that version 0.1.0 offered is still there. released_surface.txt is its listing, and is never edited."""

import inspect
from inspect import Parameter
from pathlib import Path
from pkgutil import resolve_name

import pytest

import public_surface
from shapeinfer import dims
from shapeinfer.formats.ir import Net

RELEASED = Path(__file__).with_name("released_surface.txt").read_text("utf-8").splitlines()
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def released(*starts):
    lines = [line for line in RELEASED if line.startswith(starts)]
    assert lines
    return lines


@pytest.fixture(scope="module")
def current():
    return public_surface.listing().splitlines()


def parsed(parameters):
    """The signature that a line of the listing spells."""
    return inspect.signature(eval(f"lambda {parameters}: None"))


def names_of_kind(signature, *kinds):
    return [parameter.name for parameter in signature.parameters.values() if parameter.kind in kinds]


def broken_calls(old, new):
    """Each way in which a call that fitted the old signature fails under the new, or means something else."""
    for kind in VARIADIC:
        if names_of_kind(old, kind) and not names_of_kind(new, kind):
            yield f"the {kind.description} parameter is gone"
    old_order, new_order = names_of_kind(old, *POSITIONAL), names_of_kind(new, *POSITIONAL)
    if not names_of_kind(old, Parameter.VAR_POSITIONAL):
        new_order = new_order[: len(old_order)]  # more may follow
    if new_order != old_order:
        yield f"the positional parameters are {new_order}"
    for name in names_of_kind(old, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY):
        if name not in names_of_kind(new, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY):
            yield f"{name} can't be given by name"
    for name, parameter in new.parameters.items():
        before = old.parameters.get(name)
        if parameter.kind in VARIADIC or (before and before.default is Parameter.empty):
            continue
        if parameter.default is Parameter.empty:
            yield f"{name} is now required"
        # Ellipsis marks a default that the listing can't print. A test below checks what each of those does.
        elif before and before.default is not Ellipsis and repr(parameter.default) != repr(before.default):
            yield f"{name} now defaults to {parameter.default!r}"


@pytest.mark.parametrize(
    ("old", "new", "fits"),
    [
        ("a, b=1", "a, b=1, c=2, *, d=3", True),
        ("a, *, b=1", "a=0, b=1", True),
        ("*inputs", "*tensors, **options", True),
        ("a=Ellipsis", "a=None", True),
        ("a=Ellipsis", "a", False),
        ("a, b", "b, a", False),
        ("a, b=1", "a, *, b=1", False),
        ("a", "a, /", False),
        ("a", "a, *, b", False),
        ("a=1", "a=True", False),
        ("*, a=1", "", False),
        ("a, *rest", "a, b=1, *rest", False),
        ("a, *rest", "a", False),
    ],
)
def test_the_comparison_of_signatures(old, new, fits):
    assert (not list(broken_calls(parsed(old), parsed(new)))) is fits


def faults_of(line):
    """What no longer holds of a line such as `shapeinfer.ops.tile(ctx, x, repeats)`."""
    line, _, code = line.partition(" with code ")
    dotted, bracket, parameters = line.partition("(")
    owner_name, _, name = dotted.rpartition(".")
    owner = resolve_name(owner_name)
    names = public_surface.members(owner) if isinstance(owner, type) else owner.__all__
    if name not in names:
        yield "it is gone"
    elif code and getattr(owner, name).code != code:
        yield "its code has changed"
    elif bracket:
        value = getattr(owner, name)
        function = value.__init__ if isinstance(value, type) else value
        yield from broken_calls(parsed(parameters.removesuffix(")")), public_surface.signature(function))


def test_python_names_take_the_same_calls():
    faults = [f"{line}: {fault}" for line in released("shapeinfer") for fault in faults_of(line)]
    assert not faults, "\n".join(faults)


def test_the_defaults_that_the_listing_could_not_print():
    assert {line.partition("(")[0] for line in RELEASED if "Ellipsis" in line} == {
        "shapeinfer.dims.parse",
        "shapeinfer.dims.parse_condition",
        "shapeinfer.formats.ir.Net",
    }
    assert dims.parse("N") == dims.symbol("N")
    assert dims.parse_condition("N >= 1") is True
    first, second = Net({}), Net({})
    assert first.layers == first.edges == {}
    assert first.layers is not second.layers
    assert first.edges is not second.edges


def test_hooks_routes_and_fields_remain(current):
    assert set(released("hook ", "http ")) - set(current) == set()


def spellings(line):
    """The ways to call that a command's line offers: with each name of its flag, or with its first arguments."""
    command, dash, flags = line.partition(" -")
    if dash:
        return {f"{command} {flag}" for flag in f"-{flags}".split()}
    words = line.split()
    return {" ".join(words[: count + 1]) for count in range(len(words))}


def test_commands_and_flags_remain(current):
    offered = set().union(*(spellings(line) for line in current if line.startswith("command ")))
    assert [line for line in released("command ") if not spellings(line) <= offered] == []
