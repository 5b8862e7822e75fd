"""Scaled dot-product attention and its kernels."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.params import Flag
from shapeinfer_torch.aten.normalization import accumulation_dtype
from shapeinfer_torch.aten.promotion import BOOL, FLOAT, require_category
from shapeinfer_torch.dialects import aten

_HEADS = example([2, 4, 5, 8], [2, 4, 7, 8], [2, 4, 7, 8])


class AttentionParams(Params):
    ignored = ("dropout_p", "is_causal", "scale")

    enable_gqa: Flag = False


def check_dtypes(query: Tensor, key: Tensor, value: Tensor, *masks: Tensor | None) -> None:
    require_category(ops.same_dtype(query, key, value), FLOAT, "the query")
    for mask in masks:
        if mask is not None:
            require_category(mask.dtype, BOOL + FLOAT, "the mask")


@aten.rule("_scaled_dot_product_attention_math", kind="product", outputs=2, example=_HEADS)
def math_attention(
    ctx: Context, params: AttentionParams, query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None
) -> list[Tensor]:
    """Scaled dot-product attention, followed by its weights."""
    check_dtypes(query, key, value, attn_mask)
    return list(ops.attention(ctx, query, key, value, attn_mask, broadcast="operands", grouped_heads=params.enable_gqa))


@aten.rule("scaled_dot_product_attention", kind="product", example=_HEADS)
def scaled_dot_product_attention(
    ctx: Context, params: AttentionParams, query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None
) -> Tensor:
    """Weigh the values by how well their keys match each query."""
    return math_attention(ctx, params, query, key, value, attn_mask)[0]


@aten.rule("_scaled_dot_product_flash_attention_for_cpu", kind="product", outputs=2, example=_HEADS)
def flash_attention(
    ctx: Context, params: AttentionParams, query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None
) -> list[Tensor]:
    """Scaled dot-product attention, followed by the log-sum-exp of each query's scores."""
    check_dtypes(query, key, value, attn_mask)
    ctx.match(query=(query, "_ _ _ size"), key=(key, "_ _ _ size"), value=(value, "_ _ _ size"))
    output, _ = ops.attention(ctx, query, key, value, attn_mask, grouped_heads=True)
    return [output, Tensor(ctx.dims(output, 4)[:-1], accumulation_dtype(output.dtype))]


def _declare_gpu_kernel(name: str, outputs: int) -> None:
    ignored = ["compute_log_sumexp", "return_debug_mask"]

    @aten.rule(name, kind="product", outputs=outputs, example=_HEADS, ignored=ignored)
    def kernel(
        ctx: Context,
        params: AttentionParams,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_bias: Tensor | None = None,
    ) -> list[Tensor]:
        """Scaled dot-product attention. What follows serves the backward pass, and its shapes depend on the device."""
        check_dtypes(query, key, value, attn_bias)
        ctx.require_rank(query, 4, what="the query")
        output, _ = ops.attention(ctx, query, key, value, attn_bias, grouped_heads=True)
        return [output, *[Tensor(None)] * (outputs - 1)]


_declare_gpu_kernel("_scaled_dot_product_efficient_attention", 4)
_declare_gpu_kernel("_scaled_dot_product_flash_attention", 9)
_declare_gpu_kernel("_scaled_dot_product_cudnn_attention", 9)
