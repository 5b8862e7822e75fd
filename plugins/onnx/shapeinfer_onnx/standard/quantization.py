"""Operators that quantize, dequantize and pack numbers."""

from math import prod
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from shapeinfer import Context, Params, Tensor, dtypes, ops
from shapeinfer.dialect import constant, example, typed
from shapeinfer.dims import Dim, ceil_div, eq
from shapeinfer.params import Count, Int, Size, Sizes
from shapeinfer.shapes import normalize_axis
from shapeinfer_onnx.dialects import onnx
from shapeinfer_onnx.element_types import ElementType, OptionalElementType


class QuantizeParams(Params):
    ignored = ("saturate", "precision")

    axis: Int = 1
    block_size: Size = 0
    output_dtype: OptionalElementType = None


def _check_scale(ctx: Context, params: QuantizeParams, x: Tensor, scale: Tensor, zero_point: Tensor | None) -> None:
    """One scale serves the tensor, each place of an axis, or each block along it."""
    if scale.shape is None:
        return
    if not params.block_size and scale.shape in ((), (1,)):
        if zero_point is not None:
            ctx.one_element(zero_point, "beside one scale, the zero point")
        return
    if x.shape is None:
        return
    if params.block_size:
        axis = normalize_axis(params.axis, len(x.shape))
        blocks = ceil_div(x.shape[axis], params.block_size)
        ctx.require_shape(scale, ctx.dims(x.with_size(axis, blocks)), "the scale")
    else:
        (count,) = ctx.dims(scale, 1, what="without a block_size, the scale")
        fits = eq(count, 1)
        # Beside one scale, the axis need not exist.
        has_axis = -len(x.shape) <= params.axis < len(x.shape)
        if has_axis or fits is False:
            fits |= eq(count, x.shape[normalize_axis(params.axis, len(x.shape))])
        ctx.require(fits, f"there must be one scale, or one for each place of axis {params.axis}", found=count)
    if zero_point is not None and zero_point.shape == () and not params.block_size:
        ctx.one_element(scale, "beside one zero point, the scale")
    else:
        ctx.require_shape(zero_point, scale.shape, "the zero point")


def _rescaled(ctx: Context, params: QuantizeParams, x: Tensor, scale: Tensor) -> Tensor:
    """The input, with one scale or with those along the axis."""
    if scale.shape in ((), (1,)) and not params.block_size:
        return ops.elementwise(ctx, None, x)
    has_axis = x.rank is not None and -x.rank <= params.axis < x.rank
    return ops.normalize(ctx, x, [params.axis]) if has_axis and not params.block_size else x


@onnx.rule("QuantizeLinear", since=10, kind="elementwise", example=example([2, 3, 4], [3], typed("int8", 3)))
def quantize(
    ctx: Context, params: QuantizeParams, x: Tensor, scale: Tensor, zero_point: Tensor | None = None
) -> Tensor:
    """Quantize to the dtype of the zero point, or `output_dtype`; by default, uint8."""
    _check_scale(ctx, params, x, scale, zero_point)
    default_dtype = "uint8" if zero_point is None else zero_point.dtype
    return _rescaled(ctx, params, x, scale).with_dtype(params.output_dtype or default_dtype)


@onnx.rule("DequantizeLinear", since=10, kind="elementwise", example=example(typed("int8", 2, 3, 4), [3]))
def dequantize(
    ctx: Context, params: QuantizeParams, x: Tensor, scale: Tensor, zero_point: Tensor | None = None
) -> Tensor:
    """Turn quantized numbers into floats of the scale's dtype, or `output_dtype`."""
    _check_scale(ctx, params, x, scale, zero_point)
    only_float32 = ctx.version is not None and ctx.version < 19
    default_dtype = "float32" if only_float32 else scale.dtype
    return _rescaled(ctx, params, x, scale).with_dtype(params.output_dtype or default_dtype)


@onnx.rule("DynamicQuantizeLinear", since=11, kind="elementwise", example=example([2, 3]), outputs=3)
def dynamic_quantize(ctx: Context, params: Params, x: Tensor) -> list[Tensor]:
    """Quantize to uint8 by the data's own range, and give the scale and the zero point too."""
    return [x.with_dtype("uint8"), Tensor((), "float32"), Tensor((), "uint8")]


# The elements and the bytes of a block in each GGUF format.
_GGUF_BLOCKS = {
    "q4_0": (32, 18), "q4_1": (32, 20), "q5_0": (32, 22), "q5_1": (32, 24), "q8_0": (32, 34), "q8_1": (32, 36),
    "q2_k": (256, 84), "q3_k": (256, 110), "q4_k": (256, 144), "q5_k": (256, 176), "q6_k": (256, 210),
    "q8_k": (256, 292), "iq2_xxs": (256, 66), "iq2_xs": (256, 74), "iq3_xxs": (256, 98), "iq1_s": (256, 50),
    "iq4_nl": (32, 18), "iq3_s": (256, 110), "iq2_s": (256, 82), "iq4_xs": (256, 136), "iq1_m": (256, 56),
    "tq1_0": (256, 54), "tq2_0": (256, 66), "mxfp4": (32, 17), "nvfp4": (64, 36), "q1_0": (128, 18), "q2_0": (64, 18),
}  # fmt: skip
_BLOCKS = {f"gguf:{name}": block for name, block in _GGUF_BLOCKS.items()}


class PackedParams(Params):
    format: str = Field(json_schema_extra={"enum": list(_BLOCKS)})
    shape: Sizes
    output_dtype: ElementType = "float32"

    @field_validator("format")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in _BLOCKS:
            raise ValueError(f"expected one of {', '.join(_BLOCKS)}")
        return name


@onnx.rule(
    "DequantizePacked", since=29, kind="other", example=example(typed("uint8", 72), format="gguf:q4_0", shape=[2, 64])
)
def dequantize_packed(ctx: Context, params: PackedParams, x: Tensor) -> Tensor:
    """Decode the bytes of a GGUF tensor to floats of the given shape."""
    elements, size = _BLOCKS[params.format]
    *rows, width = ctx.dims(Tensor(params.shape), min_rank=1, what="the shape")
    ctx.require_shape(x, (prod(rows) * ctx.exact_div(width, elements, "last size") * size,), "the bytes")
    return Tensor(params.shape, params.output_dtype)


class UnpackParams(Params):
    axis: Int = -1
    bits: Annotated[Count, Field(le=8)] | None = None
    radix: Annotated[Count, Field(ge=2, le=256)] | None = None
    group_size: Annotated[Count, Field(le=62)] | None = None

    @model_validator(mode="after")
    def _one_spelling(self) -> Self:
        given = [name for name in ("bits", "radix", "group_size") if getattr(self, name) is not None]
        if given not in (["bits"], ["radix", "group_size"]):
            raise ValueError(f"expected either bits, or radix and group_size; found {', '.join(given) or 'none'}")
        return self

    def words(self, codes: Dim, word_bits: int) -> Dim:
        """How many storage words hold this many codes."""
        if self.radix is None or self.group_size is None:
            return ceil_div(codes * (self.bits or 1), word_bits)
        # A group of codes is stored as the digits of one number.
        group_bits = (self.radix**self.group_size - 1).bit_length()
        return ceil_div(ceil_div(codes, self.group_size) * group_bits, word_bits)


class PackParams(UnpackParams):
    output_type: ElementType = "uint8"


def _word_bits(ctx: Context, dtype: str) -> int:
    ctx.require(dtype in ("uint8", "uint32"), "codes are packed in words", expected="uint8 or uint32", found=dtype)
    return dtypes.bits(dtype) or 8


@onnx.rule("Pack", since=29, kind="other", example=example(typed("uint8", 2, 16), bits=3))
def pack(ctx: Context, params: PackParams, x: Tensor) -> Tensor:
    """Pack small codes into words along an axis."""
    if x.shape is None:
        return Tensor(None, params.output_type)
    axis = normalize_axis(params.axis, len(x.shape))
    words = params.words(x.shape[axis], _word_bits(ctx, params.output_type))
    return x.with_size(axis, words).with_dtype(params.output_type)


@onnx.rule("Unpack", since=29, kind="other", example=example(typed("uint8", 2, 6), constant(16), bits=3))
def unpack(ctx: Context, params: UnpackParams, x: Tensor, count: Tensor) -> Tensor:
    """Unpack `count` codes from the words along an axis."""
    if x.shape is None:
        return Tensor(None, "uint8")
    axis = normalize_axis(params.axis, len(x.shape))
    codes = ctx.size(count, "the count")
    if x.dtype is not None:
        ctx.merge(params.words(codes, _word_bits(ctx, x.dtype)), x.shape[axis], "the words must hold just the codes")
    return x.with_size(axis, codes).with_dtype("uint8")
