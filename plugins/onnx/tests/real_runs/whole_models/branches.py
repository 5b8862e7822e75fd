"""Recipes with an If on a size: branches that differ in rank, and branches that need something of the sizes."""

from .sketch import FLOAT, filled, joined, length, limit, scalar, size, size_of, table, use_number


def _test(g):
    test = g.op(g.one_of("Less", "Greater", "Equal"), length(g), size(g) if g.chance(0.2) else [g.one_of(1, limit(g))])
    if g.chance(0.2):
        test = g.op(g.one_of("And", "Or"), test, g.op("Less", size(g), [limit(g)]))
    return g.op("Not", test) if g.chance(0.2) else test


def _if(g, test, then, otherwise):
    return g.op("If", test, then_branch=g.body(lambda: [then()]), else_branch=g.body(lambda: [otherwise()]))


def _of_any_rank(g):
    return g.one_of(
        lambda: "x",
        lambda: "y",
        lambda: g.op("Transpose", "x"),
        lambda: g.op("Reshape", "x", [-1]),
        lambda: g.op("Unsqueeze", g.one_of("x", "y"), [g.one_of(0, -1)]),
        lambda: g.op("Squeeze", "x", [g.one_of(0, 1)]),
        lambda: g.op("Reshape", "y", [-1, g.one_of(2, 3)]),
        lambda: g.reduce("Sum", "x", g.one_of(0, 1), keepdims=0),
        lambda: _if(g, _test(g), lambda: _of_any_rank(g), lambda: _of_any_rank(g)),
    )()


def _after_rank_test(g, x):
    """How an export adds the batch axis only where it is missing."""
    is_vector = g.op("Equal", g.op("Size", g.op("Shape", x)), 1)
    return _if(g, is_vector, lambda: g.op("Unsqueeze", x, [0]), lambda: x)


# These take any rank.
_BETWEEN = (
    lambda g, x: g.op("Relu", x),
    lambda g, x: g.op("Unsqueeze", x, [g.one_of(0, -1)]),
    lambda g, x: g.op("Add", x, filled(g, g.one_of([1], [1, 1]))),
    _after_rank_test,
)

# These take only some ranks, or work on another axis in each.
_AFTER = (
    lambda g, x: g.op("Transpose", x, perm=g.one_of([0], [1, 0], [1, 0], [0, 2, 1])),
    lambda g, x: g.op("Flatten", x, axis=2),
    # Joining another tensor could end the process: onnxruntime doesn't check the rank of an empty input.
    lambda g, x: g.op("Concat", x, x, axis=g.one_of(0, 1)),
    lambda g, x: g.op("Gather", x, g.one_of(0, 2), axis=g.one_of(0, 1, -1)),
    lambda g, x: g.op("MatMul", x, filled(g, [g.one_of(1, 2, 3), 2])),
    lambda g, x: g.op("Tile", x, g.one_of([2], [1, 2])),
    lambda g, x: g.op("Pad", x, g.one_of([0, 1], [0, 1, 0, 1])),
    lambda g, x: g.op("Softmax", x, axis=1),
    lambda g, x: filled(g, g.op("Gather", g.op("Shape", x), [g.one_of(0, 1, -1)])),
)


def _use(g, x):
    for _ in range(g.one_of(0, 0, 1, 2)):
        x = g.show(g.rng.choice(_BETWEEN)(g, x))
    g.show(g.rng.choice(_AFTER)(g, x))


def exported_squeeze(g):
    step = g.one_of(1, 1, 8, 512)
    x = g.op("Slice", "x", [g.one_of(0, 0, 3)], [10**6], [1], [step])
    axis = g.one_of(0, 1, 1)
    is_one = g.op("Equal", size_of(g, x, axis), [1])
    _use(g, g.show(_if(g, is_one, lambda: g.op("Squeeze", x, [axis]), lambda: x)))


def squeeze_all(g):
    _use(g, g.show(g.op("Squeeze", "x")))


def differing_ranks(g):
    _use(g, g.show(_if(g, _test(g), lambda: _of_any_rank(g), lambda: _of_any_rank(g))))


def demanding_number(g):
    """A number from nodes that run only at some sizes, and that simplify by what they need."""
    return g.one_of(
        lambda: length(g),
        lambda: size_of(g, g.op("Reshape", "y", [-1, g.one_of(2, 3, 8)]), 0),
        lambda: size_of(g, g.op("Add", "y", table(g)), 0),
        lambda: size_of(g, filled(g, g.op("Sub", size(g), [limit(g)])), 0),
        lambda: size_of(g, g.op("Gather", table(g), g.op("Range", 0, scalar(g, length(g)), 1)), 0),
        lambda: size_of(g, g.op("Concat", "x", filled(g, joined(g, [1], length(g)), dtype=FLOAT), axis=0), 1),
        lambda: g.op(g.one_of("Div", "Mod"), size(g), g.op("Max", g.op("Sub", size(g), [1]), [1])),
    )()


def demanding_branches(g):
    use_number(g, _if(g, _test(g), lambda: demanding_number(g), lambda: demanding_number(g)))


RECIPES = [*[exported_squeeze, differing_ranks, demanding_branches] * 3, squeeze_all]
