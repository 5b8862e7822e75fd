"""XLA's general matrix product."""

from shapeinfer import Context, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Sizes
from shapeinfer_xla.dialect import xla
from shapeinfer_xla.rules.promotion import higher_precision


class DotParams(Params):
    lhs_contracting_dimensions: Sizes = ()
    rhs_contracting_dimensions: Sizes = ()
    lhs_batching_dimensions: Sizes = ()
    rhs_batching_dimensions: Sizes = ()
    preferred_element_type: Dtype | None = None

    ignored = ("precision", "precision_config", "algorithm")
    slips = {"dimension_numbers": "lhs_contracting_dimensions"}


@xla.rule(
    "dot_general",
    kind="product",
    example=example(
        [8, 4, 16],
        [8, 16, 5],
        lhs_batching_dimensions=[0],
        rhs_batching_dimensions=[0],
        lhs_contracting_dimensions=[2],
        rhs_contracting_dimensions=[1],
    ),
)
def dot_general(ctx: Context, params: DotParams, lhs: Tensor, rhs: Tensor) -> Tensor:
    """Contract two tensors. The result has the batch axes, then the rest of lhs, then the rest of rhs."""
    _require_pairs("batching", params.lhs_batching_dimensions, params.rhs_batching_dimensions)
    _require_pairs("contracting", params.lhs_contracting_dimensions, params.rhs_contracting_dimensions)
    product = ops.contraction(
        ctx,
        lhs,
        rhs,
        params.lhs_contracting_dimensions,
        params.rhs_contracting_dimensions,
        batch_a=params.lhs_batching_dimensions,
        batch_b=params.rhs_batching_dimensions,
    )
    return product.with_dtype(params.preferred_element_type or higher_precision(lhs, rhs))


def _require_pairs(role: str, lhs: tuple[int, ...], rhs: tuple[int, ...]) -> None:
    if len(lhs) != len(rhs):
        message = f"the {role} dimensions come in pairs: lhs has {len(lhs)}, but rhs has {len(rhs)}"
        raise InvalidParamsError(message, expected=len(lhs), found=len(rhs), field=f"params.rhs_{role}_dimensions")
