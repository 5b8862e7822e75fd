"""What the options of all operators share."""

# No postponed annotations here: pydantic would evaluate each `ClassVar` again for every subclass.
from collections.abc import Iterable
from typing import ClassVar

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.params import Dtype


class Options(Params):
    """Options that bear on values alone are ignored."""

    ignored: ClassVar[Iterable[str]] = (
        "fused_activation_function",
        "asymmetric_quantize_inputs",
        "quantized_bias_type",
    )


class TypedOptions(Options):
    """For an operator whose quantized form may give another dtype than it takes. A file has that in the output."""

    output_type: Dtype | None = None


def in_output_type(params: TypedOptions, result: Tensor) -> Tensor:
    """The result in the stated dtype, if there is one. It loses its value, which a quantized operator rescales."""
    return result.with_dtype(params.output_type or result.dtype)


def as_scalar(ctx: Context, tensor: Tensor, what: str) -> Tensor:
    """An input of one element. LiteRT takes that at any rank, where TensorFlow needs a scalar."""
    ctx.one_element(tensor, what)
    return tensor if tensor.shape == () else ops.view(tensor, ())


def flat_bias(ctx: Context, bias: Tensor | None) -> Tensor | None:
    """A bias may have any shape, if it has an element for each channel."""
    if bias is None or bias.shape is None:
        return None
    return bias.with_shape([ctx.product(bias.shape)])
