"""Functions that rescale a tensor along axes."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example
from shapeinfer.params import Int, Ints
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import Axes
from shapeinfer_tensorflow.keras.promotion import floating


class NormalizeParams(Params):
    ignored = ("order", "epsilon")
    nullable = ("axis",)

    axis: Axes = (-1,)


@keras.rule("ops.softmax", kind="normalization", example=example([2, 5]))
def normalize(ctx: Context, params: NormalizeParams, x: Tensor) -> Tensor:
    """Rescale the elements along some axes."""
    return ops.normalize(ctx, x, params.axis or ()).with_dtype(floating(x.dtype))


for _name in ("log_softmax", "sparsemax", "normalize"):
    keras.variant(normalize, f"ops.{_name}")


class BatchNormParams(Params):
    ignored = ("epsilon",)

    axis: Int


@keras.rule(
    "ops.batch_normalization",
    kind="normalization",
    aliases=["ops.batch_norm"],
    example=example([2, 5], [5], [5], axis=1),
)
def batch_normalization(
    ctx: Context,
    params: BatchNormParams,
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    offset: Tensor | None = None,
    scale: Tensor | None = None,
) -> Tensor:
    """Normalize each channel by vectors with an entry for each."""
    dims = ctx.dims(x)
    channels = dims[shapes.normalize_axis(params.axis, len(dims))]
    for name, vector in (("mean", mean), ("variance", variance), ("offset", offset), ("scale", scale)):
        ctx.require_shape(vector, (channels,), f"the {name}")
    return x.without_value()


class LayerNormParams(Params):
    ignored = ("epsilon", "rms_scaling")

    axis: Ints = (-1,)


@keras.rule("ops.layer_normalization", kind="normalization", aliases=["ops.layer_norm"], example=example([2, 5], [5]))
def layer_normalization(
    ctx: Context, params: LayerNormParams, x: Tensor, gamma: Tensor | None = None, beta: Tensor | None = None
) -> Tensor:
    """Normalize each sample over some axes. The weights have an element for each position on those."""
    dims = ctx.dims(x)
    count = ctx.product([dims[axis] for axis in shapes.normalize_axes(params.axis, len(dims))])
    for weight in filter(None, (gamma, beta)):
        ctx.merge(count, ctx.product(ctx.dims(weight)), "a weight must cover the normalized axes")
    return x.with_dtype(floating(x.dtype))


keras.variant(layer_normalization, "ops.rms_normalization", aliases=["ops.rms_norm"], inputs=["x", "scale?"])
