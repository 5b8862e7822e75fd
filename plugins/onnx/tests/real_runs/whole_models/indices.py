"""Recipes that compute indices from sizes, and give them to the operators that index."""

from .sketch import FAR, FLOAT, INT32, INT64, filled, joined, length, limit, scalar, size, size_of, table, use_number


def _positions(g):
    n = length(g)
    return g.one_of(
        *[lambda: g.op("Range", 0, scalar(g, n), 1)] * 4,
        lambda: g.op("Range", g.one_of(0, 1, -3), scalar(g, n), g.one_of(1, 2, 3)),
        lambda: g.op("Range", scalar(g, n), g.one_of(0, -1), g.one_of(-1, -2)),
        lambda: g.op("Range", scalar(g, n), scalar(g, g.op("Add", n, size(g))), 1),
        lambda: g.op("Expand", length(g), n),
        lambda: filled(g, n, g.one_of(0, 1, -1, 4), INT64),
        lambda: g.op("CumSum", filled(g, n, 1, INT64), 0, exclusive=g.one_of(0, 1), reverse=g.one_of(0, 1)),
        lambda: g.op("Slice", list(range(g.one_of(10, 300))), [0], n),
    )()


def _operand(g):
    return length(g) if g.chance(0.4) else [g.one_of(1, 2, 3, -1, -2, limit(g))]


def _sliced(g, indices):
    start, end, step = g.one_of(
        (1, FAR, 1), (0, -1, 1), (-1, FAR, 1), (-3, FAR, 1), (0, FAR, 2), (1, FAR, 3), (-1, -FAR, -1), (0, limit(g), 1)
    )
    return g.op("Slice", indices, [start], length(g) if g.chance(0.2) else [end], [0], [step])


def _with_itself(g, indices):
    """The ends of the result don't follow from the ends of the operands alone."""
    other = g.one_of(
        lambda: indices,
        lambda: g.op("Slice", indices, [-1], [-FAR], [0], [-1]),
        lambda: g.op("Div", indices, [2]),
    )()
    return g.op(g.one_of("Add", "Sub", "Min", "Max"), indices, other)


def _chosen(g, indices):
    test = g.op(g.one_of("Less", "Greater", "Equal"), indices, _operand(g))
    if g.chance(0.3):
        return g.op("Mul", indices, g.op("Cast", test, to=INT64))
    return g.op("Where", test, indices, _operand(g))


def _through_matrix(g, indices):
    column = g.op("Unsqueeze", indices, [1])
    matrix = g.one_of(
        lambda: g.op(g.one_of("Add", "Sub", "Mul"), column, [0, 1, 3]),
        lambda: g.op("Expand", column, [1, 2]),
        lambda: g.op("Concat", column, g.op("Mul", column, [g.one_of(0, 2, -1)]), axis=1),
        lambda: g.op("Concat", column, g.op("Add", column, _operand(g)), axis=1),
        lambda: g.op("Reshape", indices, [-1, 2]),
    )()
    if g.chance(0.3):
        matrix = g.op("Transpose", matrix)
    axis = g.one_of(0, 1)
    return g.one_of(
        lambda: g.op("Reshape", matrix, [-1]),
        lambda: g.op("Gather", matrix, g.one_of(0, 1, -1), axis=axis),
        lambda: g.op("Reshape", g.op("Slice", matrix, [1], [FAR], [axis]), [-1]),
        lambda: g.reduce(g.one_of("Max", "Min", "Sum"), matrix, axis, keepdims=0),
    )()


_CHANGES = (
    *[_sliced, _through_matrix] * 3,
    *[lambda g, indices: g.op(g.one_of("Add", "Sub", "Mul", "Min", "Max"), indices, _operand(g))] * 3,
    _with_itself,
    _chosen,
    lambda g, indices: g.op("Sub", _operand(g), indices),
    lambda g, indices: g.op("Div", indices, [g.one_of(2, 3, -2, 16)]),
    lambda g, indices: g.op("Mod", indices, [g.one_of(-3, limit(g))], fmod=g.one_of(0, 0, 1)),
    lambda g, indices: g.op(g.one_of("Neg", "Abs", "Identity", "Sign"), indices),
    lambda g, indices: g.op("Clip", indices, g.one_of(0, 2, -4), limit(g)),
    lambda g, indices: g.op("Cast", g.op("Cast", indices, to=INT32), to=INT64),
    lambda g, indices: g.op("Tile", indices, size_of(g, "x", 0) if g.chance() else [g.one_of(0, 2)]),
    lambda g, indices: joined(g, indices, _positions(g) if g.chance() else _operand(g)),
    lambda g, indices: g.op("Pad", indices, [g.one_of(0, 1, -1), g.one_of(0, 2, -1)], g.one_of(0, 9)),
    lambda g, indices: g.op("Gather", indices, _positions(g) if g.chance() else [g.one_of(0, -1, 2)]),
    lambda g, indices: g.op("Split", indices, joined(g, [1], g.op("Sub", size_of(g, indices, 0), [1])), outputs=2)[1],
    lambda g, indices: g.reduce(g.one_of("Max", "Min", "Sum"), indices, 0),
)


def _indices(g):
    indices = _positions(g)
    for _ in range(g.one_of(0, 1, 1, 1, 2, 2, 3)):
        indices = g.show(g.rng.choice(_CHANGES)(g, indices))
    return indices


def _pairs(g, indices):
    """A row of `x` beside each index, as GatherND and ScatterND take them."""
    shape = g.op("Shape", indices)
    rows = g.one_of(
        lambda: filled(g, shape, g.one_of(0, 0, 1, -1), INT64),
        lambda: g.op("Expand", g.op("Sub", size_of(g, "x", 0), [1]), shape),
        lambda: g.op("Mod", indices, [2]),
    )()
    if g.chance(0.3):
        return g.op("Transpose", joined(g, g.op("Unsqueeze", rows, [0]), g.op("Unsqueeze", indices, [0])))
    return g.op("Concat", g.op("Unsqueeze", rows, [1]), g.op("Unsqueeze", indices, [1]), axis=-1)


def look_up(g):
    indices = _indices(g)
    made = g.one_of(
        lambda: g.op("Gather", table(g), indices),
        lambda: g.op("Gather", "x", g.op("Cast", indices, to=INT32), axis=1),
        lambda: g.op("GatherElements", table(g), indices),
        lambda: g.op("GatherElements", "x", g.op("Unsqueeze", indices, [0]), axis=-1),
        lambda: g.op("GatherND", table(g), g.op("Unsqueeze", indices, [1])),
        lambda: g.op("GatherND", "x", _pairs(g, indices)),
        lambda: g.op("GatherND", "x", _pairs(g, indices)),
    )()
    g.show(made)


def scatter(g):
    indices = _indices(g)
    updates = g.op("Cast", indices, to=FLOAT)
    made = g.one_of(
        lambda: g.op("ScatterElements", table(g), indices, updates),
        lambda: g.op("ScatterND", table(g), g.op("Unsqueeze", indices, [1]), updates),
        lambda: g.op("ScatterND", "x", _pairs(g, indices), updates),
    )()
    g.show(made)


def one_hot(g):
    """An index past the depth is no error here."""
    indices = _indices(g)
    depth = g.op("Min", g.op("Add", g.reduce("Max", indices, 0), [1]), [9]) if g.chance() else [3]
    g.show(g.op("OneHot", indices, depth, g.const([0, 1], FLOAT), axis=g.one_of(0, -1)))


def reverse_rows(g):
    lengths = g.op("Expand", length(g), size_of(g, "x", 0))
    if g.chance():
        lengths = g.op("Sub", lengths, g.op("Range", 0, scalar(g, size_of(g, "x", 0)), 1))
    g.show(g.op("ReverseSequence", "x", lengths, batch_axis=0, time_axis=1))


def extreme_as_size(g):
    indices = _indices(g)
    number = g.reduce(g.one_of("Max", "Min"), indices, 0) if g.chance() else g.op("Gather", indices, [g.one_of(0, -1)])
    use_number(g, number)


RECIPES = [*[look_up] * 7, *[scatter] * 3, *[extreme_as_size] * 3, one_hot, reverse_rows]
