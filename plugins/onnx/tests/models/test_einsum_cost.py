"""An Einsum that sums nothing is elementwise work, and leaves a cost complete."""

import pytest
from onnx import parser

import shapeinfer


@pytest.mark.parametrize(("equation", "reads"), [("i,j->ij", "x, x"), ("i,i->i", "x, x"), ("i->", "x")])
def test_an_einsum_without_products_to_sum(equation, reads):
    graph = f'g (float[N] x) => (y) {{ y = Einsum <equation = "{equation}"> ({reads}) }}'
    cost = shapeinfer.load(parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {graph}')).cost()
    assert (cost.macs, cost.complete) == (0, True)
