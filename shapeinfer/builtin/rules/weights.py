"""Whether a layer's weights fit its parameters and its input. They never decide the output's shape."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import prod
from typing import Annotated, ClassVar

from pydantic import Field

from shapeinfer.builtin.rules.parameters import LENIENT, LayerParams
from shapeinfer.dims import Truth, all_of, eq
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.params import Flag
from shapeinfer.shapes import Shape

# The shapes of a layer's "weights" and "biases". A legacy IR has the same names for its blobs.
WeightShapes = Mapping[str, Shape]


class WeightedParams(LayerParams):
    """The parameters of a type that has weights."""

    shares_weights: ClassVar[bool] = False  # then one weight may serve all channels

    def weight_shapes(self, shape: Shape) -> WeightShapes:
        """The shapes that its weights must have, for an input that the rule has accepted."""
        raise NotImplementedError

    def held_shapes(self, shape: Shape) -> Iterable[Shape]:
        """The shapes of the weights that it has where neither a file nor its inputs tell."""
        return self.weight_shapes(shape).values()


class PerChannelParams(WeightedParams):
    """No parameter decides the shape."""

    shares_weights = True

    def weight_shapes(self, shape: Shape) -> WeightShapes:
        if len(shape) < 2:
            return {}
        channels = (shape[1],)
        return {"weights": channels, "biases": channels}


class FactorParams(PerChannelParams):
    """A factor for each channel, and no biases."""

    channel_shared: Annotated[Flag | None, LENIENT] = Field(False, description="decides only the number of weights")

    def held_shapes(self, shape: Shape) -> Iterable[Shape]:
        return [() if self.channel_shared else shape[1:2]]


def check_weights(
    ctx: Context, params: WeightedParams, data: Tensor, weights: Tensor | None, biases: Tensor | None
) -> None:
    """Check the weights that a layer gets as inputs. A misfit is an error in a file, and a warning in a request."""
    if weights is None and biases is None:
        hold_weights(ctx, params, data)
        return
    if data.shape is None:
        return
    given = {"weights": weights, "biases": biases}
    for name, needed in params.weight_shapes(data.shape).items():
        tensor = given[name]
        if tensor is None or tensor.shape is None:
            continue
        fits = _fits(ctx, params, needed, tensor.shape)
        reason = misfit_reason(name)
        if ctx.from_file:
            ctx.require(fits, reason, expected=needed, found=tensor.shape)
        elif not ctx.try_require(fits, reason):
            ctx.warn("shape_mismatch", f"{reason}: expected {list(needed)}, found {list(tensor.shape)}")


def hold_weights(ctx: Context, params: WeightedParams, data: Tensor) -> None:
    """Count the weights and biases of a layer that gets none as inputs. They have the dtype of its data."""
    shape = data.shape
    if shape is None:
        ctx.count_parameters(None, dtype=None)
    else:
        ctx.count_parameters_later(lambda: params.held_shapes(shape), dtype=data.dtype)


def misfit_reason(name: str) -> str:
    return f"the {name} must fit the layer's parameters and input"


def _fits(ctx: Context, params: WeightedParams, needed: Shape, found: Shape) -> Truth:
    # The engine only counts elements, so files hold weights flat, or with any other axes.
    if len(found) == len(needed) > 1 and not ctx.from_file:
        return all_of(eq(a, b) for a, b in zip(needed, found, strict=True))
    count = prod(found)
    if len(found) == 2 < len(needed) and not ctx.from_file:
        return eq(found[0], needed[0]) & eq(count, prod(needed))  # a matrix, with the other axes merged
    if params.shares_weights:
        return eq(count, prod(needed)) | eq(count, 1)
    return eq(count, prod(needed))


def per_channel(ctx: Context, params: PerChannelParams, data: Tensor, *rest: Tensor) -> Tensor:
    """The rule of a type that keeps the input's shape, and whose further inputs have a number for each channel."""
    if not rest:
        hold_weights(ctx, params, data)
    for index, tensor in enumerate(rest):
        if index == 1:
            check_weights(ctx, params, data, None, tensor)
        else:
            check_weights(ctx, params, data, tensor, None)
    return data.with_shape(data.shape)
