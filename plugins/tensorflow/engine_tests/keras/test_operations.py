"""The functions of keras.ops, beside real Keras."""

import pytest

import shapeinfer
from keras_engine import compare, sizes, some, spoiled, tensor

RULES = {rule.name[4:]: rule for rule in shapeinfer.default_registry().rules("keras") if rule.name.startswith("ops.")}
DTYPES = ["float32", "float32", "float16", "float64", "int32", "int64", "uint8", "bool"]


def named(summary):
    return [name for name, rule in RULES.items() if rule.summary == summary]


def anything(rng, shape):
    return tensor(*shape, dtype=rng.choice(DTYPES))


def indices(*shape):
    return tensor(*shape, dtype="int32")


def vector(*values):
    return {"shape": [len(values)], "dtype": "int32", "value": list(values)}


def axis(rng, shape):
    return rng.randint(-len(shape), len(shape) - 1)


def axes(rng, shape):
    return rng.choice([axis(rng, shape), rng.sample(range(len(shape)), rng.randint(1, len(shape)))])


def test_every_operation_is_compared():
    in_other_files = {name for name in RULES if "conv" in name.split("_") or name.endswith("_pool")}
    assert RULES.keys() == {*UNARY, *BINARY, *REDUCTIONS, *ONE_INPUT, *OTHERS, *in_other_files}


UNARY = named("A function of each element.")
BINARY = named("A function of each pair of broadcast elements.")
REDUCTIONS = [*named("Combine the elements along some axes, or along all."), "max", "min", "prod"]


@pytest.mark.parametrize("name", UNARY)
def test_functions_of_each_element(name):
    def draw(rng):
        params = {"threshold": 0.5, "default_value": 0.0} if name == "threshold" else {}
        dtypes = DTYPES[:6] if name == "negative" else DTYPES  # TensorFlow has no kernel for the others
        return params, [tensor(*sizes(rng, rng.randint(1, 3)), dtype=rng.choice(dtypes))]

    compare("operations", f"ops.{name}", draw)


@pytest.mark.parametrize("name", BINARY)
def test_functions_of_each_pair(name):
    def draw(rng):
        shape = sizes(rng, rng.randint(1, 3))
        is_division = name in ("floor_divide", "mod", "fmod", "lcm")  # of zeros, which whole numbers refuse
        dtypes = DTYPES[:4] if is_division and name != "lcm" else DTYPES[:7]
        first = tensor(*shape, dtype=rng.choice(dtypes))
        if rng.random() < 0.3 or name == "lcm":
            return {}, [first, {"shape": [], "dtype": None, "value": [rng.choice([2, 0.5])]}]
        return {}, [first, tensor(*spoiled(rng, shape[rng.randint(0, 1) :], 0.4), dtype=rng.choice(dtypes))]

    compare("operations", f"ops.{name}", draw)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name):
    def draw(rng):
        shape = sizes(rng, rng.randint(1, 3))
        params = some(rng, axis=[axes(rng, shape)] * 9 + [3]) | (
            {} if name == "count_nonzero" else some(rng, keepdims=[True])
        )
        return params, [tensor(*shape, dtype=rng.choice(DTYPES[:7]))]

    compare("operations", f"ops.{name}", draw)


def one_axis(rng, shape):
    return some(rng, axis=[axis(rng, shape)] * 5 + [4])


def two_axes(rng, shape):
    return {"axis1": axis(rng, shape), "axis2": axis(rng, shape)}


def key(rng, shape):
    def bound():
        return rng.choice([None, None, rng.randint(-5, 5)])

    def item():
        cut = {
            "class_name": "__slice__",
            "config": {"start": bound(), "stop": bound(), "step": rng.choice([None, 2, -1])},
        }
        return rng.choice([cut, cut, cut, rng.randint(-2, 2), None, {"class_name": "__ellipsis__", "config": {}}])

    return {"key": [item() for _ in range(rng.randint(1, 3))]}


def margins(rng, what):
    """Two of the three arguments for each axis."""
    params = {}
    for names in (
        (f"top_{what}", f"bottom_{what}", "target_height"),
        (f"left_{what}", f"right_{what}", "target_width"),
    ):
        params |= {name: rng.randint(1, 4 if "target" in name else 1) for name in rng.sample(names, 2)}
    return params


def rearrangement(rng, shape):
    pattern, lengths = rng.choice([("a b c -> c (a b)", {}), ("a (b c) -> b a c", {"b": 2})])
    return {"pattern": pattern, "axes_lengths": lengths}


FORMAT = {"data_format": ["channels_first"]}
# Each operation of one input, with its arguments for an input of some shape.
ONE_INPUT = {
    **dict.fromkeys(
        ["argmax", "argmin", "nanargmax", "nanargmin"],
        lambda rng, shape: one_axis(rng, shape) | some(rng, keepdims=[True]),
    ),
    **dict.fromkeys(["cumsum", "cumprod", "flip", "glu", "sort", "argsort", "squeeze", "unstack"], one_axis),
    **dict.fromkeys(["softmax", "log_softmax", "sparsemax", "normalize", "layer_normalization"], one_axis),
    "rms_normalization": one_axis,
    **dict.fromkeys(["zeros_like", "ones_like", "empty_like", "array"], lambda rng, shape: some(rng, dtype=["int32"])),
    **dict.fromkeys(["cast", "saturate_cast", "convert_to_tensor"], lambda rng, shape: {"dtype": "int32"}),
    **dict.fromkeys(["nonzero", "ravel", "tril", "triu"], lambda rng, shape: {}),
    **dict.fromkeys(["diagonal", "trace"], lambda rng, shape: some(rng, offset=[1, -1], axis2=[-1])),
    **dict.fromkeys(["depth_to_space", "space_to_depth"], lambda rng, shape: {"block_size": 2} | some(rng, **FORMAT)),
    **dict.fromkeys(["one_hot", "multi_hot"], lambda rng, shape: {"num_classes": 6} | one_axis(rng, shape)),
    **dict.fromkeys(
        ["image.rgb_to_grayscale", "image.rgb_to_hsv", "image.hsv_to_rgb", "image.gaussian_blur"],
        lambda rng, shape: some(rng, **FORMAT),
    ),
    "array_split": lambda rng, shape: {"indices_or_sections": 2} | one_axis(rng, shape),
    "broadcast_to": lambda rng, shape: {"shape": [2, *spoiled(rng, shape, 0.4)]},
    "clip": lambda rng, shape: {"x_min": 0, "x_max": 1},
    "diff": lambda rng, shape: some(rng, n=[0, 2]) | one_axis(rng, shape),
    "expand_dims": lambda rng, shape: {"axis": rng.choice([0, -1, 3, [0, 2]])},
    "extract_sequences": lambda rng, shape: {"sequence_length": 3, "sequence_stride": rng.randint(1, 2)},
    "get_item": key,
    "image.crop_images": lambda rng, shape: margins(rng, "cropping") | some(rng, **FORMAT),
    "image.extract_patches": lambda rng, shape: (
        {"size": 2} | some(rng, strides=[1, [1, 2]], padding=["same"], **FORMAT)
    ),
    "image.pad_images": lambda rng, shape: margins(rng, "padding") | some(rng, **FORMAT),
    "image.resize": lambda rng, shape: {"size": [3, 5]} | some(rng, interpolation=["nearest"], **FORMAT),
    "moments": lambda rng, shape: {"axes": [axis(rng, shape)]} | some(rng, keepdims=[True]),
    "moveaxis": lambda rng, shape: {"source": axis(rng, shape), "destination": axis(rng, shape)},
    "norm": lambda rng, shape: some(rng, axis=[axes(rng, shape)], keepdims=[True]),
    "pad": lambda rng, shape: (
        {"pad_width": rng.choice([[sizes(rng, 2, 2) for _ in shape]] * 3 + [1, [1, 2]])}
        | some(rng, mode=["reflect", "symmetric"])
    ),
    "rearrange": rearrangement,
    "repeat": lambda rng, shape: {"repeats": rng.choice([2, [1, 2]])} | one_axis(rng, shape),
    "reshape": lambda rng, shape: {"newshape": rng.choice([[-1], [2, -1], shape[::-1]])},
    "rfft": lambda rng, shape: some(rng, fft_length=[3, 8]),
    "roll": lambda rng, shape: {"shift": 1} | one_axis(rng, shape),
    "rot90": lambda rng, shape: some(rng, k=[2, 3], axes=[[1, 2]]),
    "split": lambda rng, shape: {"indices_or_sections": rng.choice([2, [1], [1, 3]])} | one_axis(rng, shape),
    "stft": lambda rng, shape: (
        {"sequence_length": rng.choice([2, 3]), "sequence_stride": 2, "fft_length": rng.choice([3, 4])}
        | some(rng, center=[False])
    ),
    "swapaxes": two_axes,
    "tile": lambda rng, shape: {"repeats": sizes(rng, rng.randint(1, 4), 2)},
    "top_k": lambda rng, shape: {"k": 2},
    "transpose": lambda rng, shape: some(rng, axes=[rng.sample(range(len(shape)), len(shape)), [-1, 0]]),
}
IMAGE_OPERATIONS = ("image", "depth_to_space", "space_to_depth")


@pytest.mark.parametrize("name", ONE_INPUT)
def test_operations_of_one_input(name):
    def draw(rng):
        rank = rng.choice([4, 4, 4, 3, 2]) if name.startswith(IMAGE_OPERATIONS) else rng.randint(1, 3)
        shape = [rng.choice([1, 2, 3, 4, 4]) for _ in range(rank)]
        return ONE_INPUT[name](rng, shape), [tensor(*shape)]

    compare("operations", f"ops.{name}", draw)


def near(rng, *shapes):
    """Inputs of these shapes, now and then with one that is spoiled."""
    return [tensor(*spoiled(rng, shape, 0.2)) for shape in shapes]


def joined(rng):
    shape = sizes(rng, rng.randint(1, 3))
    return [anything(rng, spoiled(rng, shape, 0.2)) for _ in range(2)]


def einsum(rng):
    equations = ["ab,bc->ac", "abc,acd->abd", "...a,...a->...", "abcd,aecd->acbe", "aa->a", "ab,ab"]
    equation = rng.choice(equations)
    terms = equation.partition("->")[0].replace("...", "z").split(",")
    return {"subscripts": equation}, near(rng, *[[2 + ord(letter) % 3 for letter in term] for term in terms])


def attention(rng):
    heads = rng.choice([1, 2, 4])
    inputs = near(rng, [2, 3, 4, 5], [2, 6, heads, 5], [2, 6, heads, 5])
    return some(rng, is_causal=[True]), inputs + rng.choice([[], [None, tensor(2, 1, 3, 6, dtype="bool")]])


def operands(rng):
    return {}, near(rng, *[[3] * rng.randint(1, 3) for _ in range(2)])


# The other operations, each with a way to draw its arguments and inputs.
OTHERS = {
    **dict.fromkeys(["concatenate", "stack", "append"], lambda rng: (some(rng, axis=[0, 1, -1]), joined(rng))),
    **dict.fromkeys(["fliplr", "flipud"], lambda rng: ({}, [tensor(*sizes(rng, rng.randint(1, 3)))])),
    **dict.fromkeys(["hstack", "vstack"], lambda rng: ({}, joined(rng))),
    **dict.fromkeys(["matmul", "dot", "inner", "outer", "vdot"], operands),
    **dict.fromkeys(["fft", "fft2"], lambda rng: ({}, near(rng, [2, 4], [2, 4]))),
    **dict.fromkeys(["binary_crossentropy", "categorical_crossentropy"], lambda rng: ({}, near(rng, [2, 4], [2, 4]))),
    **dict.fromkeys(
        ["segment_sum", "segment_max", "segment_min", "segment_prod"],
        lambda rng: ({"num_segments": 3}, [tensor(4, 2), indices(rng.choice([4, 4, 4, 3]))]),
    ),
    **dict.fromkeys(
        ["det", "inv", "cholesky"],
        lambda rng: (
            {},
            [{"shape": rng.choice([[2, 2], [1, 2, 2], [1, 4]]), "dtype": "float32", "value": [1, 0, 0, 1]}],
        ),
    ),
    "batch_normalization": lambda rng: ({"axis": -1}, [tensor(2, rng.choice([3, 3, 4])), tensor(3), tensor(3)]),
    "digitize": lambda rng: ({}, [tensor(*sizes(rng, 2)), {"shape": [2], "dtype": "float32", "value": [0.0, 1.0]}]),
    "dot_product_attention": attention,
    "einsum": einsum,
    "full_like": lambda rng: (some(rng, dtype=["float16"]), near(rng, [2, 3], [])),
    "irfft": lambda rng: (some(rng, fft_length=[4, 7]), near(rng, [2, 4], [2, 4])),
    "scatter": lambda rng: ({"shape": [4, 3]}, [indices(2, 1), *near(rng, [2, 3])]),
    "scatter_update": lambda rng: ({}, [tensor(4, 3), indices(2, 1), *near(rng, [2, 3])]),
    "searchsorted": lambda rng: ({}, [tensor(*sizes(rng, rng.randint(1, 2))), tensor(*sizes(rng, rng.randint(0, 2)))]),
    "slice": lambda rng: ({"shape": [-1, 2]}, [tensor(*sizes(rng, 2)), vector(*sizes(rng, 2, 2))]),
    "slice_update": lambda rng: ({}, [tensor(*sizes(rng, 2)), vector(0, 1), tensor(2, 2)]),
    "sparse_categorical_crossentropy": lambda rng: ({}, [indices(*spoiled(rng, [2], 0.5)), tensor(2, 4)]),
    "take": lambda rng: (some(rng, axis=[0, -1, 2]), [tensor(3, 4), indices(*sizes(rng, rng.randint(0, 2)))]),
    "take_along_axis": lambda rng: (some(rng, axis=[1, -1]), [tensor(3, 4), indices(*spoiled(rng, [3, 2], 0.4))]),
    "tensordot": lambda rng: (some(rng, axes=[0, 1, [[0], [1]]]), near(rng, [3, 3, 3], [3, 3])),
    "where": lambda rng: ({}, [tensor(2, 1, dtype="bool"), *(near(rng, [2, 3], [3]) if rng.random() < 0.8 else [])]),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_operations(name):
    compare("operations", f"ops.{name}", OTHERS[name])
