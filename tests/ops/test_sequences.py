"""Sequences, branches and scans, as a dialect other than ONNX would use them."""

import pytest

from shapeinfer import Context, InvalidInputsError, ShapeMismatchError, Tensor, ops
from shapeinfer.dims import evaluate, symbol
from shapeinfer.engine.state import state_of

N = symbol("N")


def position(index):
    return Tensor((), "int64", (index,))


def shapes_in(items):
    return [run.shape for run in ops.SequenceInfo.of(items).listed(100)]


@pytest.mark.parametrize("index", range(-3, 3))
def test_a_sequence_is_edited_like_a_list(index):
    ctx, shapes = Context(), [(1, 3), (2, 3), (2, 3)]
    items = ops.sequence(Tensor(shape) for shape in shapes)
    assert ops.sequence_at(ctx, items, position(index)).shape == shapes[index]
    longer, shorter = list(shapes), list(shapes)
    longer.insert(index, (9, 3))
    del shorter[index]
    assert shapes_in(ops.sequence_insert(ctx, items, Tensor((9, 3)), position(index))) == longer
    assert shapes_in(ops.sequence_erase(ctx, items, position(index))) == shorter


def test_a_sequence_holds_only_tensors():
    with pytest.raises(InvalidInputsError, match="expected a tensor"):
        ops.sequence([ops.sequence([])])


def test_chunks_join_to_the_whole_again():
    ctx = Context()
    chunks = ops.split_to_sequence(ctx, Tensor((2, N)), 1, position(4))
    length, joined = ops.SequenceInfo.of(chunks).length, ops.concat_sequence(ctx, chunks, 1)
    for size in range(1, 14):
        assert evaluate(length, {"N": size}) == len(range(0, size, 4))
        assert [evaluate(dim, {"N": size}) for dim in joined.shape] == [2, size]


def test_a_loop_follows_the_length_of_a_sequence():
    ctx = Context()

    def append(number, carried):
        return ops.Turn([ops.sequence_insert(ctx, carried[0], Tensor((2, 3), "float32"))])

    (items,) = ops.iterate(ctx, append, [ops.sequence([], "float32")], N).carried
    assert ops.concat_sequence(ctx, items, 0, new_axis=True) == Tensor((N, 2, 3), "float32")


def test_what_a_branch_needs_holds_only_where_it_runs():
    ctx = Context()
    (output,) = ops.branch(ctx, N > 10, lambda: [Tensor((ctx.exact_div(N, 4, "size"),))], lambda: [Tensor((N,))])
    (condition,) = state_of(ctx).conditions
    assert set(condition.expr.split(" or ")) == {"N <= 10", "N % 4 == 0"}
    assert [evaluate(output.shape[0], {"N": size}) for size in (7, 10, 12, 40)] == [7, 10, 3, 10]


def test_where_neither_branch_can_run_the_first_says_why():
    ctx = Context()
    with pytest.raises(ShapeMismatchError, match="first"):
        ops.branch(ctx, None, lambda: ctx.require(False, "first"), lambda: ctx.require(False, "second"))


def test_a_scan_stacks_along_its_output_axes():
    ctx = Context()
    outputs = ops.scan(ctx, lambda inputs: [*inputs, inputs[1]], [Tensor((5,))], [Tensor((2, N, 3))], [1], [0, -1])
    assert [output.shape for output in outputs] == [(5,), (N, 2, 3), (2, 3, N)]
    with pytest.raises(ShapeMismatchError, match="keep its shape"):
        ops.scan(ctx, lambda inputs: inputs[1:], [Tensor((5,))], [Tensor((4, 3))], [0], [])
