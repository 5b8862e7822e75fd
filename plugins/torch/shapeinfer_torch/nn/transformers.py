"""Transformer, and its encoders, decoders and their layers."""

from __future__ import annotations

from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, ValidationInfo, WithJsonSchema, model_validator

from shapeinfer import Context, Layer, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer.params import Count, Dtype, Flag, Float, Size, invalid_param
from shapeinfer_torch.dialects import nn
from shapeinfer_torch.nn.attention import MultiheadAttentionParams, multihead_attention
from shapeinfer_torch.nn.features import count_weights, require_features
from shapeinfer_torch.nn.nested import NestedLayer, applied, nested_layer
from shapeinfer_torch.nn.products import project


def _activation(given: Any, info: ValidationInfo) -> str:
    if given not in ("relu", "gelu") and nested_layer(given, info).rule.kind != "elementwise":
        raise invalid_param("activation", '"relu", "gelu" or an elementwise layer such as "SiLU()"', given)
    return str(given)


_Activation = Annotated[str, PlainValidator(_activation), WithJsonSchema({"type": "string"})]
_Depth = Annotated[Count, Field(le=1000)]  # each layer of a stack is inferred
_Dropout = Annotated[Float, Field(ge=0, le=1)]


def _check_heads(d_model: int, nhead: int) -> None:
    if d_model % nhead:
        raise invalid_param("d_model", f"a multiple of nhead, {nhead}", d_model)


class TransformerLayerParams(Params):
    d_model: Count
    nhead: Count
    dim_feedforward: Size = 2048
    dropout: _Dropout = 0.1
    activation: _Activation = "relu"
    layer_norm_eps: Float = 1e-5
    batch_first: Flag = False
    norm_first: Flag = False
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_heads(self.d_model, self.nhead)
        return self


class TransformerParams(Params):
    d_model: Count = 512
    nhead: Count = 8
    num_encoder_layers: _Depth = 6
    num_decoder_layers: _Depth = 6
    dim_feedforward: Size = 2048
    dropout: _Dropout = 0.1
    activation: _Activation = "relu"
    custom_encoder: NestedLayer | None = None
    custom_decoder: NestedLayer | None = None
    layer_norm_eps: Float = 1e-5
    batch_first: Flag = False
    norm_first: Flag = False
    bias: Flag = True
    device: Any = None
    dtype: Dtype | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.custom_encoder is None or self.custom_decoder is None:
            _check_heads(self.d_model, self.nhead)
        return self


_Sizes = TransformerLayerParams | TransformerParams


def _attend(
    ctx: Context, params: _Sizes, x: Tensor, source: Tensor, mask: Tensor | None, padding_mask: Tensor | None
) -> Tensor:
    attention = MultiheadAttentionParams(
        embed_dim=params.d_model,
        num_heads=params.nhead,
        batch_first=params.batch_first,
        dtype=params.dtype,
        bias=params.bias,
    )
    return _normalized(ctx, params, multihead_attention(ctx, attention, x, source, source, padding_mask, mask)[0])


def _feed_forward(ctx: Context, params: _Sizes, x: Tensor) -> Tensor:
    hidden = project(ctx, x, params.dim_feedforward, bias=params.bias)
    if "prelu" in params.activation.lower():
        ctx.count_parameters(None)  # the only activation with weights, which layers may share
    return _normalized(ctx, params, project(ctx, hidden, params.d_model, bias=params.bias))


def _normalized(ctx: Context, params: _Sizes, x: Tensor) -> Tensor:
    """A layer norm, which changes only the count of parameters."""
    features = (params.d_model,)
    count_weights(ctx, x.dtype, features, features if params.bias else None)
    return x


@nn.rule(
    "TransformerEncoderLayer",
    kind="product",
    params=TransformerLayerParams,
    example=example([5, 2, 16], d_model=16, nhead=4),
)
def encoder_layer(
    ctx: Context,
    params: _Sizes,
    src: Tensor,
    src_mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
) -> Tensor:
    """Self-attention and a feed-forward network. The batch is optional."""
    src = require_features(ctx, src, "d_model", params.d_model, what="src")
    return _feed_forward(ctx, params, _attend(ctx, params, src, src, src_mask, src_key_padding_mask))


@nn.rule(
    "TransformerDecoderLayer",
    kind="product",
    params=TransformerLayerParams,
    example=example([5, 2, 16], [7, 2, 16], d_model=16, nhead=4),
)
def decoder_layer(
    ctx: Context,
    params: _Sizes,
    tgt: Tensor,
    memory: Tensor,
    tgt_mask: Tensor | None = None,
    memory_mask: Tensor | None = None,
    tgt_key_padding_mask: Tensor | None = None,
    memory_key_padding_mask: Tensor | None = None,
) -> Tensor:
    """Self-attention, attention to the encoder's output, and a feed-forward network. The batch is optional."""
    tgt = require_features(ctx, tgt, "d_model", params.d_model, what="tgt")
    memory = require_features(ctx, memory, "d_model", params.d_model, what="memory")
    tgt = _attend(ctx, params, tgt, tgt, tgt_mask, tgt_key_padding_mask)
    return _feed_forward(ctx, params, _attend(ctx, params, tgt, memory, memory_mask, memory_key_padding_mask))


def _require_type(name: str, layer: Layer, expected: str) -> None:
    if layer.rule.name != expected:
        raise invalid_param(name, f"a {expected}", layer.rule.name)


class EncoderParams(Params):
    encoder_layer: NestedLayer
    num_layers: _Depth
    norm: NestedLayer | None = None
    enable_nested_tensor: Flag = True
    mask_check: Flag = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_type("encoder_layer", self.encoder_layer, "TransformerEncoderLayer")
        return self


@nn.rule(
    "TransformerEncoder",
    kind="product",
    quick=False,  # its norm may be another plugin's
    example=example([5, 2, 16], encoder_layer="TransformerEncoderLayer(16, 4)", num_layers=2),
)
def encoder(
    ctx: Context,
    params: EncoderParams,
    src: Tensor,
    mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
) -> Tensor:
    """A stack of encoder layers."""
    for _ in range(params.num_layers):
        src = applied(ctx, params.encoder_layer, src, mask, src_key_padding_mask)
    return src if params.norm is None else applied(ctx, params.norm, src)


class DecoderParams(Params):
    decoder_layer: NestedLayer
    num_layers: _Depth
    norm: NestedLayer | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_type("decoder_layer", self.decoder_layer, "TransformerDecoderLayer")
        return self


@nn.rule(
    "TransformerDecoder",
    kind="product",
    quick=False,  # its norm may be another plugin's
    example=example([5, 2, 16], [7, 2, 16], decoder_layer="TransformerDecoderLayer(16, 4)", num_layers=2),
)
def decoder(
    ctx: Context,
    params: DecoderParams,
    tgt: Tensor,
    memory: Tensor,
    tgt_mask: Tensor | None = None,
    memory_mask: Tensor | None = None,
    tgt_key_padding_mask: Tensor | None = None,
    memory_key_padding_mask: Tensor | None = None,
) -> Tensor:
    """A stack of decoder layers."""
    masks = tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask
    for _ in range(params.num_layers):
        tgt = applied(ctx, params.decoder_layer, tgt, memory, *masks)
    return tgt if params.norm is None else applied(ctx, params.norm, tgt)


@nn.rule(
    "Transformer",
    kind="product",
    quick=False,  # a custom encoder or decoder may be another plugin's
    example=example([7, 2, 16], [5, 2, 16], d_model=16, nhead=4, num_encoder_layers=2, num_decoder_layers=2),
)
def transformer(
    ctx: Context,
    params: TransformerParams,
    src: Tensor,
    tgt: Tensor,
    src_mask: Tensor | None = None,
    tgt_mask: Tensor | None = None,
    memory_mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
    tgt_key_padding_mask: Tensor | None = None,
    memory_key_padding_mask: Tensor | None = None,
) -> Tensor:
    """An encoder of `src`, and a decoder of `tgt` that attends to it. The batch is optional."""
    memory = require_features(ctx, src, "d_model", params.d_model, what="src")
    tgt = require_features(ctx, tgt, "d_model", params.d_model, what="tgt")
    if params.custom_encoder is not None:
        memory = applied(ctx, params.custom_encoder, memory, src_mask, src_key_padding_mask)
    else:
        for _ in range(params.num_encoder_layers):
            memory = encoder_layer(ctx, params, memory, src_mask, src_key_padding_mask)
        memory = _normalized(ctx, params, memory)

    masks = tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask
    if params.custom_decoder is not None:
        return applied(ctx, params.custom_decoder, tgt, memory, *masks)
    for _ in range(params.num_decoder_layers):
        tgt = decoder_layer(ctx, params, tgt, memory, *masks)
    return _normalized(ctx, params, tgt)
