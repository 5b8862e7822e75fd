"""Seeded inputs for PyTorch's operators that move or combine elements."""

DTYPES = ("bool", "uint8", "int32", "int64", "float16", "float32", "float32", "float64")


def shape(rng, rank=None):
    if rank is None:
        rank = rng.choice([0, 1, 2, 2, 3, 3, 4])
    return [rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7]) for _ in range(rank)]


def of(sizes, dtype="float32"):
    return {"shape": list(sizes), "dtype": dtype}


def some(rng, rank=None):
    return of(shape(rng, rank), rng.choice(DTYPES))


def number(value):
    return {"shape": [], "dtype": None, "value": [value]}


def axis(rng, x):
    """Mostly one of the tensor's axes, and sometimes one past them."""
    rank = max(len(x["shape"]), 1)
    return rng.randrange(-rank, rank) if rng.random() < 0.9 else rank


def broadcasting(rng, sizes):
    """Mostly a shape that broadcasts to `sizes`."""
    return [rng.choice([size] * 8 + [1, 1, size + 1]) for size in sizes[rng.randint(0, len(sizes)) :]]


def spoilt(rng, sizes):
    """Mostly the same sizes."""
    return list(sizes) if rng.random() < 0.85 else shape(rng)


def on_one(params):
    """A draw of one input, whose parameters `params(rng, x)` gives."""

    def draw(rng):
        x = some(rng)
        return params(rng, x), [x]

    return draw


plain = on_one(lambda rng, x: {})


def pair(rng):
    x = some(rng)
    return {}, [of(broadcasting(rng, x["shape"]), rng.choice(DTYPES)), x]
