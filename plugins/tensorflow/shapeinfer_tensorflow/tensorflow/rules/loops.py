"""While, and the nodes that a loop of TensorFlow 1 is made of. The reader turns such a loop into a While."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapeinfer import Context, InvalidInputsError, Tensor, ops
from shapeinfer.dialect import example, typed
from shapeinfer.dims import Dim, Truth
from shapeinfer.formats import Body
from shapeinfer.params import Flag, Sizes, invalid_param
from shapeinfer_tensorflow.dialects import tensorflow
from shapeinfer_tensorflow.tensorflow.rules.attributes import Attributes
from shapeinfer_tensorflow.tensorflow.rules.boundary import identity
from shapeinfer_tensorflow.tensorflow.rules.branches import FunctionParams, truth_of
from shapeinfer_tensorflow.tensorflow.rules.tensor_lists import TensorList, put_together, taken_apart

_TEST = {"inputs": ["go", "x"], "layers": [], "outputs": ["go"]}
_STEP = {"inputs": ["go", "x"], "layers": [], "outputs": ["go", "x"]}


class WhileParams(FunctionParams):
    cond: Body
    body: Body
    # No attribute of TensorFlow's: the positions of the inputs that the body passes on unchanged.
    invariant: Sizes = ()


class _State:
    """A loop's variables, as the tensors that `ops.iterate` carries: none for an invariant, and two for a list."""

    def __init__(self, ctx: Context, initial: Sequence[Tensor], invariant: Sequence[int]) -> None:
        self._ctx = ctx
        self._initial = initial
        self._changing = sorted(set(range(len(initial))) - set(invariant))
        self._lists = {place for place in self._changing if isinstance(initial[place].detail, TensorList)}

    def carried(self, variables: Sequence[Tensor]) -> list[Tensor]:
        tensors = []
        for place in self._changing:
            tensors += taken_apart(self._ctx, variables[place]) if place in self._lists else [variables[place]]
        return tensors

    def variables(self, carried: Sequence[Tensor]) -> list[Tensor]:
        variables, tensors = list(self._initial), iter(carried)
        for place in self._changing:
            variables[place] = put_together(next(tensors), next(tensors)) if place in self._lists else next(tensors)
        return variables


@tensorflow.rule("While", kind="control", quick=False, example=example(typed("bool"), [2, 3], cond=_TEST, body=_STEP))
def while_(ctx: Context, params: WhileParams, *inputs: Tensor) -> list[Tensor]:
    """Run a function on its own outputs while another gives true."""
    return run_while(ctx, params, inputs, truth_of)


def run_while(
    ctx: Context, params: WhileParams, inputs: Sequence[Tensor], truth: Callable[[Context, Tensor], Truth | None]
) -> list[Tensor]:
    """A loop's last variables. `truth` reads what its condition gives, which TensorFlow Lite does in another way."""
    if None in inputs:
        raise InvalidInputsError("each of a loop's variables needs a first value: found null")
    if len(params.cond.output_names) != 1:
        raise invalid_param("cond", "a function with one output", len(params.cond.output_names))
    if len(params.body.output_names) != len(inputs):
        raise invalid_param("body", f"a function with {len(inputs)} outputs", len(params.body.output_names))
    state = _State(ctx, inputs, params.invariant)

    def goes_on(variables: Sequence[Tensor]) -> Truth | None:
        (flag,) = params.cond.run(ctx, variables)
        return truth(ctx, flag)

    def turn(number: Dim, carried: Sequence[Tensor]) -> ops.Turn:
        following = params.body.run(ctx, state.variables(carried))
        return ops.Turn(state.carried(following), proceed=goes_on(following))

    return state.variables(ops.iterate(ctx, turn, state.carried(inputs), None, goes_on(inputs)).carried)


tensorflow.variant(while_, "StatelessWhile")


class EnterParams(Attributes):
    is_constant: Flag = False


@tensorflow.rule("Enter", kind="control", example=example([2, 3], frame_name="loop", is_constant=True))
def enter(ctx: Context, params: EnterParams, data: Tensor) -> Tensor:
    """A tensor inside a loop. By itself, only a constant one has a known shape there."""
    return data if params.is_constant else data.with_shape(None)


tensorflow.variant(identity, "RefEnter", ignored=["is_constant"], example=example([2, 3], frame_name="loop"))
for _name in ("Exit", "RefExit", "NextIteration", "RefNextIteration"):
    tensorflow.variant(identity, _name)


@tensorflow.rule("LoopCond", kind="identity", example=example(typed("bool")))
def loop_cond(ctx: Context, params: Attributes, condition: Tensor) -> Tensor:
    """Whether a loop goes on."""
    ctx.require_rank(condition, 0)
    return Tensor((), "bool", condition.content)
