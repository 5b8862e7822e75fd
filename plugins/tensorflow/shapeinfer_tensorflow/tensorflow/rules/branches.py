"""If and Case, whose branches are functions, and the Switch and Merge of TensorFlow 1."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Annotated

from pydantic import Field

from shapeinfer import Context, Tensor, as_dim, get_limits, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Truth, eq
from shapeinfer.formats import Body
from shapeinfer.graph import Graph
from shapeinfer.params import Count, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules import tensor_lists
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes, require_scalars

_IDENTITY = {"inputs": ["x"], "layers": [], "outputs": ["x"]}
_FLAG = typed("bool")


class FunctionParams(Attributes):
    ignored = ("Tout", "output_shapes")


def truth_of(ctx: Context, condition: Tensor) -> Truth | None:
    """A scalar is true where it isn't 0, and any other tensor where it isn't empty. None: data decides."""
    if condition.shape:
        return ctx.reduce(ctx.product(condition.shape) >= 1)
    if condition.shape is None:
        return None
    return ops.truth_of(ctx, condition)


def takes_side(ctx: Context, index: Tensor, side: int, count: int) -> Truth | None:
    """Whether an index chooses one of `count` sides. The last takes every index that is out of range."""
    number = as_dim(ops.first_element(index))
    if number is None:
        return None
    return ctx.reduce(eq(number, side) if side < count - 1 else (number < 0) | (number >= side))


def _require_equally_many(name: str, branches: Sequence[Graph]) -> None:
    counts = [len(branch.output_names) for branch in branches]
    if len(set(counts)) > 1:
        raise invalid_param(name, "equally many outputs of each branch", counts)


class IfParams(FunctionParams):
    then_branch: Body
    else_branch: Body


@tensorflow.rule(
    "If", kind="control", quick=False, example=example(_FLAG, [2, 3], then_branch=_IDENTITY, else_branch=_IDENTITY)
)
def if_(ctx: Context, params: IfParams, cond: Tensor, *inputs: Tensor) -> list[Tensor]:
    """Run one of two functions on the inputs."""
    _require_equally_many("else_branch", (params.then_branch, params.else_branch))
    return ops.branch(
        ctx,
        truth_of(ctx, cond),
        lambda: params.then_branch.run(ctx, inputs),
        lambda: params.else_branch.run(ctx, inputs),
        join=tensor_lists.join,
    )


tensorflow.variant(if_, "StatelessIf")


class CaseParams(FunctionParams):
    branches: Annotated[tuple[Body, ...], Field(min_length=1)]


@tensorflow.rule("Case", kind="control", quick=False, example=example(typed("int32"), [2, 3], branches=[_IDENTITY] * 3))
def case(ctx: Context, params: CaseParams, branch_index: Tensor, *inputs: Tensor) -> list[Tensor]:
    """Run the function that an index chooses, or the last where it is out of range."""
    require_scalars(ctx, branch_index=branch_index)
    _require_equally_many("branches", params.branches)
    number = as_dim(ops.first_element(branch_index))

    def among(first: int, last: int) -> list[Tensor]:
        """Halving keeps the nesting shallow, however many branches there are."""
        if first == last:
            return params.branches[first].run(ctx, inputs)
        middle = (first + last) // 2
        test = None if number is None else ctx.reduce((number >= 0) & (number <= middle))
        return ops.branch(
            ctx, test, lambda: among(first, middle), lambda: among(middle + 1, last), join=tensor_lists.join
        )

    return among(0, len(params.branches) - 1)


tensorflow.variant(case, "StatelessCase")


@tensorflow.rule("Switch", kind="control", outputs=2, example=example([2, 3], _FLAG))
def switch(ctx: Context, params: Attributes, data: Tensor, pred: Tensor) -> list[Tensor]:
    """The data, for where the predicate is false and for where it is true."""
    require_scalars(ctx, pred=pred)
    return [data, data]


tensorflow.variant(switch, "RefSwitch")


class SwitchNParams(Attributes):
    num_outs: Count


@tensorflow.rule("_SwitchN", kind="control", example=example([2, 3], typed("int32"), num_outs=3))
def switch_n(ctx: Context, params: SwitchNParams, data: Tensor, output_index: Tensor) -> list[Tensor]:
    """The data, for each value of an index."""
    require_scalars(ctx, output_index=output_index)
    get_limits().check("max_tensors_per_layer", params.num_outs, "the number of a layer's outputs")
    return [data] * params.num_outs


tensorflow.variant(switch_n, "_RefSwitchN")


@tensorflow.rule("Merge", kind="control", outputs=2, quick=False, example=example([2, 3], [2, 3]))
def merge(ctx: Context, params: Attributes, first: Tensor, *others: Tensor) -> list[Tensor]:
    """Whichever input is live, and its number."""
    either = reduce(lambda a, b: tensor_lists.join(ctx, a, b, None), filter(None, others), first)
    return [either, Tensor((), "int32")]


tensorflow.variant(merge, "RefMerge")


@tensorflow.rule("_XlaMerge", kind="control", quick=False, example=example([2, 3], [2, 3]))
def xla_merge(ctx: Context, params: Attributes, first: Tensor, second: Tensor) -> Tensor:
    """Whichever input is live."""
    return merge(ctx, params, first, second)[0]
