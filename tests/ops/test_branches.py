import pytest

import shapeinfer
from shapeinfer import Context, Tensor, ops


@pytest.mark.parametrize("dtype", ["sequence", "optional"])
@pytest.mark.parametrize("shape", [None, (2, 3)])
@pytest.mark.parametrize("details", [("a", "b"), (("length", 1), ("length", 2)), (None, "b")])
def test_a_dialects_own_detail_is_dropped_unread(dtype, shape, details):
    first, second = (Tensor(shape, dtype, detail=detail) for detail in details)
    assert ops.join(Context(), first, second) == Tensor(shape, dtype)
    assert ops.join(Context(), second, second) == second


def test_a_loop_may_put_out_a_dialects_own_detail():
    def turn(number, carried):
        grown = Tensor(None, "sequence", detail=("length", number + 1))
        return ops.Turn([grown], [grown])

    looped = ops.iterate(Context(), turn, [Tensor(None, "sequence", detail=("length", 0))], 3)
    assert looped.carried == [Tensor(None, "sequence", detail=("length", 3))]
    assert looped.outputs == [Tensor(None, "sequence")]


class TestCases:
    """Layers after a Squeeze of `[N, 4]`, which gives `[4]` where N is 1."""

    @staticmethod
    def compiled(function):
        class Plugin:
            @shapeinfer.hookimpl
            def shapeinfer_rules(self):
                return [shapeinfer.rule("Next", domain="acme")(function)]

        layers = [
            {"name": "thin", "type": "Squeeze", "domain": "onnx", "inputs": ["x"]},
            {"name": "y", "type": "Next", "domain": "acme", "inputs": ["thin", "other"]},
        ]
        registry = shapeinfer.default_registry().with_plugins({"acme": Plugin()})
        return shapeinfer.load(
            {"inputs": {"x": ["N", 4], "other": ["M", 4]}, "layers": layers}, registry=registry
        ).compile()

    def test_a_plugins_rule_sees_one_case_at_a_time(self):
        sizes = self.compiled(lambda ctx, params, thin, x: thin.with_shape(ctx.dims(thin, 2))).sizes()
        assert (sizes.sizes["N"].min, sizes.complete) == (2, True)

    def test_a_rule_that_needs_numbers_rules_out_no_case(self):
        sizes = self.compiled(lambda ctx, params, thin, x: thin if thin.shape[0] > 2 else x).sizes()
        assert (sizes.sizes["N"].text, sizes.complete) == ("any size", False)

    def test_cases_that_a_rule_keeps_to_itself_are_not_checked(self):
        def rule(ctx, params, thin, x):
            ctx.require_rank(ops.squeeze(ctx, x, None), 2)
            return x

        assert not self.compiled(rule).sizes().complete
