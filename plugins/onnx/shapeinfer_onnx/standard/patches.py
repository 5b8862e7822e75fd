"""Col2Im."""

from shapeinfer import Context, Tensor
from shapeinfer.dialect import constant, example
from shapeinfer.shapes import check_length, window_count
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.standard.windows import WindowParams


@onnx.rule("Col2Im", since=18, kind="window", example=example([1, 12, 20], constant([5, 6]), constant([2, 2])))
def col2im(ctx: Context, params: WindowParams, x: Tensor, image_shape: Tensor, block_shape: Tensor) -> Tensor:
    """Add up columns of blocks into images, as the reverse of unfolding them."""
    batch, rows, columns = ctx.dims(x, 3)
    image, block = ctx.sizes(image_shape, "the image shape"), ctx.sizes(block_shape, "the block shape")
    if image is None or block is None:
        return x.with_shape(None)
    check_length(block, len(image), "the block shape", "spatial axis")
    channels = ctx.exact_div(rows, ctx.product(block), "size of axis 1")
    places = ctx.product([window_count(ctx, *axis[:6], what=axis.name) for axis in params.axes(image, block)])
    ctx.merge(places, columns, "there must be a column for each place of the block")
    return x.with_shape((batch, channels, *image))
