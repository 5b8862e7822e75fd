"""Variables, which keep their value from one run to the next."""

from __future__ import annotations

from shapeinfer import Context, Params, Tensor
from shapeinfer.dialect import example
from shapeinfer_tensorflow.dialects import tflite
from shapeinfer_tensorflow.tensorflow.rules.attributes import PartialShape, of_partial_shape
from shapeinfer_tensorflow.tflite.rules.options import TypedOptions


@tflite.rule("VAR_HANDLE", kind="state", example=example(), ignored=["container", "shared_name"])
def handle(ctx: Context, params: Params) -> Tensor:
    """The handle of a variable."""
    return Tensor(())


class ReadOptions(TypedOptions):
    output_shape: PartialShape = None


@tflite.rule("READ_VARIABLE", kind="state", example=example({"shape": []}, output_shape=[3, 4], output_type="float32"))
def read_variable(ctx: Context, params: ReadOptions, handle: Tensor, assigned: Tensor | None = None) -> Tensor:
    """A variable's value: what this run has `assigned` to it, or else a tensor of the shape that the file states."""
    if assigned is not None:
        return assigned.without_value()
    return of_partial_shape(ctx, params.output_shape, params.output_type)


@tflite.rule("ASSIGN_VARIABLE", kind="state", outputs=0, example=example({"shape": []}, [3, 4]))
def assign_variable(ctx: Context, params: Params, handle: Tensor, value: Tensor) -> list[Tensor]:
    """Set a variable."""
    return []


@tflite.rule("CALL_ONCE", kind="state", outputs=0, example=example(), ignored=["init_subgraph_index"])
def call_once(ctx: Context, params: Params) -> list[Tensor]:
    """Fill the variables and the tables, before the first run."""
    return []
