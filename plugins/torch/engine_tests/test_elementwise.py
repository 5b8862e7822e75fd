"""Pointwise operators, activations and dropouts, beside PyTorch."""

import math

import pytest

import shapeinfer
from torch_engine import compare
from torch_operands import DTYPES, broadcasting, number, of, shape


def operands(count, params=None, dtypes=DTYPES, numbers=False, alike=False):
    def draw(rng):
        x = of(shape(rng), rng.choice(dtypes))
        inputs = [x]
        for _ in range(count - 1):
            dtype = x["dtype"] if alike and rng.random() < 0.9 else rng.choice(dtypes)
            is_number = numbers and rng.random() < 0.3
            inputs.append(number(rng.choice([2, 2.0])) if is_number else of(broadcasting(rng, x["shape"]), dtype))
        return rng.choice(params or [{}]), inputs

    return draw


def divided(params=None):
    """Divisors without a 0, which is an error of values."""

    def draw(rng):
        chosen, (x, other) = operands(2, params, numbers=True)(rng)
        return chosen, [x, {"value": [1] * math.prod(other["shape"])} | other]

    return draw


def where(rng):
    _, (x, other) = operands(2, numbers=True)(rng)
    return {}, [of(broadcasting(rng, x["shape"]), rng.choice(["bool"] * 5 + ["int64"])), x, other]


def masked_fill(rng):
    _, (mask, x, _) = where(rng)
    return {}, [x, mask, rng.choice([number(1), number(1.0), of([]), of([2])])]


def clamp(rng):
    x = of(shape(rng), rng.choice(DTYPES[1:]))
    limits = [None, of(broadcasting(rng, x["shape"])), of([], "int64")]
    if rng.random() < 0.5:
        limits = [None, number(1), number(1.5)]
    return {}, [x, rng.choice(limits), rng.choice(limits)]


def prelu(rng):
    sizes = shape(rng)
    return {}, [of(sizes), of(rng.choice([[], [1], [2], [1, 1], sizes[1:2]]))]


def with_noise(rng):
    x = of(shape(rng))
    return {}, [x, x]


WIDE = ("bool", "int32", "int64", "float32", "float32", "float64")
FLOATS = ("float32", "float64")
DROPOUTS = [{"p": p, "train": train} for p in (0.0, 0.3, 1.0) for train in (True, False)]
ALPHAS = [{}, {}, {"alpha": 2}, {"alpha": 0.5}]
REQUIRED = {
    "threshold": {"threshold": 1, "value": 0},
    "polygamma": {"n": 1},
    "special_polygamma": {"n": 1},
    "mvlgamma": {"p": 1},
    "special_multigammaln": {"p": 1},
    "round.decimals": {"decimals": 0},
}
# Each operator without parameters of its own is drawn by its number of inputs, unless it is named below.
OPERATORS = {
    rule.name: operands(len(rule.inputs), [REQUIRED.get(rule.name, {})], (*WIDE, "complex64"))
    for rule in shapeinfer.default_registry().rules()
    if rule.domain == "aten" and rule.function.__module__.endswith("aten.elementwise")
}
OPERATORS |= {
    **dict.fromkeys(["add", "sub", "rsub"], operands(2, ALPHAS, numbers=True)),
    **dict.fromkeys(["mul", "pow", "eq", "lt", "clamp_min"], operands(2, numbers=True)),
    **dict.fromkeys(["remainder", "fmod", "floor_divide"], divided()),
    **dict.fromkeys(["isclose", "heaviside"], operands(2, alike=True)),
    **dict.fromkeys(["complex", "polar", "_prelu_kernel"], operands(2, dtypes=("float32",))),
    **dict.fromkeys(["gcd", "lcm", "bitwise_and", "bitwise_or", "bitwise_xor"], operands(2, dtypes=DTYPES[:5])),
    **dict.fromkeys(["__and__", "__or__", "__xor__"], operands(2, dtypes=DTYPES[:5])),
    **dict.fromkeys(["bitwise_left_shift", "bitwise_right_shift"], operands(2, dtypes=DTYPES[:5])),
    **dict.fromkeys(["__lshift__", "__rshift__", "__iand__", "__ior__", "__ixor__"], operands(2, dtypes=("int32",))),
    **dict.fromkeys(["dropout", "feature_dropout", "native_dropout"], operands(1, DROPOUTS, FLOATS)),
    **dict.fromkeys(["rrelu_with_noise", "rrelu_with_noise_functional"], with_noise),
    "div": divided([{}, {"rounding_mode": "floor"}, {"rounding_mode": "trunc"}]),
    "lerp": operands(3, dtypes=FLOATS, alike=True),
    "glu": operands(1, [{}, {"dim": 0}, {"dim": 1}], FLOATS),
    "where": where,
    "masked_fill": masked_fill,
    "clamp": clamp,
    "prelu": prelu,
}

INPLACE = [{}, {"inplace": True}]
LAYERS = {
    **{name: [{}] for name in ("LogSigmoid", "Sigmoid", "Tanh", "Softsign", "Tanhshrink")},
    **dict.fromkeys(["Hardsigmoid", "Hardswish", "Mish", "ReLU", "ReLU6", "SELU", "SiLU"], INPLACE),
    **{f"Dropout{form}": [{}, {"p": 1.0}, {"p": 0}, {"p": 1.5}] for form in ("", "1d", "2d", "3d")},
    **{name: [{}, {"p": 0.2}, {"p": -0.5}] for name in ("AlphaDropout", "FeatureAlphaDropout")},
    **{name: [{}, {"alpha": 2.0}, {"alpha": 0}] for name in ("ELU", "CELU")},
    **{name: [{}, {"lambd": 0}, {"lambd": -1.0}] for name in ("Hardshrink", "Softshrink")},
    "GELU": [{}, {"approximate": "tanh"}, {"approximate": "fast"}],
    "Hardtanh": [{}, {"max_val": 6}, {"min_val": 1}],
    "LeakyReLU": [{}, {"negative_slope": 0.2}],
    "RReLU": [{}, {"lower": 0.2}, {"lower": 0.5}],
    "Softplus": [{}, {"beta": 2, "threshold": 10}],
    "Threshold": [{"threshold": 1, "value": 0}],
    "GLU": [{}, {"dim": 0}],
    "PReLU": [{}, {"num_parameters": 2}, {"num_parameters": 3, "init": 0.1}],
    "Identity": [{}],
}


@pytest.mark.parametrize("type", LAYERS)
def test_layer(type):
    compare("elementwise", "torch", type, operands(1, LAYERS[type], ("float32",) * 9 + ("int64", "bool")))


@pytest.mark.parametrize("type", OPERATORS)
def test_operator(type):
    compare("elementwise", "aten", type, OPERATORS[type])
