from functools import partial
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

import shapeinfer

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def load():
    return partial(shapeinfer.load, registry=shapeinfer.builtin_registry())


@pytest.fixture(scope="session")
def tiny():
    """The text of the example IR: image -> conv (stride 2) -> pool (stride 2) -> scores."""
    return (ROOT / "examples/tiny-legacy.xml").read_text()


class Ir:
    """Writes legacy IR. Input ports count from 0, and output ports from 10."""

    @staticmethod
    def layer(id, name, type, inputs=(), outputs=((),), inner="", precision="FP32", **data):
        def ports(tag, shapes, first):
            dims = ["".join(f"<dim>{size}</dim>" for size in shape) for shape in shapes]
            listed = "".join(f'<port id="{first + index}">{text}</port>' for index, text in enumerate(dims))
            return f"<{tag}>{listed}</{tag}>" if shapes else ""

        attributes = "".join(f" {key}={quoteattr(str(value))}" for key, value in data.items())
        head = f'<layer id="{id}" name={quoteattr(name)} type="{type}" precision="{precision}">'
        head += f"<data{attributes}/>" if data else ""
        return f"{head}{ports('input', inputs, 0)}{ports('output', outputs, 10)}{inner}</layer>"

    @classmethod
    def const(cls, id, name, shape, offset, size, precision="I32"):
        blob = f'<blobs><custom offset="{offset}" size="{size}"/></blobs>'
        return cls.layer(id, name, "Const", outputs=[shape], inner=blob, precision=precision)

    @staticmethod
    def edges(*edges):
        return "".join('<edge from-layer="{}" from-port="{}" to-layer="{}" to-port="{}"/>'.format(*e) for e in edges)

    @classmethod
    def sections(cls, layers, edges):
        return f"<layers>{''.join(layers)}</layers><edges>{cls.edges(*edges)}</edges>"

    @classmethod
    def net(cls, layers, edges=(), version=6):
        return f'<net name="n" version="{version}">{cls.sections(layers, edges)}</net>'.encode()

    @classmethod
    def one_layer(cls, shape, type, outputs=((),), inner="", **data):
        layers = [cls.layer(0, "x", "Input", outputs=[shape]), cls.layer(1, "y", type, [()], outputs, inner, **data)]
        return cls.net(layers, [(0, 10, 1, 0)])


@pytest.fixture(scope="session")
def ir():
    return Ir


@pytest.fixture
def limits():
    """Puts other limits in force for one test."""
    before = shapeinfer.get_limits()
    yield lambda **settings: shapeinfer.set_limits(shapeinfer.Limits(**settings))
    shapeinfer.set_limits(before)
