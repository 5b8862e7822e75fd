import os

import pytest

from shapeinfer.formats import confined_file, is_confined
from shapeinfer.graph import Blob, Source


@pytest.fixture
def folder(tmp_path):
    """A model's folder, with a file inside and one outside."""
    folder = tmp_path.resolve() / "model"
    (folder / "sub").mkdir(parents=True)
    (folder / "sub/inside").touch()
    (tmp_path / "outside").touch()
    (folder / "link-in").symlink_to(folder / "sub/inside")
    (folder / "link-out").symlink_to(tmp_path / "outside")
    (folder / "up").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe")
    return folder


@pytest.mark.parametrize("location", ["a", "./a", "sub/a", "sub\\a", "a..b"])
def test_a_relative_path_is_confined(location):
    assert is_confined(location)


@pytest.mark.parametrize("location", ["../a", "sub/../a", "..\\a", "/a", "\\a", "C:a", "C:\\a", "", "a\0", b"a", None])
def test_any_other_path_is_not(location):
    assert not is_confined(location)


@pytest.mark.parametrize("location", ["sub/inside", "./sub/inside", "link-in"])
def test_a_file_inside_the_folder_is_found(folder, location):
    assert confined_file(folder, location) == folder / "sub/inside"


def test_the_folder_itself_may_be_reached_by_a_link(folder):
    assert confined_file(folder / "up/model", "sub/inside") == folder / "sub/inside"


@pytest.mark.parametrize("location", ["absent", "../outside", "link-out", "up/outside", "pipe", "sub", "a" * 300, None])
def test_nothing_else_is(folder, location):
    assert confined_file(folder, location) is None


@pytest.fixture
def snapshot(tmp_path):
    """A revision's folder in a hub cache, whose files are links."""
    snapshot = tmp_path / "own/snapshots/main"
    snapshot.mkdir(parents=True)
    targets = {"model": "own/blobs/a", "data": "own/blobs/b", "other": "other/blobs/c", "token": "own/token"}
    for name, target in targets.items():
        (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / target).write_text(name)
        (snapshot / name).symlink_to(tmp_path / target)
    (tmp_path / "own/blobs/out").symlink_to(tmp_path / "own/token")
    (snapshot / "twice").symlink_to(tmp_path / "own/blobs/out")
    return snapshot


def external_file(model, location):
    return Source(Blob(model), path=model).external_file(location)


def test_a_link_to_the_models_own_blobs_is_followed(snapshot):
    assert external_file(snapshot / "model", "data").read() == b"data"


@pytest.mark.parametrize("location", ["other", "token", "twice", "absent", "b", "../../blobs/b"])
def test_no_other_link_in_a_cache_is(snapshot, location):
    assert external_file(snapshot / "model", location) is None


def test_only_a_model_of_the_cache_reads_it(snapshot, tmp_path):
    (snapshot / "planted").write_text("model")
    assert external_file(snapshot / "planted", "data") is None
    (tmp_path / "elsewhere").mkdir()
    for name in ("model", "data"):
        (tmp_path / "elsewhere" / name).symlink_to(snapshot / name)
    assert external_file(tmp_path / "elsewhere/model", "data") is None


def test_an_upload_opens_no_file(snapshot):
    assert Source(Blob(snapshot / "model")).external_file("data") is None
