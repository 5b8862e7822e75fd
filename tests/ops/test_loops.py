from shapeinfer import Context, Tensor, ops
from shapeinfer.dims import holds, symbol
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
