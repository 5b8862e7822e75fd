"""The parameters of a TensorIterator: its body, and how the layer's ports are tied to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from shapeinfer.dims import Dim
from shapeinfer.engine.context import Context
from shapeinfer.engine.tensor import Tensor
from shapeinfer.errors import InvalidInputsError, InvalidParamsError, check_keys, quote, suggestion
from shapeinfer.formats.body import Body
from shapeinfer.formats.json_graph import body_parameter
from shapeinfer.graph.graph import Graph
from shapeinfer.ops import slice_port
from shapeinfer.params import Count, Int, Params, Size


class _Entry(BaseModel):
    """An object in one of the lists that tie the layer's ports to its body."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if not isinstance(given, Mapping):
            raise ValueError(f"expected a list of objects with the keys {', '.join(keys)}")
        check_keys(given, keys, partial(InvalidParamsError, field="params"), where="a port's entry")
        for key, field in zip(keys, cls.model_fields.values(), strict=True):
            if field.is_required() and key not in given:
                raise ValueError(f"expected {key!r} in each entry")
        return given


class InputPort(_Entry):
    """Feeds one of the layer's inputs `to` an input of the body: whole, or a part per iteration along `axis`."""

    input: Size
    to: str
    axis: Int | None = None
    start: Int = 0
    end: Int = -1
    stride: Int = 1
    part_size: Count = 1


class OutputPort(_Entry):
    """One of the layer's outputs: a tensor of the body, from the last iteration, or from all joined along `axis`."""

    tensor: str = Field(alias="from")
    axis: Int | None = None


class BackEdge(_Entry):
    """A tensor of the body that replaces one of its inputs in the next iteration."""

    tensor: str = Field(alias="from")
    to: str


class IteratorParams(Params):
    """`body` is a Graph with the outputs that the entries name, or a JSON graph whose inputs are a list of names."""

    input_map: tuple[InputPort, ...]
    output_map: tuple[OutputPort, ...]
    back_edges: tuple[BackEdge, ...] = ()
    # It comes last, since its outputs are the tensors that the entries above name.
    body: Body

    slips = {"port_map": "input_map"}

    @field_validator("body", mode="before")
    @classmethod
    def _read_body(cls, body: Any, info: ValidationInfo) -> Graph:
        outputs = [entry.tensor for name in ("output_map", "back_edges") for entry in info.data.get(name, ())]
        return body_parameter(body, info, outputs)

    @model_validator(mode="after")
    def _check_ports(self) -> IteratorParams:
        names = dict.fromkeys(self.body.input_names)
        for label, entries in (("input_map", self.input_map), ("back_edges", self.back_edges)):
            seen = set()
            for entry in entries:
                if entry.to not in names:
                    raise ValueError(f"{label}: the body has no input {quote(entry.to)}{suggestion(entry.to, names)}")
                if entry.to in seen:
                    raise ValueError(f"{label}: the body's input {quote(entry.to)} is fed twice")
                seen.add(entry.to)
        fed = {port.to for port in self.input_map}
        if unfed := [name for name in names if name not in fed]:
            raise ValueError(f"input_map: nothing feeds the body's input {quote(unfed[0])}")
        return self

    def feed(
        self, ctx: Context, inputs: Sequence[Tensor | None], *, inclusive: bool = False, shortest: bool = False
    ) -> tuple[dict[str, Tensor], Dim | None]:
        """The body's inputs in the first iteration, by name, and the number of parts that the inputs are cut into.

        That number is None where no input is cut. Those that are must agree on it, unless the `shortest` decides.
        For `inclusive`, see `ops.slice_port`.
        """
        fed: dict[str, Tensor] = {}
        parts: Dim | None = None
        for port in self.input_map:
            x = inputs[port.input] if port.input < len(inputs) else None
            if x is None:
                message = f"input {port.input} feeds the body's {quote(port.to)}, but it isn't given"
                raise InvalidInputsError(message, field="inputs")
            if port.axis is None:
                fed[port.to] = x
                continue
            fed[port.to], count = slice_port(
                ctx,
                x,
                port.axis,
                start=port.start,
                end=port.end,
                stride=port.stride,
                part_size=port.part_size,
                inclusive=inclusive,
            )
            if parts is None:
                parts = count
            elif shortest:
                parts = ctx.minimum(parts, count)
            else:
                parts = ctx.merge(parts, count, "the iterated inputs must give the same number of iterations")
        return fed, parts
