"""Inputs, constants, variables, and operations that pass a tensor on.

A variable's handle, or a reference to it, has the variable's own shape and dtype.
"""

from __future__ import annotations

from shapeinfer import Context, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.params import Dtype, Flag
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, PartialShape, of_partial_shape
from shapeinfer_tensorflow.tensorflow.rules.reshaping import shape_of


class DeclaredParams(Attributes):
    dtype: Dtype | None = None
    shape: PartialShape = None


@tensorflow.rule("VariableV2", kind="state", example=example(dtype="float32", shape=[3, 4]))
def variable(ctx: Context, params: DeclaredParams) -> Tensor:
    """A tensor of the stated shape, in which -1 is any size."""
    return of_partial_shape(ctx, params.shape, params.dtype)


tensorflow.variant(variable, "VarHandleOp")
tensorflow.variant(variable, "Placeholder", kind="input")


@tensorflow.rule("Variable", kind="state", example=example(dtype="float32", shape=[3, 4]))
def legacy_variable(ctx: Context, params: DeclaredParams) -> Tensor:
    """The first form of a variable, for which an empty shape is an unknown one."""
    return of_partial_shape(ctx, params.shape or None, params.dtype)


@tensorflow.rule("Identity", kind="identity", example=example([2, 3]))
def identity(ctx: Context, params: Attributes, x: Tensor) -> Tensor:
    """The input as it is."""
    return x


for _name in ("RefIdentity", "DeepCopy", "GuaranteeConst", "PreventGradient", "Snapshot", "StopGradient"):
    tensorflow.variant(identity, _name)
tensorflow.variant(identity, "CheckNumerics", example=example([2, 3], message="not finite"))
tensorflow.variant(identity, "CheckNumericsV2", example=example([2, 3], message="not finite"))
tensorflow.variant(identity, "PlaceholderWithDefault", ignored=["dtype", "shape"], example=example([2], shape=[-1]))


@tensorflow.rule("IdentityN", kind="identity", example=example([2, 3], [4]))
def identity_n(ctx: Context, params: Attributes, *inputs: Tensor) -> tuple[Tensor, ...]:
    """The inputs as they are."""
    return inputs


@tensorflow.rule("Print", kind="identity", example=example([2, 3], [4]))
def print_(ctx: Context, params: Attributes, x: Tensor, *data: Tensor) -> Tensor:
    """The first input as it is. The others are printed."""
    return x


class ReadParams(Attributes):
    dtype: Dtype | None = None


@tensorflow.rule("ReadVariableOp", kind="identity", example=example([3, 4], dtype="float32"))
def read_variable(ctx: Context, params: ReadParams, resource: Tensor) -> Tensor:
    """A variable's value."""
    return resource.with_dtype(params.dtype or resource.dtype)


tensorflow.variant(shape_of, "VariableShape")


@tensorflow.rule("VarIsInitializedOp", kind="shape", example=example([3, 4]), ignored=["dtype"])
def is_initialized(ctx: Context, params: Attributes, variable: Tensor) -> Tensor:
    """Whether a variable has a value."""
    return Tensor((), "bool")


tensorflow.variant(is_initialized, "IsVariableInitialized")


class AssignParams(Attributes):
    validate_shape: Flag = True


@tensorflow.rule("Assign", kind="state", example=example([3, 4], [3, 4]))
def assign(ctx: Context, params: AssignParams, ref: Tensor, value: Tensor) -> Tensor:
    """Set or update a variable, and give it."""
    return value.with_shape(ops.same_shape(ctx, ref, value) if params.validate_shape else value.shape)


tensorflow.variant(assign, "AssignAdd")
tensorflow.variant(assign, "AssignSub")


@tensorflow.rule("AssignAddVariableOp", kind="state", outputs=0, example=example([3, 4], [3, 4]), ignored=["dtype"])
def update_variable(ctx: Context, params: Attributes, resource: Tensor, value: Tensor) -> list[Tensor]:
    """Update a variable by a value of its shape."""
    ops.same_shape(ctx, resource, value)
    return []


tensorflow.variant(update_variable, "AssignSubVariableOp")


class AssignVariableParams(ReadParams):
    validate_shape: Flag = False


@tensorflow.rule("AssignVariableOp", kind="state", outputs=0, example=example([3, 4], [3, 4]))
def assign_variable(ctx: Context, params: AssignVariableParams, resource: Tensor, value: Tensor) -> list[Tensor]:
    """Set a variable."""
    if params.validate_shape:
        ops.same_shape(ctx, resource, value)
    elif resource.shape != value.shape:
        ctx.incomplete()  # the next run may find another shape in it
    return []


@tensorflow.rule("NoOp", kind="output", outputs=0, example=example())
def no_op(ctx: Context, params: Attributes) -> list[Tensor]:
    """Nothing: it only orders other operations."""
    return []


tensorflow.variant(no_op, "ControlTrigger")


@tensorflow.rule("Assert", kind="output", outputs=0, example=example(typed("bool"), [2]))
def assert_(ctx: Context, params: Attributes, condition: Tensor, *data: Tensor) -> list[Tensor]:
    """Fail unless a condition holds. One that the sizes decide becomes a condition of the model."""
    holds = ops.truth_of(ctx, condition)
    if holds is not None:
        ctx.require(holds, "the graph's own assertion must hold")
    else:
        ops.require_between(ctx, condition, 1, 1, "the graph's own assertion must hold")
    return []
