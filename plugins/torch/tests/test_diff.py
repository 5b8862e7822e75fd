"""`diff` between programs, whose callers get the outputs as a tuple."""

import shapeinfer
from torch_programs import archive, node, program, stored


def test_the_name_of_an_output_breaks_nobody():
    old, new = (archive(program({"x": stored("s0", 4)}, node(f, f"{f}.default", self="x"))) for f in ("relu", "tanh"))
    answer = shapeinfer.diff(old, new)
    assert [(difference.kind, difference.breaks) for difference in answer.differences] == [("renamed", False)]
