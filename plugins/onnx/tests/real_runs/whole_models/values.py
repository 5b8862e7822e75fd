"""Recipes that put a vector of sizes through operators that seldom see one, and use the result as a size."""

from onnx import TensorProto

from .sketch import FLOAT, INT64, joined, length, limit, size, use_number


def _in_floats(g, vector, compute):
    return g.op("Cast", compute(g.op("Cast", vector, to=FLOAT)), to=INT64)


def _matrix(g):
    return [[g.one_of(0, 0, 1, 1, 2, -1) for _ in range(3)] for _ in range(3)]


def _square(g, vector):
    return g.op("Add", g.op("Unsqueeze", vector, [0]), _matrix(g))


def _place(g, vector):
    return g.op(g.one_of("ArgMin", "ArgMax"), vector, select_last_index=g.one_of(0, 1))


def _shifted(g, vector):
    bits = g.const([1, 2, 0], TensorProto.UINT64)
    unsigned = g.op("Cast", g.op("Abs", vector), to=TensorProto.UINT64)
    return g.op("Cast", g.op("BitShift", unsigned, bits, direction=g.one_of("LEFT", "RIGHT")), to=INT64)


def _bitwise(g, vector):
    if g.opset < 18:
        return _shifted(g, vector)
    return g.op(g.one_of("BitwiseAnd", "BitwiseOr", "BitwiseXor"), vector, [g.one_of(1, 7, -8)])


def _narrowed(g, vector):
    dtype = g.one_of(TensorProto.UINT8, TensorProto.INT8, TensorProto.INT16, TensorProto.BOOL)
    return g.op("Cast", g.op("Cast", vector, to=dtype), to=INT64)


def _pooled(g, floats):
    return g.op("Reshape", g.op("MaxPool", g.op("Reshape", floats, [1, 1, 3]), kernel_shape=[2], pads=[0, 1]), [3])


# Each takes a vector of three, and gives one.
_KEEPING = (
    lambda g, vector: g.op("TopK", vector, [3], largest=g.one_of(0, 1), outputs=2)[g.one_of(0, 0, 1)],
    lambda g, vector: g.op("MatMul", vector, _matrix(g)),
    lambda g, vector: g.op("Einsum", _matrix(g), vector, equation="ij,j->i"),
    lambda g, vector: g.op("CumSum", vector, 0, reverse=g.one_of(0, 1)),
    lambda g, vector: g.op("ScatterElements", vector, _place(g, vector), length(g)),
    lambda g, vector: g.op("Pad", g.op("Slice", vector, [0], [2]), [0, 1], mode=g.one_of("edge", "reflect")),
    lambda g, vector: g.op("Reshape", g.op("OneHot", _place(g, vector), 3, [1, 4]), [3]),
    lambda g, vector: g.reduce(g.one_of("Sum", "Max", "Min", "L1"), _square(g, vector), g.one_of(0, 1), keepdims=0),
    lambda g, vector: _in_floats(g, vector, lambda floats: g.op(g.one_of("Relu", "Hardmax", "Shrink"), floats)),
    lambda g, vector: _in_floats(g, vector, lambda floats: g.op(g.one_of("Sum", "Mean"), floats, floats)),
    lambda g, vector: _in_floats(g, vector, lambda floats: _pooled(g, floats)),
    _shifted,
    _bitwise,
    _narrowed,
)

# Each takes a vector of three, and gives a vector of one.
_PICKING = (
    *[lambda g, vector: g.op("Gather", vector, [g.one_of(0, 1, -1)])] * 4,
    lambda g, vector: g.op("Gather", vector, _place(g, vector)),
    lambda g, vector: g.reduce(g.one_of("Sum", "Max", "Min", "Mean", "L1"), vector, 0),
    lambda g, vector: g.op("Shape", g.op("Unique", vector)),
    lambda g, vector: g.op("Gather", g.op("Unique", vector, sorted=g.one_of(0, 1)), [-1]),
    lambda g, vector: g.op("Shape", g.op("Compress", vector, g.op("Greater", vector, [limit(g)]))),
    lambda g, vector: g.op("Gather", g.op("Shape", g.op("NonZero", vector)), [1]),
    _place,
)


def through_operators(g):
    vector = joined(g, length(g), size(g), length(g) if g.chance() else [limit(g)])
    for _ in range(g.one_of(0, 1, 1, 2)):
        vector = g.show(g.rng.choice(_KEEPING)(g, vector))
    use_number(g, g.rng.choice(_PICKING)(g, vector))


RECIPES = [through_operators]
