"""The requests and answers, as the OpenAPI document describes them.

A request's keys are checked against these. Its values are checked by the core, which has better messages, and tests
hold the answers to them. Annotations here must not be postponed: a TypedDict then can't tell which keys are required.
"""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypeAliasType, TypedDict

_CLOSED = ConfigDict(extra="forbid")

GivenDim = TypeAliasType(
    "GivenDim",
    Annotated[
        int | str | None,
        Field(description='A size, a name, an expression, a range such as "N:1..8", or null or -1 where unknown.'),
    ],
)
Dim = TypeAliasType(
    "Dim", Annotated[int | str, Field(description="A size, or a Python expression in the answer's symbols.")]
)
_Hints = Annotated[list[str], Field(description="Advice on the request itself, for people.")]
_Numbers = list[int] | int | str | None
_File = Annotated[str, Field(json_schema_extra={"format": "binary"})]


@with_config(_CLOSED)
class GivenTensor(TypedDict, total=False):
    shape: Annotated[list[GivenDim] | str | None, Field(description="Null where the rank is unknown.")]
    dtype: Annotated[str | None, Field(description="A NumPy name such as float32; FP32 and f32 are accepted too.")]
    value: Annotated[
        list[float | str | bool | None] | float | str | None, Field(description="The flat, row-major content.")
    ]


GivenInput = TypeAliasType(
    "GivenInput",
    Annotated[
        list[GivenDim] | GivenTensor | str | None,
        Field(description='A list of dims, a tensor, text such as "1x3x224x224", or null for an omitted input.'),
    ],
)


_Params = Annotated[dict[str, Any] | None, Field(description="See /v1/types/{domain}/{name}.")]
_Domain = Annotated[str | None, Field(description="By default `ie`, the built-in types.")]
_Version = Annotated[int | None, Field(ge=0, description="The opset; by default the newest.")]
_NumOutputs = Annotated[int | None, Field(ge=0, description="For a type whose number of outputs is free.")]


@with_config(_CLOSED)
class LayerRequest(TypedDict):
    type: str
    inputs: NotRequired[list[GivenInput] | None]
    params: NotRequired[_Params]
    domain: NotRequired[_Domain]
    version: NotRequired[_Version]
    num_outputs: NotRequired[_NumOutputs]


@with_config(_CLOSED)
class BatchRequest(TypedDict):
    layers: list[LayerRequest]


@with_config(_CLOSED)
class LayoutRequest(TypedDict):
    shape: list[GivenDim] | GivenTensor | str
    dtype: NotRequired[str | None]
    minor_to_major: NotRequired[Annotated[_Numbers, Field(description="The axes, fastest first.")]]
    index: NotRequired[Annotated[list[int | str] | int | str | None, Field(description="Asks for an `offset`.")]]
    steps: NotRequired[Annotated[_Numbers, Field(description="Asks for a `window` with these steps.")]]
    border: NotRequired[Annotated[_Numbers, Field(description="Asks for a `window` without these margins.")]]


@with_config(_CLOSED)
class GraphLayer(TypedDict):
    name: str
    type: str
    inputs: NotRequired[
        Annotated[list[GivenInput], Field(description="Tensors by name (NAME or NAME:INDEX), or constants in place.")]
    ]
    params: NotRequired[_Params]
    domain: NotRequired[_Domain]
    version: NotRequired[_Version]
    num_outputs: NotRequired[_NumOutputs]


@with_config(_CLOSED)
class Graph(TypedDict):
    """A network as JSON."""

    version: NotRequired[int]
    inputs: NotRequired[dict[str, GivenInput]]
    layers: list[GraphLayer]
    outputs: NotRequired[list[str]]


class ModelForm(TypedDict):
    model: Annotated[_File, Field(description="The model file. Its content tells the format.")]
    weights: NotRequired[Annotated[_File, Field(description="An IR's .bin.")]]
    inputs: NotRequired[
        Annotated[str, Field(description="JSON: tensors by input name, in place of the declared ones.", examples=[""])]
    ]
    sizes: NotRequired[
        Annotated[str, Field(description="JSON: numbers for named sizes, set after `inputs`.", examples=[""])]
    ]
    signature: NotRequired[Annotated[str, Field(description="The entry point, of several.", examples=[""])]]


class ExplainForm(ModelForm):
    tensor: NotRequired[Annotated[str, Field(description="A tensor or a layer, if not in the query.", examples=[""])]]


class ReshapeForm(ModelForm):
    fold: NotRequired[Annotated[str, Field(description="true or false, if not in the query.", examples=[""])]]


class DiffForm(TypedDict):
    old: Annotated[_File, Field(description="A model, or a saved answer of /v1/models/infer.")]
    new: Annotated[_File, Field(description="The model that is to take its place.")]
    old_weights: NotRequired[Annotated[_File, Field(description="An IR's .bin.")]]
    new_weights: NotRequired[Annotated[_File, Field(description="An IR's .bin.")]]
    inputs: NotRequired[Annotated[str, Field(description="JSON: tensors by input name, for both.", examples=[""])]]
    sizes: NotRequired[Annotated[str, Field(description="JSON: compare only at these named sizes.", examples=[""])]]
    signature: NotRequired[Annotated[str, Field(description="The entry point of both models.", examples=[""])]]


class Tensor(TypedDict):
    shape: list[Dim] | None
    dtype: str | None
    value: NotRequired[list[float | str]]


class Symbol(TypedDict):
    """A name's bounds. One that begins with `_` is a size that the inputs don't give: it has a layer and a cause."""

    min: int | None
    max: int | None
    layer: NotRequired[str | None]
    cause: NotRequired[str]
    original: NotRequired[str]


class Condition(TypedDict):
    """What the symbols must satisfy for the shapes to hold."""

    expr: str
    layer: str | None
    reason: str


class Problem(TypedDict):
    severity: Literal["error", "warning"]
    code: str
    layer: str | None
    message: str


class Error(TypedDict):
    """An RFC 9457 problem. `code` is stable; `detail` is for people."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    expected: NotRequired[Any]
    found: NotRequired[Any]
    field: NotRequired[Annotated[str, Field(description="What is at fault, such as `params.kernel` or `inputs.1`.")]]
    part: NotRequired[Annotated[Literal["dtype", "value"], Field(description="Of an input, if not its shape.")]]
    layer: NotRequired[str]


class _Findings(TypedDict):
    symbols: dict[str, Symbol]
    conditions: list[Condition]


class LayerAnswer(_Findings):
    outputs: list[Tensor]
    problems: list[Problem]
    macs: NotRequired[Annotated[Dim | None, Field(description="With `cost`. Null where it can't be told.")]]
    parameters: NotRequired[Annotated[Dim | None, Field(description="With `cost`: the weights that it holds itself.")]]


class FailedLayer(TypedDict):
    error: Error


class BatchAnswer(TypedDict):
    results: list[LayerAnswer | FailedLayer]


class LayoutAnswer(_Findings):
    shape: list[Dim]
    dtype: str | None
    minor_to_major: list[int]
    elements: Dim
    bytes: Dim | None
    strides: list[Dim]
    offset: NotRequired[Dim]
    window: NotRequired[Annotated[list[tuple[Dim, Dim, int]], Field(description="Start, end and step per axis.")]]


class Suggestion(TypedDict):
    """The nearest sizes that work."""

    text: str
    inputs: dict[str, list[Dim] | None]


class LayerInfo(TypedDict):
    name: str
    type: str
    kind: str | None
    inputs: list[str | None]
    outputs: list[str]


class LargestTensor(TypedDict):
    name: str
    bytes: int


class Summary(TypedDict):
    parameter_bytes: int
    largest_tensor: LargestTensor | None
    peak_activation_bytes: int
    peak_layer: str | None
    activation_bytes: list[tuple[str, int]]
    complete: bool


class Pin(TypedDict):
    """A constant Reshape target that fixes a size."""

    layer: str
    condition: str
    target: list[int]
    freeing_target: list[int] | None
    text: str


class PinDetails(Pin):
    """Its text in two parts, without the layer's name."""

    finding: str
    remedy: str


class HintDetails(TypedDict):
    """A hint, without what to type on the command line."""

    code: Literal["open_elsewhere", "baked_in"]
    finding: str


class Body(TypedDict, total=False):
    """A graph inside a layer. Past 100,000 inner tensors in all, it has only its name."""

    name: str
    runs: Annotated[int, Field(description="With how many sets of shapes it runs. `tensors` has the first.")]
    failed: list[str]
    layers: "list[LayerDetails]"
    tensors: dict[str, Tensor]
    outputs: list[str]


class LayerDetails(LayerInfo, total=False):
    module: str
    source_line: str
    attributes: Annotated[dict[str, str], Field(description="As short texts, for people.")]
    macs: Dim
    parameters: Dim
    example_macs: Annotated[int, Field(description="A formula's value at the `example`.")]
    example_parameters: int
    incomplete: list[Literal["macs", "parameters"]]
    bodies: list[Body]


class Details(TypedDict):
    metadata: dict[str, str | list[str]]
    supports: list[Literal["annotate", "reshape"]]
    example: dict[str, int] | None
    pins: list[PinDetails]
    hints: list[HintDetails]
    layers: list[LayerDetails]
    tensors: dict[str, Tensor]
    outputs: list[str]


class ModelAnswer(_Findings):
    format: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    tensors: dict[str, Tensor]
    problems: list[Problem]
    suggestions: NotRequired[list[Suggestion]]
    hints: NotRequired[_Hints]
    layers: NotRequired[list[LayerInfo]]
    summary: NotRequired[Summary]
    details: NotRequired[Details]


class SizeRule(TypedDict):
    """A size is valid where `min <= size <= max` and `size % period` is among `residues`."""

    min: int
    max: int | None
    period: int
    residues: list[int]
    text: str
    layers: list[str]


class SizesAnswer(TypedDict):
    sizes: dict[str, SizeRule]
    joint: list[Condition]
    complete: bool
    problems: list[Problem]
    inputs: dict[str, Tensor]
    symbols: dict[str, Symbol]
    example: Annotated[dict[str, int] | None, Field(description="Sizes at which no layer fails; null if none found.")]
    hints: NotRequired[_Hints]


class Step(TypedDict):
    layer: str
    type: str
    tensor: str
    axis: int | None
    size: Dim | None
    note: str


class Trace(TypedDict):
    """How one size came about, earliest step first."""

    tensor: str
    axis: int | None
    size: Dim | None
    steps: list[Step]


class Mismatch(TypedDict):
    layer: str
    message: str
    parted_at: Step | None
    sides: list[Trace]


class ExplainAnswer(TypedDict):
    tensor: str
    shape: list[Dim] | None
    dims: list[Trace]
    mismatch: Mismatch | None
    pins: list[Pin]
    suggestions: list[Suggestion]
    hints: NotRequired[_Hints]
    problems: list[Problem]
    text: str


class ReshapeAnswer(_Findings):
    format: str
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    changes: Annotated[list[str], Field(description="A sentence for each change.")]
    problems: list[Problem]


class DiffExample(TypedDict):
    sizes: dict[str, int]
    inputs: dict[str, list[int]]


class Difference(TypedDict):
    kind: str
    breaks: Annotated[bool | None, Field(description="Whether it breaks a caller; null where that is undecided.")]
    message: str
    side: Literal["input", "output"] | None
    name: str | None
    example: DiffExample | None


class DiffAnswer(TypedDict):
    compatible: Annotated[bool | None, Field(description="Null where it can't be decided.")]
    differences: list[Difference]
    notes: Annotated[list[str], Field(description="What was not compared.")]


class TypeEntry(TypedDict):
    domain: str
    name: str
    summary: str
    kind: str
    aliases: list[str]
    versions: Annotated[list[int], Field(description="The opsets at which the type's rule begins or changes.")]
    plugin: str


class ListedType(TypeEntry):
    rank: NotRequired[Annotated[int, Field(description="With `search`: less is better, and equal is as good.")]]
    arguments: NotRequired[Annotated[dict[str, Any], Field(description="Where `search` is a call: its `params`.")]]


class TypeList(TypedDict):
    types: list[ListedType]


class InputSlot(TypedDict):
    name: str
    optional: bool
    variadic: bool


class TypeDetails(TypeEntry):
    since: Annotated[int, Field(description="Which of the versions this describes.")]
    inputs: list[InputSlot]
    params: Annotated[dict[str, Any], Field(description="The JSON Schema of the parameters.")]
    ignored: Annotated[list[str], Field(description="Parameters that the type knows, and that decide no shape.")]
    example: Annotated[dict[str, Any] | None, Field(description="A request for /v1/infer that works.")]


class Plugin(TypedDict):
    name: str
    version: str | None
    status: Literal["loaded", "failed", "blocked"]
    error: str | None
    hooks: list[str]
    domains: list[str]
    types: int
    formats: list[str]


class PluginList(TypedDict):
    plugins: list[Plugin]


class Health(TypedDict):
    status: Literal["ok"]
