"""Linear and bilinear layers, and distances."""

from __future__ import annotations

from typing import Any

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Flag, Float, Int, Size
from shapeinfer_torch.aten import products
from shapeinfer_torch.aten.promotion import COMPLEX, FLOAT, require_category
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.features import count_weights, in_dtype, require_features


def project(ctx: Context, x: Tensor, outputs: int, dtype: str | None = None, *, bias: bool) -> Tensor:
    """A linear layer that takes as many features as the input has."""
    require_category(x.dtype, FLOAT + COMPLEX)
    output = ops.linear(ctx, in_dtype(x, dtype), outputs)
    if x.shape is None:
        ctx.count_parameters(None)
    else:
        count_weights(ctx, output.dtype, (outputs, x.shape[-1]), (outputs,) if bias else None)
    return output


class LinearParams(Params):
    in_features: Size
    out_features: Size
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None


@nn.rule("Linear", kind="product", example=example([2, 16], in_features=16, out_features=8))
def linear(ctx: Context, params: LinearParams, input: Tensor) -> Tensor:
    """A fully connected layer on the last axis."""
    input = require_features(ctx, input, "in_features", params.in_features)
    return project(ctx, input, params.out_features, params.dtype, bias=params.bias)


class LazyLinearParams(Params):
    out_features: Size
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None
    in_features: Size = 0  # no argument of the constructor, but the printed layer has it; 0 until the first call


@nn.rule("LazyLinear", kind="product", example=example([2, 16], out_features=8))
def lazy_linear(ctx: Context, params: LazyLinearParams, input: Tensor) -> Tensor:
    """A fully connected layer that takes its in_features from the input."""
    if params.in_features:
        input = require_features(ctx, input, "in_features", params.in_features)
    return project(ctx, input, params.out_features, params.dtype, bias=params.bias)


class BilinearParams(Params):
    in1_features: Size
    in2_features: Size
    out_features: Size
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None


@nn.rule("Bilinear", kind="product", example=example([2, 5], [2, 6], in1_features=5, in2_features=6, out_features=8))
def bilinear(ctx: Context, params: BilinearParams, input1: Tensor, input2: Tensor) -> Tensor:
    """A bilinear form of two inputs' last axes for each output."""
    require_category(input1.dtype, FLOAT + COMPLEX)
    input1 = require_features(ctx, input1, "in1_features", params.in1_features, what="input1")
    input2 = require_features(ctx, input2, "in2_features", params.in2_features, what="input2")
    weight = (params.out_features, params.in1_features, params.in2_features)
    output = products.bilinear(ctx, params, input1, input2, Tensor(weight, params.dtype))
    count_weights(ctx, output.dtype, weight, (params.out_features,) if params.bias else None)
    return output


class CosineSimilarityParams(Params):
    dim: Int = 1
    eps: Float = 1e-8


@nn.rule("CosineSimilarity", kind="product", example=example([2, 8], [2, 8]))
def cosine_similarity(ctx: Context, params: CosineSimilarityParams, x1: Tensor, x2: Tensor) -> Tensor:
    """The cosine of the angle between vectors along an axis."""
    return products.cosines(ctx, x1, x2, params.dim)


class PairwiseDistanceParams(Params):
    p: float = 2.0
    eps: Float = 1e-6
    keepdim: Flag = False


@nn.rule("PairwiseDistance", kind="product", example=example([2, 8], [2, 8]))
def pairwise_distance(ctx: Context, params: PairwiseDistanceParams, x1: Tensor, x2: Tensor) -> Tensor:
    """The distance between vectors along the last axis."""
    return products.distances(ctx, x1, x2, params.keepdim)
