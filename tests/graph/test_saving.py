import errno
import os
import shutil
from pathlib import Path

import pytest

import shapeinfer
from shapeinfer import InvalidRequestError, ShapeInferError

TINY = Path(__file__).parents[2] / "examples/tiny-legacy.xml"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(TINY, tmp_path))


def load(path):
    return shapeinfer.load(path, registry=shapeinfer.builtin_registry())


def test_a_model_can_be_saved_over_its_own_file(path):
    model = load(path)
    model.save(path, model.infer((2, 3, 8, 8)))
    result = load(path).infer()
    assert (result["scores"].shape, result.problems) == ((2, 8, 2, 2), [])


def test_a_full_disk_leaves_the_old_file_whole(path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    model = load(path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InvalidRequestError, match="No space left"):
        model.save(path, model.infer((2, 3, 8, 8)))
    assert path.read_bytes() == TINY.read_bytes()
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("shape", [("N", 3, 8, 8), (1, 3, 1, 1)])
def test_a_refused_result_leaves_the_old_file_whole(path, shape):
    model = load(path)
    with pytest.raises(ShapeInferError):
        model.save(path, model.infer(shape))
    assert path.read_bytes() == TINY.read_bytes()


def test_another_model_s_result_is_refused(path):
    with pytest.raises(InvalidRequestError, match="another model's"):
        load(path).annotate(load(path).infer())
