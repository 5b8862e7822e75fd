"""Models from text, and what onnxruntime makes of them."""

import numpy as np
import onnx
import pytest

import shapeinfer
from harness import HAS_ONNXRUNTIME
from shapeinfer.dims import evaluate, holds, names_in

if HAS_ONNXRUNTIME:
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)


def proto(text, opset=18, ir=10):
    """A model of onnx's text syntax, without its header. It may call functions of the domain `local`."""
    return onnx.parser.parse_model(f'<ir_version: {ir}, opset_import: ["" : {opset}, "local" : 1]>\n{text}')


def load(model, **options):
    return shapeinfer.load((proto(model, **options) if isinstance(model, str) else model).SerializeToString())


def run(model, feeds):
    """The outputs by name. A tuple in `feeds` stands for floats of that shape."""
    if not HAS_ONNXRUNTIME:
        pytest.skip("onnxruntime has no build for this Python")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options)
    arrays = {name: floats(*given) if isinstance(given, tuple) else given for name, given in feeds.items()}
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, arrays), strict=True))


def floats(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype("float32")


def assert_close(found, expected, **tolerances):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, **tolerances)


def written(tensor):
    return tensor.to_json()["shape"]


def sizes_at(result, shapes):
    """What the inputs' names stand for at these shapes."""
    pairs = [pair for name, shape in shapes.items() for pair in zip(result.inputs[name].shape, shape, strict=True)]
    return {str(dim): size for dim, size in pairs if not isinstance(dim, int)}


def admits(result, sizes):
    return all(holds(c.predicate, sizes) for c in result.conditions if names_in(c.predicate) <= sizes.keys())


def assert_fits(result, name, truth, sizes, *, exact):
    shape = result[name].shape
    if shape is None:
        assert not exact, name
        return
    assert len(shape) == len(truth), name
    for dim, size in zip(shape, truth, strict=True):
        if names_in(dim) <= sizes.keys():
            assert evaluate(dim, sizes) == size, (name, shape, sizes)
        else:
            assert not exact, (name, shape)
            if bounds := result.symbols.get(str(dim)):
                assert bounds.min <= size <= (size if bounds.max is None else bounds.max), (name, bounds)


def assert_agrees(text, *runs, vague=(), **options):
    """Numbers and formulas are what onnxruntime gives, and errors and conditions are where it fails."""
    source = proto(text, **options)
    model = load(source)
    symbolic = model.infer()
    assert symbolic.problems == []
    ran = 0
    for shapes in runs:
        shapes = shapes if isinstance(shapes, dict) else {"x": shapes}
        concrete, sizes = model.infer(shapes), sizes_at(symbolic, shapes)
        try:
            outputs = run(source, shapes)
        except Exception:
            assert not concrete.ok, shapes
            assert not admits(symbolic, sizes), shapes
            continue
        ran += 1
        assert concrete.ok, concrete.problems
        assert admits(symbolic, sizes), symbolic.conditions
        for name, array in outputs.items():
            assert symbolic[name].dtype == concrete[name].dtype == array.dtype.name
            assert_fits(concrete, name, array.shape, {}, exact=name not in vague)
            assert_fits(symbolic, name, array.shape, sizes, exact=name not in vague)
    assert ran, "onnxruntime ran none of the sizes"
    return symbolic
