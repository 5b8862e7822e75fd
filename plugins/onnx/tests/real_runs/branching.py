"""Recipes with bodies: If on a size, and Loop and Scan whose trip counts are sizes."""

from onnx import helper, parser

from .arithmetic import any_size, computed, scalar

_CONSTANTS = "<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] last = {-1}, int64[1] far = {999}>"
# Each keeps the rank of `{x}`, which is at least 1.
_CHANGES = (
    "{y} = Relu({x})",
    "{y} = Concat<axis = 0>({x}, {x})",
    "{y} = Transpose({x})",
    "{y} = Slice({x}, zero, far, zero, two)",
    "{y} = Slice({x}, zero, two, zero)",
    "{y}_row = Slice({x}, zero, one, zero) {y} = Concat<axis = 0>({x}, {y}_row)",
    "{y}_row = ReduceL1<keepdims = 1>({x}) {y} = Add({x}, {y}_row)",
)
_SHRINKING = "{y} = Slice({x}, one, far, last)"


def _body(signature, *nodes):
    graph = parser.parse_graph(f"body {signature} {_CONSTANTS} {{ {' '.join(nodes)} }}")
    for value in (*graph.input, *graph.output):
        # The text has no way to leave a rank open.
        if value.type.tensor_type.elem_type == 1:
            value.type.tensor_type.ClearField("shape")
    return graph


def _change(g, x, y):
    return g.rng.choice([*_CHANGES, _SHRINKING]).format(x=x, y=y)


def branch(g):
    x, _ = g.pick(1, 4)
    if g.chance(0.2):
        test = g.op("Greater", g.op("ReduceL2", x, keepdims=0), 4.0)
    else:
        test = g.op(g.rng.choice(["Less", "Equal"]), computed(g), any_size(g) if g.chance() else g.rng.randint(1, 6))
    then, otherwise = (_body("() => (float y)", _change(g, x, "y")) for _ in range(2))
    return g.op("If", test, then_branch=then, else_branch=otherwise)


def loop(g):
    x, _ = g.pick(1, 3)
    trips = scalar(g, g.op("Min", computed(g), [6])) if g.chance(0.8) else g.rng.randint(0, 3)
    going = g.rng.choice(["more = Identity(going)"] * 3 + ["limit = Squeeze(two) more = Less(turn, limit)"])
    signature = "(int64 turn, bool going, float carried) => (bool more, float next)"
    body = _body(signature, going, _change(g, "carried", "next"))
    return g.op("Loop", trips, g.const(True, bool), x, body=body)


def scan(g):
    x, shape = g.pick(2, 4)
    # An empty output of the body would end the process.
    body = _body("(float row) => (float y)", g.rng.choice(_CHANGES).format(x="row", y="y"))
    # Scan must be told its output's rank.
    body.output[0].CopyFrom(helper.make_tensor_value_info("y", 1, [None] * (len(shape) - 1)))
    axes = {"scan_input_axes": g.maybe([g.axis(len(shape))]), "scan_output_axes": g.maybe([g.axis(len(shape))])}
    return g.op("Scan", x, body=body, num_scan_inputs=1, **axes)


RECIPES = [branch, branch, loop, loop, scan]
