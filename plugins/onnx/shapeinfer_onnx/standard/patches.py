"""Col2Im."""

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import constant, example
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.entry_counts import check_entry_count, list_length
from shapeinfer_onnx.standard.windows import WindowParams


@onnx.rule("Col2Im", since=18, kind="window", example=example([1, 12, 20], constant([5, 6]), constant([2, 2])))
def col2im(ctx: Context, params: WindowParams, x: Tensor, image_shape: Tensor, block_shape: Tensor) -> Tensor:
    """Add up columns of blocks into images, as the reverse of unfolding them."""
    check_entry_count(list_length(block_shape), list_length(image_shape), "the block shape", "spatial axis")
    return ops.col2im(ctx, x.with_shape(ctx.dims(x, 3)), image_shape, block_shape, params.window)
