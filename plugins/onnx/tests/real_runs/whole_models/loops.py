"""Recipes with a Loop or a sequence: chunks of an axis, and bodies that run only at some sizes."""

from onnx import helper

from .branches import demanding_number
from .sketch import BOOL, FAR, FLOAT, INT64, filled, length, scalar, size_of, table, use_number

_TURN = helper.make_tensor_type_proto(INT64, [])
_GOING = helper.make_tensor_type_proto(BOOL, [])
_NUMBER = helper.make_tensor_type_proto(INT64, [1])
_TENSOR = helper.make_tensor_type_proto(FLOAT, None)
_SEQUENCE = helper.make_sequence_type_proto(_TENSOR)


def _loop(g, trips, first, type, step):
    """Carry one value through `step(turn, value)`, with the trips given as a count or as a condition."""
    trips = scalar(g, trips)
    if g.chance(0.8):
        body = g.body(lambda turn, going, value: [going, step(turn, value)], _TURN, _GOING, type)
        return g.op("Loop", trips, g.const(True, BOOL), first, body=body)

    def while_body(turn, _going, value):
        return [g.op("Less", g.op("Add", turn, 1), trips), step(turn, value)]

    return g.op("Loop", "", g.op("Less", 0, trips), first, body=g.body(while_body, _TURN, _GOING, type))


def _collect(g, trips, piece, empty, axis):
    """Join `piece(turn)` of every turn, in a sequence or in a tensor that grows."""
    if g.opset < 16 or g.chance(0.4):
        return _loop(g, trips, empty(), _TENSOR, lambda turn, whole: g.op("Concat", whole, piece(turn), axis=axis))
    first = g.op("SequenceEmpty", dtype=FLOAT)
    parts = _loop(g, trips, first, _SEQUENCE, lambda turn, parts: g.op("SequenceInsert", parts, piece(turn)))
    return g.op("ConcatFromSequence", parts, axis=axis)


def _use(g, x, axis):
    g.show(x)
    if g.chance():
        use_number(g, size_of(g, x, axis))


def chunks(g):
    x, axis = g.one_of(("x", 1), ("y", 0))
    hop = g.one_of(32, 50, 256)
    width = g.one_of(hop, hop, hop, hop + 8, hop - 1, 1)
    trips = g.op("Div", g.op("Add", size_of(g, x, axis), [g.one_of(hop - 1, hop - 1, 0, hop)]), [hop])

    def piece(turn):
        start = g.op("Mul", turn, [hop])
        chunk = g.op("Slice", x, start, g.op("Add", start, [width]), [axis])
        return g.one_of(
            *[lambda: chunk] * 3,
            lambda: g.op("Concat", chunk, chunk, axis=axis),
            lambda: g.op("Slice", chunk, [0], [FAR], [axis], [2]),
            lambda: g.op("Add", chunk, filled(g, [width])),
            lambda: g.op("Gather", chunk, [g.one_of(0, 3, -1)], axis=axis),
        )()

    _use(g, _collect(g, trips, piece, lambda: g.op("Slice", x, [0], [0], [axis]), axis), axis)


def _few_trips(g):
    """A count that is 0 or less at some sizes."""
    return g.one_of(
        lambda: g.op("Sub", size_of(g, "x", 0), [g.one_of(0, 1, 2)]),
        lambda: g.op("Div", length(g), [g.one_of(100, 300)]),
        lambda: g.op("Min", g.op("Sub", length(g), [g.one_of(0, 1, 5)]), [g.one_of(1, 3, 12)]),
    )()


def body_that_may_not_run(g):
    trips = _few_trips(g)

    def piece(turn):
        return g.one_of(
            *[lambda: filled(g, demanding_number(g))] * 2,
            lambda: filled(g, g.op("Div", length(g), g.op("Max", trips, [1]))),
            lambda: filled(g, g.op("Add", turn, [g.one_of(0, 1, -1)])),
            lambda: g.op("Gather", table(g), g.op("Mul", turn, [g.one_of(1, 2, -1, 100)])),
        )()

    _use(g, _collect(g, trips, piece, lambda: filled(g, [g.one_of(0, 1)]), 0), 0)


def carried_number(g):
    def step(turn, number):
        other = turn if g.chance(0.2) else demanding_number(g)
        return g.op(g.one_of("Add", "Add", "Max", "Min", "Sub"), number, other)

    use_number(g, _loop(g, _few_trips(g), length(g), _NUMBER, step))


def carried_tensor(g):
    def step(_turn, carried):
        return g.one_of(
            lambda: g.op("Slice", carried, [g.one_of(1, 3)], [FAR]),
            lambda: g.op("Slice", carried, [0], [FAR], [0], [2]),
            lambda: g.op("Pad", carried, [0, g.one_of(2, -1)]),
            lambda: g.op("Add", carried, table(g)),
            lambda: filled(g, demanding_number(g)),
        )()

    _use(g, _loop(g, _few_trips(g), "y", _TENSOR, step), 0)


def stacked(g):
    def body(turn, going):
        row = g.op("Gather", "x", turn, axis=g.one_of(0, 1)) if g.chance() else filled(g, demanding_number(g))
        return [going, row]

    _use(g, g.op("Loop", scalar(g, _few_trips(g)), g.const(True, BOOL), body=g.body(body, _TURN, _GOING)), 0)


def split_to_sequence(g):
    parts = g.op("SplitToSequence", "x", g.one_of(16, 50, 256), axis=1)
    count = g.op("Unsqueeze", g.op("SequenceLength", parts), [0])
    if g.chance(0.3):
        parts = g.op("SequenceErase", parts, g.one_of(0, -1, 2))

    def nothing():
        return g.op("Slice", "x", [0], [0], [1])

    made = g.one_of(
        lambda: g.op("SequenceAt", parts, g.one_of(0, 1, -1, -2)),
        lambda: g.op("ConcatFromSequence", parts, axis=g.one_of(0, 1), new_axis=g.one_of(0, 1)),
        lambda: _collect(g, count, lambda turn: g.op("SequenceAt", parts, turn), nothing, 1),
    )()
    _use(g, made, 1)


RECIPES = [*[chunks, body_that_may_not_run] * 3, *[split_to_sequence] * 2, carried_number, carried_tensor, stacked]
