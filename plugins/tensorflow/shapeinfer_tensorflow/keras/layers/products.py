"""Dense and EinsumDense."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import BeforeValidator

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Flag, Float, invalid_param, split_list
from shapeinfer_tensorflow.dialects import keras
from shapeinfer_tensorflow.keras.arguments import NONE_AS_TEXT
from shapeinfer_tensorflow.keras.layers.base import (
    KernelParams,
    add_kernel,
    add_weight,
    computed,
    require_built_rank,
    size_for_weights,
)
from shapeinfer_tensorflow.keras.layers.nested import Activation, activated

# The input and the output both begin with an ellipsis, or both end with one, or neither has one.
_EQUATION = re.compile(
    r"(?P<before>\.\.\.)?(?P<input>[a-zA-Z]{1,52})(?(before)|(?P<after>\.\.\.)?),(?P<kernel>[a-zA-Z]{1,52})->"
    r"(?(before)\.\.\.)(?P<output>[a-zA-Z]{1,52})(?(after)\.\.\.)"
)


class DenseParams(KernelParams):
    units: Count
    activation: Activation = "linear"
    use_bias: Flag = True


class TernaryDenseParams(KernelParams):
    units: Count
    threshold: Float | None = None
    activation: Activation = "linear"
    use_bias: Flag = True


@keras.rule("Dense", kind="product", params=DenseParams, example=example([2, 5, 8], units=16))
def dense(ctx: Context, params: DenseParams | TernaryDenseParams, inputs: Tensor) -> Tensor:
    """A fully connected layer over the last axis."""
    ctx.require_rank(inputs, min_rank=2)
    kernel = add_kernel(ctx, params, size_for_weights(ctx, params, inputs, -1), params.units)
    if params.use_bias:
        add_weight(ctx, params, params.units)
    return activated(ctx, params.activation, ops.linear(ctx, computed(params, inputs), kernel, kernel_layout="IO"))


keras.variant(dense, "TernaryDense", params=TernaryDenseParams, summary="A Dense whose weights are -1, 0 or 1.")


class EinsumDenseParams(KernelParams):
    equation: str
    output_shape: Annotated[tuple[Annotated[Count | None, NONE_AS_TEXT], ...], BeforeValidator(split_list)]
    activation: Activation = "linear"
    bias_axes: str | None = None


@keras.rule("EinsumDense", kind="product", example=example([2, 5, 8], equation="abc,cd->abd", output_shape=[None, 16]))
def einsum_dense(ctx: Context, params: EinsumDenseParams, inputs: Tensor) -> Tensor:
    """An Einstein summation of the input and a kernel. `output_shape` leaves out the batch and an ellipsis."""
    equation = _EQUATION.fullmatch(params.equation)
    if equation is None:
        raise invalid_param(
            "equation", "a form such as 'ab,bc->ac', '...x,xy->...y' or 'ab...,bc->ac...'", params.equation
        )
    x = computed(params, require_built_rank(ctx, params, inputs))
    letters = equation["input"]
    has_ellipsis = equation["before"] or equation["after"]
    dims = ctx.dims(x, min_rank=len(letters)) if has_ellipsis else ctx.dims(x, len(letters))
    x = x.with_shape(dims)
    first = len(dims) - len(letters) if equation["before"] else 0
    axes = {letter: first + index for index, letter in enumerate(letters)}
    stated = _output_sizes(params, equation["output"], has_batch=first == 0)

    sizes: dict[str, Dim] = {}
    for letter, axis in axes.items():
        has_weights = letter in equation["kernel"] or letter in (params.bias_axes or "")
        sizes[letter] = size_for_weights(ctx, params, x, axis) if has_weights else dims[axis]
    for letter, size in stated.items():
        if letter not in axes and letter not in equation["kernel"]:
            raise invalid_param("equation", f"the output's axis {letter!r} in the input or the kernel", params.equation)
        if size is None:
            continue
        if letter in axes:
            # Only building compares the input with output_shape. A built layer takes any size that no weight has.
            found = (params.built_shape() or dims)[axes[letter]]
            if found is not None:
                ctx.merge(size, found, f"axis {letter!r} of the input must be as output_shape has it")
        sizes.setdefault(letter, size)
    if unsized := [letter for letter in equation["kernel"] if letter not in sizes]:
        expected = f"a size for the kernel's axis {unsized[0]!r}"
        raise invalid_param("output_shape", expected, list(params.output_shape))

    kernel = add_kernel(ctx, params, *[sizes[letter] for letter in equation["kernel"]])
    if params.bias_axes is not None:
        if not set(params.bias_axes) <= stated.keys():
            raise invalid_param("bias_axes", "axes of the output", params.bias_axes)
        add_weight(ctx, params, *[sizes[letter] for letter in stated if letter in params.bias_axes])
    return activated(ctx, params.activation, ops.einsum(ctx, [x, kernel], params.equation))


def _output_sizes(params: EinsumDenseParams, letters: str, has_batch: bool) -> dict[str, int | None]:
    """What `output_shape` says of each axis that the output names. `has_batch`: the first of those is the batch."""
    sizes = (None, *params.output_shape) if has_batch else params.output_shape
    if len(sizes) < len(letters):
        raise invalid_param("output_shape", f"{len(letters) - has_batch} sizes", list(params.output_shape))
    return dict(zip(letters, sizes, strict=False))
