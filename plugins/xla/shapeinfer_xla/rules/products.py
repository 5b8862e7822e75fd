"""XLA's general matrix product."""

from shapeinfer import Context, InvalidParamsError, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Dtype, Sizes
from shapeinfer.shapes import Shape, normalize_axes
from shapeinfer_xla.dialect import xla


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
    for role in ("batching", "contracting"):
        left, right = (len(getattr(params, f"{side}_{role}_dimensions")) for side in ("lhs", "rhs"))
        if left != right:
            message = f"the {role} dimensions come in pairs: lhs has {left}, but rhs has {right}"
            raise InvalidParamsError(message, expected=left, found=right, field=f"params.rhs_{role}_dimensions")
    dtype = params.preferred_element_type or lhs.dtype
    if lhs.shape is None or rhs.shape is None:
        return Tensor(None, dtype)
    lhs_batch, lhs_inner, lhs_rest = _by_role(
        lhs.shape, params.lhs_batching_dimensions, params.lhs_contracting_dimensions
    )
    rhs_batch, rhs_inner, rhs_rest = _by_role(
        rhs.shape, params.rhs_batching_dimensions, params.rhs_contracting_dimensions
    )
    ctx.merge_shapes(lhs_inner, rhs_inner, "the contracting sizes must agree")
    batch = ctx.merge_shapes(lhs_batch, rhs_batch, "the batch sizes must agree")
    return Tensor((*batch, *lhs_rest, *rhs_rest), dtype)


def _by_role(shape: Shape, batching: tuple[int, ...], contracting: tuple[int, ...]) -> list[Shape]:
    named = normalize_axes(batching + contracting, len(shape))
    rest = [axis for axis in range(len(shape)) if axis not in named]
    return [tuple(shape[axis] for axis in axes) for axes in (batching, contracting, rest)]
