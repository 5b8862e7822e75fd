"""Recipes that take a size through floats of each width."""

from .sketch import DOUBLE, FLOAT, FLOAT16, INT32, INT64, scalar, size, size_of, use_number

_FACTORS = (0.5, 0.25, 2.0, 1.5, 0.75, 3.0, 1 / 3, 0.7, 0.8, 1.2, 2.5)


def _float_size(g, dtype):
    return g.op("Cast", size(g), to=dtype)


def _positive_size(g, dtype):
    """A divisor: what a cast makes of infinity differs between processors."""
    return g.op("Cast", g.op("Max", size(g), [1]), to=dtype)


def _whole(g, number):
    if rounding := g.one_of("Floor", "Ceil", "Round", None):
        number = g.op(rounding, number)
    return g.op("Cast", number, to=INT64)


def chain(g):
    dtype = g.one_of(FLOAT16, FLOAT16, FLOAT16, FLOAT, DOUBLE)
    number = _float_size(g, dtype)
    for _ in range(g.one_of(0, 1, 1, 2, 2)):
        number = g.op(g.one_of("Mul", "Mul", "Div", "Add", "Sub"), number, g.const(g.rng.choice(_FACTORS), dtype))
        if g.chance(0.15):
            dtype = g.one_of(FLOAT16, FLOAT, DOUBLE)
            number = g.op("Cast", number, to=dtype)
    use_number(g, _whole(g, number))


def reciprocal(g):
    """`(1/n)*c`, which an optimizing session turns into `c/n`."""
    dtype = g.one_of(FLOAT, FLOAT, DOUBLE, FLOAT16)
    n = _positive_size(g, dtype)
    inverse = g.op("Div", g.const(1, dtype), n) if g.chance(0.7) else g.op("Reciprocal", n)
    factor = g.one_of(n, _float_size(g, dtype), g.const([g.one_of(41, 82, 600, 1640)], dtype))
    operands = [inverse, factor]
    g.rng.shuffle(operands)
    use_number(g, _whole(g, g.op("Mul", *operands)))


def ratio(g):
    dtype = g.one_of(FLOAT, FLOAT, DOUBLE, FLOAT16)
    n = g.op("Max", size(g), [1])
    above = g.op("Mul", n, [g.one_of(2, 3)]) if g.chance() else size(g)
    below = g.op("Cast", n, to=dtype)
    quotient = g.op("Div", g.op("Cast", above, to=dtype), below)
    use_number(g, _whole(g, g.op("Mul", quotient, below) if g.chance() else quotient))


def power(g):
    dtype = g.one_of(INT64, INT64, INT32, FLOAT)
    # Formulas through floats are promised only for results below 2^23.
    base = g.op("Cast", g.op("Min", size(g), [2800]) if dtype == FLOAT else size(g), to=dtype)
    exponent = g.const(g.one_of(2, 2, 0.5, 1, 1.5), g.one_of(FLOAT, DOUBLE))
    use_number(g, g.op("Cast", g.op("Pow", base, exponent), to=INT64))


def root(g):
    n = size(g)
    if g.chance():
        # The square stays below 65,536, up to which formulas through floats are promised.
        n = g.op("Min", n, [250])
        n = g.op("Mul", n, n)
    use_number(g, _whole(g, g.op("Sqrt", g.op("Cast", n, to=g.one_of(FLOAT, DOUBLE, FLOAT16)))))


def float_range(g):
    dtype = g.one_of(FLOAT, DOUBLE)
    start, step = g.const(g.one_of(0, 0, 0.5, 1), dtype), g.const(g.rng.choice(_FACTORS), dtype)
    steps = g.op("Range", start, scalar(g, _float_size(g, dtype)), step)
    use_number(g, size_of(g, steps, 0))


def resize(g):
    scale = g.one_of(
        lambda: g.const([g.rng.choice(_FACTORS)], FLOAT),
        lambda: g.op("Div", _positive_size(g, FLOAT), g.op("Cast", g.op("Max", g.op("Shape", "y"), [1]), to=FLOAT)),
    )()
    use_number(g, size_of(g, g.op("Resize", "y", "", scale), 0))


RECIPES = [*[chain] * 4, reciprocal, reciprocal, ratio, power, root, float_range, resize]
