"""Decoding and encoding images, sound and raw bytes. The data decides most of their sizes."""

from __future__ import annotations

from shapeinfer import Context, Tensor
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Dtype, Flag, Int, Size
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, require_scalars

_BYTES = typed("string")


def _stated_or_found(ctx: Context, size: int) -> Dim:
    return size if size > 0 else ctx.fresh("data", 1)


class ImageParams(Attributes):
    channels: Size = 0  # 0 takes those of the image
    dtype: Dtype = "uint8"


@tensorflow.rule("DecodeJpeg", example=example(_BYTES, channels=3))
def decode_jpeg(ctx: Context, params: ImageParams, contents: Tensor) -> Tensor:
    """The pixels of an image file, as `[height, width, channels]`."""
    require_scalars(ctx, contents=contents)
    return Tensor((ctx.fresh("data", 1), ctx.fresh("data", 1), _stated_or_found(ctx, params.channels)), params.dtype)


tensorflow.variant(decode_jpeg, "DecodePng")
tensorflow.variant(decode_jpeg, "DecodeBmp")


class AnyImageParams(ImageParams):
    expand_animations: Flag = True


@tensorflow.rule("DecodeImage", example=example(_BYTES, channels=3, expand_animations=False))
def decode_image(ctx: Context, params: AnyImageParams, contents: Tensor) -> Tensor:
    """The pixels of an image file. With `expand_animations`, a GIF has another axis, so the rank isn't known."""
    image = decode_jpeg(ctx, params, contents)
    return image.with_shape(None) if params.expand_animations else image


@tensorflow.rule("DecodeGif", example=example(_BYTES))
def decode_gif(ctx: Context, params: Attributes, contents: Tensor) -> Tensor:
    """The pixels of a GIF, as `[frames, height, width, 3]`."""
    require_scalars(ctx, contents=contents)
    return Tensor((*[ctx.fresh("data", 1) for _ in range(3)], 3), "uint8")


@tensorflow.rule("EncodeJpeg", example=example(typed("uint8", 8, 8, 3)))
def encode_jpeg(ctx: Context, params: Attributes, image: Tensor) -> Tensor:
    """An image as the bytes of a file."""
    height, width, channels = ctx.dims(image, 3)
    ctx.require((height >= 1) & (width >= 1), "the image can't be empty")
    ctx.require(eq(channels, 1) | eq(channels, 3), "the image must have 1 or 3 channels", found=channels)
    return Tensor((), "string")


@tensorflow.rule("EncodePng", example=example(typed("uint8", 8, 8, 3)))
def encode_png(ctx: Context, params: Attributes, image: Tensor) -> Tensor:
    """Each image as the bytes of a file."""
    *batch, height, width, channels = ctx.dims(image, min_rank=3)
    ctx.require((height >= 1) & (width >= 1), "an image can't be empty")
    ctx.require((channels >= 1) & (channels <= 4), "an image must have 1 to 4 channels", found=channels)
    return Tensor(tuple(batch), "string")


class WavParams(Attributes):
    desired_channels: Int = -1
    desired_samples: Int = -1


@tensorflow.rule("DecodeWav", outputs=2, example=example(_BYTES, desired_channels=1, desired_samples=16000))
def decode_wav(ctx: Context, params: WavParams, contents: Tensor) -> list[Tensor]:
    """The sound in a WAV file, as `[samples, channels]`, and its sample rate."""
    require_scalars(ctx, contents=contents)
    samples = params.desired_samples if params.desired_samples >= 0 else ctx.fresh("data")
    return [Tensor((samples, _stated_or_found(ctx, params.desired_channels)), "float32"), Tensor((), "int32")]


class RawParams(Attributes):
    out_type: Dtype


@tensorflow.rule("DecodeRaw", example=example(typed("string", 2), out_type="uint8"))
def decode_raw(ctx: Context, params: RawParams, data: Tensor) -> Tensor:
    """The numbers in each string's bytes, along a new last axis."""
    return Tensor((*ctx.dims(data), ctx.fresh("data")), params.out_type)
