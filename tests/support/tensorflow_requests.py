"""Seeded requests for TensorFlow's operations: variations of a rule's example, and draws for the intricate ones."""

import copy


def of(shape, dtype="float32"):
    return {"shape": list(shape), "dtype": dtype}


def ints(value, shape=None):
    if isinstance(value, int):
        return {"shape": [], "dtype": "int32", "value": [value]}
    return {"shape": shape or [len(value)], "dtype": "int32", "value": list(value)}


def sizes(rng, rank, least=1, most=6):
    return [rng.randint(least, most) for _ in range(rank)]


def near_example(rule):
    """The example, with a few of its sizes, ranks, integers and flags changed."""
    flags = [name for name, field in rule.params.model_fields.items() if field.annotation is bool]

    def draw(rng):
        params, inputs = copy.deepcopy((rule.example["params"], rule.example["inputs"]))
        params |= {name: rng.random() < 0.5 for name in flags if rng.random() < 0.5}
        for _ in range(rng.randint(0, 2) if inputs else 0):
            given = rng.choice(inputs)
            if "value" not in given:
                _change_shape(rng, given, [other for other in inputs if "value" not in other])
            elif given["value"] and given["dtype"].startswith("int"):
                place = rng.randrange(len(given["value"]))
                given["value"][place] = rng.choice([-2, -1, 0, 1, 2, 3, given["value"][place] + 1])
        return params, inputs

    return draw


def _change_shape(rng, given, all_inputs):
    shape = given["shape"]
    if not shape:
        return
    roll = rng.random()
    if roll < 0.1:
        shape.insert(0, 2)
    elif roll < 0.2 and len(shape) > 1:
        del shape[0]
    else:
        axis = rng.randrange(len(shape))
        old, new = shape[axis], rng.choice([1, 2, 3, shape[axis] + 1, 2 * shape[axis] or 1])
        shape[axis] = new
        if roll < 0.7:  # sizes that are equal in the example mostly have to be
            for other in all_inputs:
                other["shape"][:] = [new if size == old else size for size in other["shape"]]


def _window(rng, count, paddings=("SAME", "VALID"), same_strides=False):
    strides = [rng.randint(1, 3)] * count if same_strides else sizes(rng, count, 1, 3)
    params = {"strides": [1, *strides, 1], "padding": rng.choice(paddings)}
    if params["padding"] == "EXPLICIT":
        params["explicit_paddings"] = [0, 0, *sizes(rng, 2 * count, 0, 1), 0, 0]
    return params


def _image(rng, count, channels):
    return [rng.choice([0, 1, 1, 2, 2, 2]), *sizes(rng, count, 1, 9), channels]


def convolution(count, *, depthwise=False):
    def draw(rng):
        params = _window(rng, count, ("SAME", "VALID", "EXPLICIT")[: 5 - count], same_strides=depthwise)
        groups = 1 if depthwise or count == 3 else rng.choice([1, 1, 2])
        if count == 2 and not depthwise and groups == 1:
            params["dilations"] = [1, *sizes(rng, 2, 1, 2), 1]
        return params, [
            of(_image(rng, count, rng.choice([3] * 9 + [4]) * groups)),
            of([*sizes(rng, count, 1, 4), 3, 4]),
        ]

    return draw


def transposed_convolution(rng):
    params, kernel, output = _window(rng, 2), sizes(rng, 2, 1, 4), sizes(rng, 2, 1, 9)
    spans = kernel if params["padding"] == "VALID" else [1, 1]
    places = [(size - span) // step + 1 for size, span, step in zip(output, spans, params["strides"][1:], strict=False)]
    places = [max(count + rng.choice([0] * 9 + [1]), 0) for count in places]
    stated = rng.choice([[2, *output, 3], [2, *output, 3], output])
    return params, [ints(stated), of([*kernel, 3, 4]), of([2, *places, 4])]


def pool(count, name="ksize", **fixed):
    def draw(rng):
        return _window(rng, count) | {name: [1, *sizes(rng, count, 1, 4), 1]} | fixed, [of(_image(rng, count, 3))]

    return draw


def strided_slice(rng):
    rank, count = rng.randint(1, 4), rng.randint(1, 3)
    masks = {f"{name}_mask": rng.randrange(2**count) for name in ("begin", "end") if rng.random() < 0.7}
    masks |= {f"{name}_mask": 1 << rng.randrange(count) for name in ("ellipsis", "new_axis", "shrink_axis")}
    masks = {name: mask for name, mask in masks.items() if rng.random() < 0.5}
    bounds = [ints([rng.choice([-9, -2, -1, 0, 0, 1, 2, 4, 2**31 - 1]) for _ in range(count)]) for _ in range(2)]
    return masks, [of(sizes(rng, rank, 0)), *bounds, ints([rng.choice([1, 1, 1, 2, -1, -2]) for _ in range(count)])]


def slice_(rng):
    rank = rng.randint(1, 3)
    return {}, [of(sizes(rng, rank, 0)), ints(sizes(rng, rank, 0, 2)), ints(sizes(rng, rank, -1, 2))]


def reshape(rng):
    shape = [rng.choice([0, 1, 2, 2, 4, 6]) for _ in range(rng.randint(0, 3))]
    return {}, [of(shape), ints([rng.choice([-1, -1, 0, 1, 2, 4]) for _ in range(rng.randint(0, 3))])]


def gather(rng):
    shape, batch_dims = sizes(rng, rng.randint(1, 4)), rng.choice([0, 0, 1, -1])
    indices = [*shape[: abs(batch_dims)], *sizes(rng, rng.randint(0, 2))]
    return {"batch_dims": batch_dims}, [of(shape), of(indices, "int32"), ints(rng.randint(-2, 2))]


def reduction(rng):
    axes = [rng.randint(-2, 2) for _ in range(rng.randint(0, 2))]
    return {"keep_dims": rng.random() < 0.5}, [of(sizes(rng, rng.randint(0, 3), 0)), ints(axes)]


def padded(**params):
    def draw(rng):
        rank = rng.randint(1, 3)
        return params, [of(sizes(rng, rank, 0)), ints(sizes(rng, 2 * rank, 0, 2), [rank, 2])]

    return draw


def blocks(rng):
    count = rng.randint(1, 2)
    shape = [rng.choice([1, 2, 4, 12]), *sizes(rng, count + rng.randint(0, 1), 0)]
    return {}, [of(shape), ints(sizes(rng, count, 1, 2)), ints(sizes(rng, 2 * count, 0, 1), [count, 2])]


def einsum(rng):
    equation = rng.choice(["ab,bc->ac", "...ab,...bc->...ac", "ab,ab->", "a...b,b->a...", "aa,ab->b"])
    return {"equation": equation}, [
        of(sizes(rng, rng.choice([2, 2, 3]), 1, 2)),
        of(sizes(rng, rng.choice([1, 2, 2]), 1, 2)),
    ]


def band(rng):
    low = rng.randint(-2, 1)
    return {}, [of([2, *sizes(rng, 2, 1, 4)]), ints([low, low + rng.randint(0, 2)]), of([])]


DRAWS = {
    "AvgPool": pool(2),
    "AvgPool3D": pool(3),
    "BatchToSpaceND": blocks,
    "Conv2D": convolution(2),
    "Conv2DBackpropInput": transposed_convolution,
    "Conv3D": convolution(3),
    "DepthwiseConv2dNative": convolution(2, depthwise=True),
    "Einsum": einsum,
    "ExtractImagePatches": pool(2, "ksizes", rates=[1, 2, 1, 1]),
    "GatherV2": gather,
    "MatrixDiagPartV3": band,
    "Max": reduction,
    "MaxPool": pool(2),
    "MaxPool3D": pool(3),
    "MirrorPad": padded(mode="REFLECT"),
    "Pad": padded(),
    "Reshape": reshape,
    "Slice": slice_,
    "SpaceToBatchND": blocks,
    "StridedSlice": strided_slice,
    "Sum": reduction,
}
