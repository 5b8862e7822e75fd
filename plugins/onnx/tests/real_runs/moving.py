"""Recipes that move, select and generate elements. Each adds some nodes and gives tensors to build on."""

import numpy as np
from onnx import numpy_helper

from .arithmetic import FLOAT, INT64, any_size, changed, computed, joined, mixed, scalar, size_of

_EDGES = (2**63 - 1, -(2**63), -(2**63) + 1, 2**31 - 1, -(2**31), 1000)


def reshape(g):
    x, shape = g.pick(1, 5)
    target = [0 if g.chance(0.15) else size_of(g, x, axis) for axis in range(len(shape))]
    at, way = g.rng.randrange(len(shape)), g.rng.randrange(5)
    if way == 0:
        target[at : at + 2] = [-1]
    elif way == 1:
        parts = g.rng.choice([n for n in (1, 2, 3, 4) if shape[at] % n == 0])
        target[at : at + 1] = [parts, -1 if g.chance() else g.op("Div", size_of(g, x, at), parts)]
    elif way == 2 and at:
        target[at - 1 : at + 1] = [g.op("Mul", size_of(g, x, at - 1), size_of(g, x, at))]
    elif way == 3:
        target = [computed(g), -1]
    else:
        g.rng.shuffle(target)
    return g.op("Reshape", x, joined(g, target), allowzero=g.maybe(1, since=14))


def flatten(g):
    x, shape = g.pick()
    return g.op("Flatten", x, axis=g.rng.randint(-len(shape) if g.opset >= 11 else 0, len(shape)))


def transpose(g):
    x, shape = g.pick(1)
    return g.op("Transpose", x, perm=g.maybe(g.rng.sample(range(len(shape)), len(shape))))


def squeeze(g):
    x, shape = g.pick(0, 4)
    if 1 in shape:
        return g.with_axes("Squeeze", x, None if g.chance(0.2) else [shape.index(1)])
    count = g.rng.randint(1, 2)
    return g.with_axes("Unsqueeze", x, g.axes(len(shape) + count, count))


def slice_(g):
    x, shape = g.pick(1)
    axes = g.axes(len(shape), g.rng.randint(1, min(len(shape), 2)))
    steps = [g.rng.choice([1, 1, 1, 2, 3, -1, -1, -2]) if g.opset >= 10 else 1 for _ in axes]
    starts = [g.rng.choice(_EDGES) if g.chance(0.15) else g.rng.randint(-5, 4) for _ in axes]
    ends = [g.rng.choice(_EDGES) if g.chance(0.5) else g.rng.randint(-5, 9) for _ in axes]
    if g.opset < 10:
        return g.op("Slice", x, starts=starts, ends=ends, axes=axes)
    return g.op("Slice", x, mixed(g, starts), mixed(g, ends), axes, mixed(g, steps, 0.05))


def pad(g):
    x, shape = g.pick(1)
    mode = g.rng.choice([None, None, None, "reflect", "edge", "wrap" if g.opset >= 19 else None])
    axes = g.maybe(g.axes(len(shape)), since=18)
    pads = [g.rng.choice([0, 0, 0, 1, 2, 3, -1]) for _ in range(2 * len(axes or shape))]
    if g.opset < 11:
        return g.op("Pad", x, pads=pads, mode=mode)
    return g.op("Pad", x, mixed(g, pads, 0.15), *(["", axes] if axes else []), mode=mode)


def pad_as_pytorch(g):
    """Pairs from the last axis on are filled up, reversed and transposed into ONNX's order."""
    x, shape = g.pick(2)
    given = mixed(g, g.ints(g.rng.choice([2, 4]), 0, 2), 0.4)
    missing = g.op("Sub", [2 * len(shape)], g.op("Shape", given))
    zeros = g.op("ConstantOfShape", missing, value=numpy_helper.from_array(np.zeros(1, np.int64)))
    pairs = g.op("Reshape", g.op("Concat", given, zeros, axis=0), [-1, 2])
    pairs = g.op("Transpose", g.op("Slice", pairs, [-1], [-(2**63) + 1], [0], [-1]), perm=[1, 0])
    return g.op("Pad", x, g.op("Cast", g.op("Reshape", pairs, [-1]), to=INT64))


def concat(g):
    x, shape = g.pick(1)
    others = [g.pick(len(shape), len(shape))[0] for _ in range(g.rng.randint(1, 2))]
    return g.op("Concat", x, *others, axis=g.axis(len(shape)))


def split(g):
    x, shape = g.pick(1)
    axis, count = g.axis(len(shape)), g.rng.randint(2, 4)
    if g.chance():
        return g.op("Split", x, axis=axis, outputs=count, num_outputs=count if g.opset >= 18 else None)
    first = g.rng.randint(0, shape[axis])
    if g.opset < 13:
        return g.op("Split", x, axis=axis, outputs=2, split=[first, shape[axis] - first])
    whole = size_of(g, x, axis)
    part = changed(g, whole) if g.chance() else g.const([first])
    return g.op("Split", x, joined(g, [part, g.op("Sub", whole, part)]), axis=axis, outputs=2)


def expand(g):
    x, shape = g.pick(0, 4)
    target = [computed(g) if size == 1 else g.rng.choice([1, size_of(g, x, axis)]) for axis, size in enumerate(shape)]
    if not shape or g.chance(0.4):
        target.insert(0, computed(g))
    if g.chance():
        return g.op("Expand", x, joined(g, target))
    # PyTorch's way to let -1 keep a size.
    vector = joined(g, [-1 if entry == 1 else entry for entry in target])
    ones = g.op("ConstantOfShape", g.op("Shape", vector), value=numpy_helper.from_array(np.ones(1, np.int64)))
    return g.op("Expand", x, g.op("Where", g.op("Equal", vector, g.op("Mul", ones, -1)), ones, vector))


def tile(g):
    x, shape = g.pick(1, 4)
    return g.op("Tile", x, mixed(g, [g.rng.choice([1, 1, 2, 3, 0]) for _ in shape], 0.15))


def fill(g):
    return g.op("ConstantOfShape", mixed(g, g.ints(g.rng.randint(1, 3), 1, 4), 0.7))


def _range(g):
    bounds = [g.rng.choice([0, 0, 1, -2, 9]), g.rng.choice([0, -1, 7]), g.rng.choice([1, 1, 1, 2, 3, -1, -2])]
    return [scalar(g, computed(g)) if g.chance(p) else g.const(n) for n, p in zip(bounds, (0.3, 0.8, 0.1), strict=True)]


def range_(g):
    bounds = _range(g)
    if g.chance(0.6):
        return g.op("Cast", g.op("Range", *bounds), to=FLOAT)
    start, limit, step = (g.op("Cast", bound, to=FLOAT) for bound in bounds)
    return g.op("Range", start, limit, g.rng.choice([step, 0.5, 1.5, 0.3, -0.25]))


def gather(g):
    x, shape = g.pick(1, 4)
    way = g.rng.randrange(4)
    if way == 0:
        indices = g.op("Range", *_range(g))
    else:
        indices = (
            computed(g) if way == 1 else np.reshape(g.ints(4, -2, 2), (2, 2)) if way == 2 else g.rng.randint(-3, 3)
        )
    return g.op("Gather", x, indices, axis=g.axis(len(shape)))


def gather_elements(g):
    x, shape = g.pick(1, 4)
    axis = g.axis(len(shape))
    indices = g.op(g.rng.choice(["ArgMax", "ArgMin"]), x, axis=axis)
    picked = g.op("GatherElements", x, indices, axis=axis)
    return g.op("ScatterElements", x, indices, picked, axis=axis) if g.chance(0.3) else picked


def data_dependent(g):
    x, shape = g.pick(1, 4)
    way = g.rng.randrange(4)
    if way == 0:
        return g.op("Unique", x, axis=g.maybe(g.axis(len(shape))), outputs=4)[0]
    if way == 1:
        flags = g.op("Greater", g.op("Reshape", x, [-1]), 0.0) if g.chance() else g.const(g.ints(3, 0, 1), bool)
        return g.op("Compress", x, flags, axis=g.maybe(g.axis(len(shape))))
    found = g.op("NonZero", x)
    return g.op("Cast", found, to=FLOAT) if way == 2 else g.op("GatherND", x, g.op("Transpose", found))


def top_k(g):
    x, shape = g.pick(1)
    axis, count = g.axis(len(shape)), g.rng.randint(1, 3)
    if g.opset < 10:
        return g.op("TopK", x, k=count, axis=axis, outputs=2)[0]
    wanted = g.rng.choice([lambda: [count], lambda: computed(g), lambda: g.op("Min", size_of(g, x, axis), [count])])()
    return g.op("TopK", x, wanted, axis=axis, outputs=2)[0]


def one_hot(g):
    x, shape = g.pick(0, 3)
    depth = any_size(g) if g.chance() else g.rng.randint(1, 4)
    return g.op("OneHot", g.op("Cast", x, to=INT64), depth, [0.0, 1.0], axis=g.axis(len(shape) + 1))


def blocks(g):
    x, shape = g.pick(4, 4)
    type, multiples = g.rng.choice([("DepthToSpace", (1, 4, 1, 1)), ("SpaceToDepth", (1, 1, 2, 2))])
    x = g.op("Tile", x, [n if size % n else 1 for size, n in zip(shape, multiples, strict=True)])
    return g.op(type, x, blocksize=2)


def crop_or_pad(g):
    x, shape = g.pick(1, 4)
    axes = g.axes(len(shape))
    return g.op("CenterCropPad", x, mixed(g, g.ints(len(axes), 1, 8)), axes=axes)


def sizes_as_data(g):
    """Operators on a shape's own value, whose result is then used as a shape."""
    vector = g.op("Shape", g.pick(1, 4)[0])
    change = g.rng.choice(
        [
            lambda: g.op("Slice", vector, [-1], [-9], [0], [-g.rng.randint(1, 2)]),
            lambda: g.op("CumSum", vector, 0, exclusive=g.maybe(1), reverse=g.maybe(1)),
            lambda: g.op("ScatterND", vector, [[0]], computed(g)),
            lambda: g.op("ScatterElements", vector, [-1], computed(g)),
            lambda: g.op("GatherElements", vector, [-1, 0]),
            lambda: g.op("Pad", vector, g.ints(2, -1, 1), 2),
            lambda: g.op("Tile", g.op("Gather", vector, [0]), [2]),
            lambda: g.op("Reshape", g.op("Size", g.pick()[0]), [1]),
            lambda: g.with_axes("ReduceSum", vector, [0]),
            lambda: changed(g, vector),
        ]
    )
    return g.op("ConstantOfShape", change())


RECIPES = [
    *[reshape, slice_] * 3,
    *[pad, concat, split, expand, range_, fill, sizes_as_data] * 2,
    *[flatten, transpose, squeeze, pad_as_pytorch, tile, gather, gather_elements, data_dependent, top_k, one_hot],
    *[blocks, crop_or_pad],
]
