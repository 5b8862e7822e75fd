"""The operations of StableHLO that LiteRT can run. Converters from JAX and PyTorch leave them in a model."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops, shapes
from shapeinfer.dialect import example, typed
from shapeinfer.params import Counts, Ints, Size, Sizes
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tflite.rules.elementwise import of_one_shape

for _name in ("STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"):
    tflite.variant(of_one_shape, _name)
for _name in ("STABLEHLO_AND", "STABLEHLO_SHIFT_LEFT"):
    tflite.variant(of_one_shape, _name, example=example(typed("int32", 2, 3), typed("int32", 2, 3)))


class PadOptions(Params):
    edge_padding_low: Ints
    edge_padding_high: Ints
    interior_padding: Sizes


@tflite.rule(
    "STABLEHLO_PAD",
    kind="rearrange",
    example=example([2, 3], [], edge_padding_low=[0, 1], edge_padding_high=[0, 2], interior_padding=[0, 1]),
)
def pad(ctx: Context, params: PadOptions, x: Tensor, value: Tensor) -> Tensor:
    """Pad the ends of each axis, and between its elements. A negative pad crops."""
    dims = ctx.dims(x, len(params.interior_padding))
    spread = [shapes.dilated(ctx, size, gap + 1) for size, gap in zip(dims, params.interior_padding, strict=True)]
    return ops.pad(ctx, x.with_shape(spread), params.edge_padding_low, params.edge_padding_high)


class ReduceWindowOptions(Params):
    window_dimensions: Counts
    window_strides: Counts | None = None
    base_dilations: Counts | None = None
    window_dilations: Counts | None = None
    padding: Ints = ()

    ignored = ("body_subgraph_index",)


@tflite.rule("STABLEHLO_REDUCE_WINDOW", kind="window", example=example([8, 8], [], window_dimensions=[2, 2]))
def reduce_window(ctx: Context, params: ReduceWindowOptions, x: Tensor, initial: Tensor) -> Tensor:
    """Reduce each window, over all axes, to one element. `padding` has a pair for each axis."""
    window = ops.Window(
        params.window_strides or 1,
        params.padding[::2] or 0,
        params.window_dilations or 1,
        padding_end=params.padding[1::2] or 0,
        input_dilations=params.base_dilations or 1,
    )
    return ops.reduce_window(ctx, x, params.window_dimensions, window, too_small="empty")


class GatherOptions(Params):
    offset_dims: Sizes = ()
    collapsed_slice_dims: Sizes = ()
    index_vector_dim: Size = 0
    slice_sizes: Sizes

    ignored = ("start_index_map", "indices_are_sorted")


@tflite.rule(
    "STABLEHLO_GATHER",
    kind="rearrange",
    example=example(
        [10, 4], typed("int32", 5, 1), offset_dims=[1], collapsed_slice_dims=[0], index_vector_dim=1, slice_sizes=[1, 4]
    ),
)
def gather(ctx: Context, params: GatherOptions, x: Tensor, starts: Tensor) -> Tensor:
    """A slice for each start. The slice's axes go to `offset_dims`, and those of the starts fill the rest."""
    for whole, part in zip(ctx.dims(x, len(params.slice_sizes)), params.slice_sizes, strict=True):
        ctx.require(part <= whole, "the slice must fit the input", expected=f"at least {part}", found=whole)
    kept = [size for axis, size in enumerate(params.slice_sizes) if axis not in params.collapsed_slice_dims]
    shapes.check_length(params.offset_dims, len(kept), "offset_dims", per="axis of a slice")
    shape = [size for axis, size in enumerate(ctx.dims(starts)) if axis != params.index_vector_dim]
    places = shapes.normalize_axes(params.offset_dims, len(shape) + len(kept), "offset_dims")
    for place, size in zip(sorted(places), kept, strict=True):
        shape.insert(place, size)
    return x.with_shape(shape)


@tflite.rule(
    "STABLEHLO_SCATTER",
    kind="rearrange",
    example=example([10, 4], typed("int32", 5, 1), [5, 4]),
    ignored=[
        *("update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims", "index_vector_dim"),
        *("indices_are_sorted", "unique_indices", "update_computation_subgraph_index"),
    ],
)
def scatter(ctx: Context, params: Params, x: Tensor, starts: Tensor, updates: Tensor) -> Tensor:
    """The input, with updates combined into some of its slices."""
    ctx.incomplete()  # the updates aren't set against the starts
    return x.without_value()
