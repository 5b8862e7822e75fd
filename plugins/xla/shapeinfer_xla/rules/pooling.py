"""XLA's pooling."""

from pydantic import AliasChoices, Field

from shapeinfer import Context, InvalidInputsError, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import CountsPerAxis
from shapeinfer.shapes import per_axis
from shapeinfer_xla.dialect import xla
from shapeinfer_xla.rules.windows import WindowParams, window_sizes


class ReduceWindowParams(WindowParams):
    window_dimensions: CountsPerAxis
    base_dilation: CountsPerAxis = Field(1, validation_alias=AliasChoices("base_dilation", "base_dilations"))
    window_dilation: CountsPerAxis = Field(1, validation_alias=AliasChoices("window_dilation", "window_dilations"))

    ignored = ("computation", "init_value")


@xla.rule(
    "reduce_window",
    kind="window",
    example=example([1, 32, 32, 8], window_dimensions=[1, 3, 3, 1], window_strides=[1, 2, 2, 1]),
)
def reduce_window(ctx: Context, params: ReduceWindowParams, operand: Tensor, *more: Tensor) -> list[Tensor]:
    """Reduce each window of one or more operands of one shape. Their scalar initial values may follow them."""
    operands = _without_initial_values([operand, *more])
    shapes = [tensor.shape for tensor in operands if tensor.shape is not None]
    if not shapes and isinstance(params.window_dimensions, int):
        return [tensor.with_shape(None) for tensor in operands]
    window = (
        per_axis(params.window_dimensions, len(shapes[0]), "window_dimensions") if shapes else params.window_dimensions
    )
    assert isinstance(window, tuple)
    sizes = shapes[0] if shapes else ctx.dims(operand, len(window))
    for shape in shapes[1:]:
        sizes = ctx.merge_shapes(sizes, shape, "all operands must have one shape")
    base_dilation = per_axis(params.base_dilation, len(sizes), "base_dilation")
    window_dilation = per_axis(params.window_dilation, len(sizes), "window_dilation")
    shape = window_sizes(ctx, params, sizes, window, base_dilation, window_dilation)
    return [tensor.with_shape(shape) for tensor in operands]


def _without_initial_values(inputs: list[Tensor]) -> list[Tensor]:
    scalars = sum(tensor.shape == () for tensor in inputs)
    if not scalars or inputs[0].shape == ():
        return inputs[: max(len(inputs) // 2, 1)] if scalars else inputs
    operands = inputs[: len(inputs) - scalars]
    if scalars != len(operands) or any(tensor.shape == () for tensor in operands):
        message = f"each operand needs one initial value, after all operands: expected {len(operands)}, found {scalars}"
        raise InvalidInputsError(message, expected=len(operands), found=scalars)
    return operands
