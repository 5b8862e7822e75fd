"""A model never mixes what it read of a file with what the file holds later."""

import os
import struct

import pytest

from shapeinfer import UnreadableModelError


@pytest.fixture
def path(ir, tmp_path):
    """An IR that reshapes 12 elements to the target in its .bin, which is [3, 4]."""
    layers = [
        ir.layer(0, "x", "Input", outputs=[(12,)]),
        ir.const(1, "target", (2,), 0, 8),
        ir.layer(2, "y", "Reshape", [(), ()]),
    ]
    (tmp_path / "m.xml").write_bytes(ir.net(layers, [(0, 10, 2, 0), (1, 10, 2, 1)]))
    (tmp_path / "m.bin").write_bytes(struct.pack("<2i", 3, 4))
    return tmp_path / "m.xml"


@pytest.mark.parametrize("suffix", [".xml", ".bin"])
def test_old_shapes_are_not_written_after_a_change(load, path, suffix):
    model = load(path)
    result = model.infer()
    with path.with_suffix(suffix).open("ab") as file:
        file.write(b" ")
    with pytest.raises(UnreadableModelError, match="has changed since the model was loaded"):
        model.annotate(result)


@pytest.mark.parametrize("padding", [0, 1 << 20])
def test_weights_that_were_replaced_are_not_read(load, path, padding):
    weights, replacement = path.with_suffix(".bin"), path.with_suffix(".new")
    weights.write_bytes(struct.pack("<2i", 3, 4) + bytes(padding))
    model = load(path)
    replacement.write_bytes(struct.pack("<2i", 2, 6) + bytes(padding))
    os.utime(replacement, ns=(weights.stat().st_atime_ns, weights.stat().st_mtime_ns))
    replacement.replace(weights)
    assert [problem.code for problem in model.infer().problems if problem.severity == "error"] == ["unreadable_model"]
    assert load(path).infer()["y"].shape == (2, 6)


def test_a_model_can_be_saved_over_its_own_file_twice(load, path):
    model = load(path)
    model.save(path, model.infer((2, 6)))
    model.save(path, model.infer((6, 2)))
    assert load(path).infer()["x"].shape == (6, 2)
