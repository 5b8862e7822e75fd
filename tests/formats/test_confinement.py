import os

import pytest

from shapeinfer.formats import confined_file, is_confined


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
