"""Arithmetic on sizes, as exporters write it. Each function gives the name of an int64 vector."""

from onnx import TensorProto

FLOAT, DOUBLE, INT32, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32, TensorProto.INT64
SCALES = (0.5, 0.25, 2.0, 1.5, 0.75, 3.0, 1 / 3, 0.7, 0.1, 1.2, 2.5)


def size_of(g, x, axis):
    """The size of one axis, by any of the usual ways to it."""
    axis %= g.arrays[x].ndim
    way = g.rng.randrange(4)
    if way == 0 and g.opset >= 15:
        return g.op("Shape", x, start=axis, end=axis + 1)
    shape = g.op("Shape", x)
    if way == 1:
        if g.opset < 10:
            return g.op("Slice", shape, starts=[axis], ends=[axis + 1])
        return g.op("Slice", shape, [axis], [axis + 1])
    if way == 2:
        return g.op("Gather", shape, [axis - g.arrays[x].ndim])
    return g.with_axes("Unsqueeze", g.op("Gather", shape, axis), [0])


def any_size(g):
    x, shape = g.pick(1)
    return size_of(g, x, g.rng.randrange(len(shape)))


def _through_float(g, size):
    dtype = g.rng.choice([FLOAT, FLOAT, DOUBLE])
    number = g.op("Cast", size, to=dtype)
    for _ in range(g.rng.choice([1, 1, 2])):
        operator = g.rng.choice(["Mul", "Mul", "Div", "Div", "Add", "Sub"])
        number = g.op(operator, number, g.const(g.rng.choice(SCALES), g.arrays[number].dtype))
    if rounding := g.rng.choice(["Floor", "Ceil", None, "Round" if g.opset >= 11 else None]):
        number = g.op(rounding, number)
    return g.op("Cast", number, to=INT64)


def _chosen(g, size):
    test = g.op(g.rng.choice(["Less", "Greater", "Equal"]), size, any_size(g) if g.chance() else g.rng.randint(0, 6))
    if g.chance(0.3):
        test = g.op("Not", test)
    if g.chance(0.3):
        test = g.op(g.rng.choice(["And", "Or", "Xor"]), test, g.op("Less", any_size(g), 5))
    if g.chance(0.3):
        return g.op("Add", size, g.op("Cast", test, to=INT64))
    return g.op("Where", test, size, any_size(g) if g.chance() else g.ints(1, 0, 4))


def _rounded_up(g, size):
    step = g.rng.choice([2, 3, 4, 8])
    if g.chance():
        return g.op("Mul", g.op("Div", g.op("Add", size, step - 1), step), step)
    return g.op("Mod", g.op("Sub", step, g.op("Mod", size, step)), step)


_CHANGES = (
    lambda g, size: g.op(g.rng.choice(["Add", "Sub"]), size, g.rng.randint(1, 5)),
    lambda g, size: g.op("Sub", g.rng.randint(0, 9), size),
    lambda g, size: g.op("Mul", size, g.rng.choice([2, 3, -1])),
    lambda g, size: g.op("Div", size, g.rng.choice([2, 2, 3, 4, -2])),
    lambda g, size: g.op("Mod", size, g.rng.choice([2, 3, 4, -3]), fmod=g.maybe(1)),
    lambda g, size: g.op(g.rng.choice(["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"]), size, any_size(g)),
    lambda g, size: g.op(g.rng.choice(["Min", "Max"]), size, g.ints(1, 0, 6)),
    lambda g, size: g.op(g.rng.choice(["Neg", "Abs", "Sign", "Identity"]), size),
    lambda g, size: g.op("Clip", size, g.rng.randint(0, 3), g.rng.randint(2, 7)),
    lambda g, size: g.op("Cast", g.op("Cast", size, to=INT32), to=INT64),
    lambda g, size: g.with_axes(
        g.rng.choice(["ReduceMax", "ReduceMin", "ReduceProd"]), g.op("Concat", size, any_size(g), axis=0), [0], 18
    ),
    _through_float,
    _through_float,
    _chosen,
    _rounded_up,
)


def changed(g, size):
    """A size after a few steps of arithmetic, or none. It may be negative."""
    for _ in range(g.rng.choice([0, 1, 1, 2, 3])):
        size = g.rng.choice(_CHANGES)(g, size)
    return size


def computed(g):
    return changed(g, any_size(g))


def long_chain(g):
    """A recipe that leaves nothing to build on: only the values along the way count."""
    size = changed(g, computed(g))
    changed(g, g.op(g.rng.choice(["Add", "Sub", "Min", "Max"]), size, computed(g)))
    return []


def scalar(g, vector):
    return g.with_axes("Squeeze", vector, [0])


def joined(g, entries):
    """A vector from numbers and vectors."""
    if not any(isinstance(entry, str) for entry in entries):
        return g.const(entries)
    return g.op("Concat", *[entry if isinstance(entry, str) else [entry] for entry in entries], axis=0)


def mixed(g, numbers, share=0.3):
    """A vector of these numbers, with computed sizes in the place of some."""
    return joined(g, [computed(g) if g.chance(share) else number for number in numbers])
