"""The request and the answer of `/v1/models/cost`. As in `schemas`, annotations must not be postponed."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from shapeinfer_api.cost import FIELDS
from shapeinfer_api.schemas import Condition, Dim, ModelForm, Problem, Symbol, Tensor


class CostForm(ModelForm):
    depth: NotRequired[Annotated[str, Field(description=FIELDS["depth"], examples=[""])]]
    largest: NotRequired[Annotated[str, Field(description=FIELDS["largest"], examples=[""])]]
    max_bytes: NotRequired[Annotated[str, Field(description=FIELDS["max_bytes"], examples=[""])]]
    max_macs: NotRequired[Annotated[str, Field(description=FIELDS["max_macs"], examples=[""])]]


class ModuleCost(TypedDict):
    """A module with all that is inside it. `shape` is that of the last tensor that it computes."""

    name: str
    depth: int
    shape: list[Dim] | None
    macs: Dim
    parameters: Dim


class AtLargest(TypedDict):
    """The largest size, with those that follow from it, and the figures there. An incomplete figure is null."""

    sizes: dict[str, int]
    macs: Dim | None
    parameters: Dim | None
    parameter_bytes: Dim | None
    input_bytes: Dim | None
    output_bytes: Dim | None
    peak_activation_bytes: Dim | None


class CostAnswer(TypedDict):
    """Bytes are arithmetic on tensors, and not a runtime's footprint."""

    inputs: dict[str, Tensor]
    symbols: dict[str, Symbol]
    conditions: list[Condition]
    problems: list[Problem]
    complete: bool
    incomplete: Annotated[list[str], Field(description="The figures that leave something out, or depend on data.")]
    macs: Dim
    parameters: Dim
    parameter_bytes: Dim
    input_bytes: Dim
    output_bytes: Dim
    peak_activation_bytes: Dim
    modules: list[ModuleCost]
    largest: NotRequired[Annotated[int | None, Field(description="Null where an error among the problems says why.")]]
    at_largest: NotRequired[AtLargest | None]
