"""Recipes that compute: windows, resizing, products, reductions and elementwise operators."""

import numpy as np

from .arithmetic import FLOAT, SCALES, changed, joined, mixed, size_of

_UNARY = (
    "Relu",
    "Sigmoid",
    "Abs",
    "Neg",
    "Tanh",
    "Floor",
    "Identity",
    "Softplus",
    "Erf",
    "Softmax",
    "Dropout",
    "Trilu",
)
_REDUCTIONS = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp")


def _window(g, count, dilations_since=0):
    attributes = {"kernel_shape": g.ints(count, 1, 4), "strides": g.maybe(g.ints(count, 1, 3))}
    if g.chance(0.3):
        attributes["auto_pad"] = g.rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
    elif g.chance(0.7):
        attributes["pads"] = [g.rng.randrange(size) for size in attributes["kernel_shape"] * 2]
    if g.chance():
        attributes["dilations"] = g.maybe(g.ints(count, 1, 3), dilations_since)
    return attributes


def pool(g):
    x, shape = g.pick(3, 5)
    type, dilations, ceil = g.rng.choice([("MaxPool", 10, 10), ("AveragePool", 19, 10), ("LpPool", 18, 18)])
    attributes = _window(g, len(shape) - 2, dilations) | {"ceil_mode": g.maybe(1, ceil)}
    if type == "MaxPool" and g.chance(0.2):
        return g.op(type, x, outputs=2, **attributes)[0]
    return g.op(type, x, **attributes)


def global_pool(g):
    return g.op(g.rng.choice(["GlobalAveragePool", "GlobalMaxPool"]), g.pick(3, 5)[0])


def _with_channels(g):
    """A tensor whose channels mostly stay the same at every size, so that weights fit."""
    x, shape = g.pick(3, 5)
    if g.chance(0.8):
        x = g.op("Gather", x, [0] * g.rng.choice([1, 2, 4]), axis=1)
    return x, g.arrays[x].shape[1], len(shape) - 2


def convolution(g):
    x, channels, count = _with_channels(g)
    group, attributes = g.rng.choice([1, 1, channels or 1]), _window(g, count)
    filters = group * g.rng.randint(1, 2)
    weights = g.weights(filters, channels // group, *attributes["kernel_shape"])
    attributes["kernel_shape"] = g.maybe(attributes["kernel_shape"])
    return g.op("Conv", x, weights, *([g.weights(filters)] if g.chance() else []), group=group, **attributes)


def transposed_convolution(g):
    x, channels, count = _with_channels(g)
    attributes = _window(g, count)
    strides = attributes["strides"] or [1] * count
    attributes["output_padding"] = g.maybe([g.rng.randrange(stride) for stride in strides])
    if g.chance(0.15):
        attributes["output_shape"] = [size * n for size, n in zip(g.arrays[x].shape[2:], strides, strict=True)]
    weights = g.weights(channels, g.rng.randint(1, 2), *attributes["kernel_shape"])
    return g.op("ConvTranspose", x, weights, group=g.rng.choice([1, channels or 1]), **attributes)


def resize(g):
    x, shape = g.pick(2, 4)
    scales = [1.0] * (len(shape) - 2) + [g.rng.choice(SCALES) for _ in range(2)]
    if g.opset < 9:
        return g.op("Upsample", x, scales=[max(scale, 1.0) for scale in scales])
    if g.opset < 11:
        return g.op("Resize" if g.opset == 10 else "Upsample", x, scales)
    nothing = g.const([], np.float32) if g.opset < 13 else ""
    axes = g.maybe([len(shape) - 2, -1], since=18)
    if g.chance(0.4):
        return g.op("Resize", x, nothing, scales[-2:] if axes else scales, axes=axes)
    kept = [] if axes else [size_of(g, x, axis) for axis in range(len(shape) - 2)]
    sizes = joined(g, kept + [changed(g, size_of(g, x, a)) if g.chance() else g.rng.randint(1, 9) for a in (-2, -1)])
    if not axes and g.chance(0.2):
        ratios = g.op("Div", g.op("Cast", sizes, to=FLOAT), g.op("Cast", g.op("Shape", x), to=FLOAT))
        return g.op("Resize", x, nothing, ratios)
    policy = g.maybe(g.rng.choice(["not_larger", "not_smaller"]), since=18)
    return g.op("Resize", x, nothing, nothing, sizes, axes=axes, keep_aspect_ratio_policy=policy)


def unary(g):
    return g.op(g.rng.choice(_UNARY), g.pick()[0])


def broadcast(g):
    a, b = g.pick()[0], g.pick()[0]
    if g.chance(0.25):
        return g.op("Where", g.op("Greater", a, 0.0), b, g.pick()[0])
    return g.op(g.rng.choice(["Add", "Sub", "Mul", "Max", "Min", "Sum", "Mean"]), a, b)


def reduction(g):
    x, shape = g.pick(1)
    name = g.rng.choice(_REDUCTIONS)
    since = 13 if name == "Sum" else 18
    axes = g.axes(len(shape)) if g.chance(0.8) else None
    options = {"keepdims": g.maybe(0), "noop_with_empty_axes": g.maybe(1, since)}
    return g.with_axes(f"Reduce{name}", x, axes, since, **options)


def arg_max(g):
    x, shape = g.pick(1)
    return g.op("Cast", g.op("ArgMax", x, axis=g.axis(len(shape)), keepdims=g.maybe(0)), to=FLOAT)


def matrix_product(g):
    x, shape = g.pick(1, 4)
    way = g.rng.randrange(4)
    if way == 0:
        return g.op("MatMul", x, g.weights(shape[-1], *g.ints(g.rng.randint(0, 1), 1, 4)))
    if way == 1 and len(shape) > 1:
        return g.op("MatMul", x, g.op("Transpose", x, perm=[*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]))
    if way == 2:
        flat = g.op("Flatten", x)
        transposed = g.rng.choice(["transA", "transB"])
        return g.op("Gemm", flat, flat, g.pick(0, 2)[0] if g.chance(0.3) else [1.0], **{transposed: 1})
    return g.op("MatMul", x, g.pick(1, 4)[0])


def einsum(g):
    x, _ = g.pick(2, 4)
    equation = g.rng.choice(["...ij,...kj->...ik", "...ij,...ij->...i", "...i,...j", "...ij,...jk->...ki"])
    return g.op("Einsum", x, x if g.chance() else g.pick(2, 4)[0], equation=equation)


def normalization(g):
    x, channels, _ = _with_channels(g)
    vector = g.weights(channels)
    way = g.rng.randrange(3)
    if way == 0:
        return g.op("BatchNormalization", x, *[vector] * 4)
    if way == 1:
        return g.op("InstanceNormalization", x, vector, vector)
    axis = g.axis(g.arrays[x].ndim)
    return g.op("LayerNormalization", x, g.weights(*g.arrays[x].shape[axis:]), axis=axis, outputs=3)


def recurrent(g):
    x = g.op("Gather", g.pick(3, 3)[0], [0, 0], axis=2)
    type, gates, outputs = g.rng.choice([("RNN", 1, 2), ("GRU", 3, 2), ("LSTM", 4, 3)])
    direction, ways = g.rng.choice([("forward", 1), ("reverse", 1), ("bidirectional", 2)])
    weights = g.weights(ways, 3 * gates, 2), g.weights(ways, 3 * gates, 3)
    return g.op(type, x, *weights, hidden_size=3, direction=direction, outputs=outputs)


def grid_sample(g):
    x, _ = g.pick(4, 4)
    grid = g.op("ConstantOfShape", joined(g, [size_of(g, x, 0), mixed(g, g.ints(2, 1, 4)), 2]))
    return g.op("GridSample", x, grid)


RECIPES = [
    *[pool, resize, broadcast] * 3,
    *[convolution, transposed_convolution, reduction, matrix_product] * 2,
    *[global_pool, unary, arg_max, einsum, normalization, recurrent, grid_sample],
]
