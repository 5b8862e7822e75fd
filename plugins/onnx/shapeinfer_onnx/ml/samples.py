"""The table of samples and features that most ai.onnx.ml operators take."""

from shapeinfer import Context, Tensor
from shapeinfer.dims import Dim


def samples(ctx: Context, x: Tensor) -> tuple[Dim, Dim]:
    """The numbers of samples and of features in a table. A vector is one sample."""
    ctx.require_rank(x, 1, 2)
    if x.rank == 1:
        return 1, ctx.dims(x)[0]
    rows, features = ctx.dims(x, 2)
    return rows, features
