"""XLA's pooling."""

from pydantic import AliasChoices, Field

from shapeinfer import Context, InvalidInputsError, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import CountsPerAxis
from shapeinfer_xla.dialect import xla
from shapeinfer_xla.rules.windows import WindowParams

_NAMES = {"kernel_size": "window_dimensions", "dilations": "window_dilation", "input_dilations": "base_dilation"}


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
    shape = ops.same_shape(ctx, *operands, what="all operands")
    window = params.window(params.window_dilation, params.base_dilation, _NAMES)
    # A window that doesn't fit gives 0, not an error.
    reduced = ops.reduce_window(ctx, Tensor(shape), params.window_dimensions, window, too_small="empty")
    return [tensor.with_shape(reduced.shape) for tensor in operands]


def _without_initial_values(inputs: list[Tensor]) -> list[Tensor]:
    scalars = sum(tensor.shape == () for tensor in inputs)
    if not scalars:
        return inputs
    if inputs[0].shape == ():
        # The operands are scalars too, so only their number tells them from the initial values.
        return inputs[: max(len(inputs) // 2, 1)]
    operands = inputs[: len(inputs) - scalars]
    if scalars != len(operands) or any(tensor.shape == () for tensor in operands):
        message = f"each operand needs one initial value, after all operands: expected {len(operands)}, found {scalars}"
        raise InvalidInputsError(message, expected=len(operands), found=scalars)
    return operands
