"""Types are found by the words that people type, and by a pasted call."""

from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import Dialect, ShapeInferError, hookimpl
from shapeinfer.registry import type_list

# For each domain: its transposed convolution, its max pooling and its fully connected layer.
MEANT = {
    "ie": ("Deconvolution", "Pooling", "FullyConnected"),
    "onnx": ("ConvTranspose", "MaxPool", "Gemm"),
    "openvino": ("ConvolutionBackpropData", "MaxPool", "MatMul"),
    "torch": ("ConvTranspose2d", "MaxPool2d", "Linear"),
    "aten": ("conv_transpose2d", "max_pool2d", "linear"),
    "keras": ("Conv2DTranspose", "MaxPooling2D", "Dense"),
    "tensorflow": ("Conv2DBackpropInput", "MaxPool", "MatMul"),
    "tflite": ("TRANSPOSE_CONV", "MAX_POOL_2D", "FULLY_CONNECTED"),
    "xla": ("convolution", "reduce_window", "dot_general"),
    "acme": ("Grow", "Peak", "Affine"),
}
WORDS = {"transposed convolution": 0, "deconv": 0, "max pooling": 1, "maxpool": 1, "linear": 2}


@pytest.fixture(scope="module")
def registry():
    acme = Dialect("acme")
    summaries = {
        "Conv": "A convolution.",
        "MatMul": "A product.",
        "Bilinear": "A form of two vectors.",
        "Grow": "A transposed convolution.",
        "Peak": "Max pooling over squares.",
        "Affine": "A fully connected layer.",
    }
    for name, summary in summaries.items():
        acme.rule(name, summary=summary)(lambda ctx, params, x: x)
    plugin = SimpleNamespace(shapeinfer_rules=hookimpl(lambda: acme.rules))
    return shapeinfer.default_registry().with_plugins({"acme": plugin})


def found(registry, text, domain=None):
    return [f"{entry['domain']}/{entry['name']}" for entry in type_list(registry, domain, search=text)["types"]]


@pytest.mark.parametrize("words", WORDS)
def test_each_domains_best_is_the_type_that_is_meant(registry, words):
    everywhere = found(registry, words)
    for domain, names in MEANT.items():
        meant = f"{domain}/{names[WORDS[words]]}"
        assert found(registry, words, domain)[0] == meant
        assert found(registry, f"{words} {domain}")[0] == meant
        assert next(name for name in everywhere if name.startswith(f"{domain}/")) == meant
    assert everywhere[0] in [f"{domain}/{names[WORDS[words]]}" for domain, names in MEANT.items()]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("torch conv3d", "torch/Conv3d"),
        ("torch/batch norm", "torch/BatchNorm2d"),
        ("keras average pooling", "keras/AveragePooling2D"),
        ("onnx transposed convol", "onnx/ConvTranspose"),
        ("ie convolutoin", "ie/Convolution"),
        ("torch multi head", "torch/MultiheadAttention"),
        ("Deconvolution", "ie/Deconvolution"),
        ("InnerProduct", "ie/InnerProduct"),
    ],
)
def test_other_ways_to_ask(registry, text, first):
    assert found(registry, text)[0] == first


def test_every_type_is_found_first_by_its_own_name(registry):
    for domain in ("ie", "torch", "tflite"):
        assert [
            rule for rule in registry.rules(domain) if found(registry, rule.name, domain)[0] != f"{domain}/{rule.name}"
        ] == []


@pytest.mark.parametrize("text", ["qqqq", "(((", "\\", "\0", "q" * 100_000])
def test_nonsense_finds_nothing(registry, text):
    assert found(registry, text) == []


STEM = {"in_channels": 3, "out_channels": 64, "kernel_size": 7, "stride": 2}


@pytest.mark.parametrize(
    ("line", "domain", "arguments"),
    [
        ("Conv2d(3, 64, 7, stride=2)", "torch", STEM),
        ("  self.stem = nn.Conv2d(3, 64, 7, stride=2),", "torch", STEM),
        ("(0): Conv2d(3, 64, kernel_size=7, stride=2)", "torch", STEM),
        ("x = layers.Conv2D(64, (3, 3))(x)", "keras", {"filters": 64, "kernel_size": [3, 3]}),
        ("LSTM(64)", "keras", {"units": 64}),
        ("onnx/Transpose(perm=[1, 0])", "onnx", {"perm": [1, 0]}),
        ("nn.Sequential(Linear(4, 8), ReLU())", "torch", {"layers": ["Linear(4, 8)", "ReLU()"]}),
    ],
)
def test_a_call_gives_its_arguments_by_name(registry, line, domain, arguments):
    best = type_list(registry, search=line)["types"][0]
    assert (best["domain"], best["arguments"]) == (domain, arguments)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Linear(1e999)", "too large"),
        ("Conv2d(3,", "never closed"),
        ("Conv2d(3, width)", "found 'width'"),
        ("Convv2d(3)", "did you mean 'Conv2d'"),
    ],
)
def test_a_call_that_cannot_be_read_says_why(registry, line, reason):
    with pytest.raises(ShapeInferError, match=reason):
        type_list(registry, search=line)
