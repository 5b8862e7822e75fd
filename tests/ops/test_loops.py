from shapeinfer import Context, Tensor, ops
from shapeinfer.dims import evaluate, holds, symbol
from shapeinfer.engine.state import state_of


def test_conditions_survive_where_a_loop_cannot_be_unrolled():
    ctx, n = Context(), symbol("N")

    def body(number, carried):
        ctx.require(number <= 1, "there are two rows")
        return ops.Turn(carried, proceed=ctx.reduce(n >= 5))

    ops.iterate(ctx, body, [Tensor((n,))], 3)
    # From N = 5 on, a third iteration runs, and fails.
    valid = [size for size in range(1, 8) if all(holds(c.predicate, {"N": size}) for c in state_of(ctx).conditions)]
    assert valid == [1, 2, 3, 4]


def test_collected_outputs_keep_their_sizes_by_position():
    ctx, n = Context(), symbol("N")
    looped = ops.iterate(ctx, lambda number, carried: ops.Turn((), [Tensor((number + 1,))]), (), n, collect=True)
    (outputs,) = looped.outputs
    assert ops.sequence_at(ctx, outputs, Tensor((), "int64", (-1,))).shape == (n,)
    (size,) = ops.concat_sequence(ctx, outputs, 0).shape
    assert evaluate(size, {"N": 100}) == 5050
