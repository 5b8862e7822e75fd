"""What every layer has: a dtype policy, and weights that were made for the shape of its first input."""

# No postponed annotations here: pydantic would evaluate each `ClassVar` again for every subclass.
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, WithJsonSchema

from shapeinfer import Context, Params, ShapeInferError, Tensor, dtypes
from shapeinfer.dims import Dim
from shapeinfer.params import Count, Size, invalid_param
from shapeinfer_tensorflow.keras.arguments import KEYWORD

_MIXED = ("mixed_float16", "mixed_bfloat16")
_QUANTIZED_FROM = "_from_"  # as in "int8_from_float32"


def _policy_name(given: Any) -> str:
    match given:
        case {"config": {"mode": str(mode), "source_name": str(source)}}:
            return f"{mode}{_QUANTIZED_FROM}{_policy_name(source)}"
        case {"config": {"name": str(name)} | {"default_policy": str(name)}} | str(name):
            mode, separator, source = name.rpartition(_QUANTIZED_FROM)
            try:
                return mode + separator + (source if source in _MIXED else dtypes.normalize(source))
            except ShapeInferError:
                pass
        case {"class_name": "DTypePolicyMap"}:
            return "float32"
    raise invalid_param("dtype", "a dtype, or a policy such as 'mixed_float16'", given)


Policy: TypeAlias = Annotated[str, PlainValidator(_policy_name), WithJsonSchema({"type": ["string", "object"]})]


def _one_shape(given: Any) -> Any:
    """None for the shapes of a list or a dict of inputs. No layer makes weights for those."""
    is_nested = isinstance(given, list | tuple) and any(isinstance(item, list | tuple | Mapping) for item in given)
    return None if is_nested or isinstance(given, Mapping) else given


_BuiltShape: TypeAlias = Annotated[tuple[Size | None, ...] | None, BeforeValidator(_one_shape)]


class BuildConfig(BaseModel):
    """The shapes that a layer was built for, as `get_build_config()` gives them."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    input_shape: _BuiltShape = None
    shapes_dict: dict[str, _BuiltShape] = {}


class LayerParams(Params):
    ignored: ClassVar[Iterable[str]] = (
        "name",
        "trainable",
        "autocast",
        "activity_regularizer",
        "input_shape",
        "training",
        "mask",
    )

    dtype: Annotated[Policy, KEYWORD] = "float32"
    build_config: Annotated[BuildConfig | None, KEYWORD] = None

    @property
    def compute_dtype(self) -> str:
        return self.dtype.rpartition(_QUANTIZED_FROM)[2].removeprefix("mixed_")

    def built_shape(self, argument: str = "sequences") -> tuple[int | None, ...] | None:
        """The shape that the weights were made for. `argument` names it, where the layer was built for several."""
        if self.build_config is None:
            return None
        return self.build_config.input_shape or self.build_config.shapes_dict.get(f"{argument}_shape")


def training_options(*weights: str) -> tuple[str, ...]:
    """The names of the arguments that say how these weights are trained."""
    return tuple(f"{weight}_{what}" for weight in weights for what in ("initializer", "regularizer", "constraint"))


class KernelParams(LayerParams):
    """A layer with a kernel, which may be quantized or have a low-rank update."""

    ignored: ClassVar[Iterable[str]] = (*training_options("kernel", "bias"), "lora_alpha", "quantization_config")

    lora_rank: Annotated[Count | None, KEYWORD] = None


def autocast(params: LayerParams, x: Tensor) -> Tensor:
    """An input as a layer's `call` gets it: floats are cast to the layer's dtype, and others stay."""
    return x.with_dtype(params.compute_dtype if dtypes.is_float(x.dtype) else x.dtype)


def computed(params: LayerParams, x: Tensor) -> Tensor:
    """A tensor in the layer's dtype, whatever it had."""
    return x.with_dtype(params.compute_dtype)


def size_for_weights(ctx: Context, params: LayerParams, x: Tensor, axis: int, argument: str = "sequences") -> Dim:
    """The size of an axis that the weights are made for. A layer that is built already takes no other."""
    size = ctx.dims(x, min_rank=axis + 1 if axis >= 0 else -axis)[axis] if x.shape is not None else None
    built = params.built_shape(argument) or ()
    stated = built[axis] if -len(built) <= axis < len(built) else None
    if stated is None:
        return ctx.fresh("unknown_rank") if size is None else size
    if size is not None and size != stated:
        ctx.merge(stated, size, f"the weights were built for a size of {stated} on axis {axis}")
    return stated


def require_built_rank(ctx: Context, params: LayerParams, x: Tensor, argument: str = "sequences") -> Tensor:
    """The input of a layer that takes only the rank that it was built for."""
    built = params.built_shape(argument)
    return x if built is None else x.with_shape(ctx.dims(x, len(built)))


def add_weight(ctx: Context, params: LayerParams, *shape: Dim) -> Tensor:
    """Count one of the layer's weights, and give it as the layer computes with it."""
    if _QUANTIZED_FROM in params.dtype:
        ctx.count_parameters(None)  # each mode packs its weights, and adds scales, in a way of its own
    else:
        ctx.count_parameters(*shape, dtype="float32" if params.dtype in _MIXED else params.dtype)
    return Tensor(shape, params.compute_dtype)


def add_kernel(ctx: Context, params: KernelParams, *shape: Dim) -> Tensor:
    """`add_weight`, with the two factors of a low-rank update."""
    if params.lora_rank:
        add_weight(ctx, params, *shape[:-1], params.lora_rank)
        add_weight(ctx, params, params.lora_rank, shape[-1])
    return add_weight(ctx, params, *shape)
