"""What onnxruntime runs for lack of a check, and we refuse. docs/onnx-differences.md lists these."""

import numpy as np
import pytest

import shapeinfer

from .real_runs.single_node import Case, Input, assert_same_verdict, f32, f64, i64, run, standard

ML = {"domain": "ai.onnx.ml", "coefficients": [0.5] * 9}


@pytest.mark.parametrize(
    ("case", "shape"),
    [
        (Case("FastGelu", f64(2, 4), f64(2, 4)), (2, 4)),
        (Case("FastGelu", Input("float16", (2, 4)), Input("float16", (1, 4))), (2, 4)),
        (Case("LinearClassifier", f32(5, 2), intercepts=[0.0] * 3, classlabels_ints=[0, 1, 2], outputs=2, **ML), (5,)),
        (Case("LinearRegressor", f32(5, 2), targets=3, **ML), (5, 3)),
        (standard("NegativeLogLikelihoodLoss", f32(8, 10), i64(5), reduction="none", version=13), (5,)),
        (standard("SoftmaxCrossEntropyLoss", f32(8, 10, 4), i64(8, 3), reduction="none", version=13), (8, 3)),
        (standard("Attention", f32(2, 2, 3, 4), f32(2, 2, 3, 4), f32(2, 1, 3, 4), version=25), (2, 2, 3, 4)),
        (standard("Attention", *[f64(2, 2, 3, 4)] * 3, q_num_heads=4, version=23), (2, 2, 3, 4)),
        (standard("GatherND", f32(2, 3), i64(4, 1), batch_dims=1), (4,)),
        (standard("DFT", f32(2, 1, 2), inverse=1, onesided=1), (2, 0, 1)),
        (standard("ReverseSequence", f32(7, 2, 4), np.int64([1, 1]), batch_axis=-1), (7, 2, 4)),
        (standard("Softmax", f32(0), axis=1, version=13), (0,)),
        (standard("Concat", f32(1, 0), f32(3), axis=-1), (4,)),
    ],
    ids=repr,
)
def test_onnxruntime_runs_it_and_we_refuse(case, shape):
    assert run(case.model(shapes=False), case.feeds({}))["out0"].shape == shape
    assert not shapeinfer.load(case.model(shapes=True)).infer().ok


@pytest.mark.parametrize(
    "case",
    [
        Case("FastGelu", f32(2, 4), f32(2, 4)),
        standard("Attention", f32(2, 2, 5, 4), f32(2, 2, 7, 8), f32(2, 2, 7, 8), version=23),
        Case("Attention", f32(2, 5, 16), f32(16, 32), f32(32), num_heads=2, qkv_hidden_sizes=[8, 16, 8]),
    ],
    ids=repr,
)
def test_both_refuse(case):
    assert not assert_same_verdict(case)
