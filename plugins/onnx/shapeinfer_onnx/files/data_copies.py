"""Keeping a model's external data with it when it is saved. No file that is there is ever replaced."""

from __future__ import annotations

import filecmp
import os
from collections import defaultdict
from itertools import chain, count
from pathlib import Path

import onnx

from shapeinfer import InvalidRequestError
from shapeinfer.formats import is_confined
from shapeinfer.graph import Source, write_whole
from shapeinfer_onnx.files.traversal import tensors_in


def bring_external_data(model: onnx.ModelProto, source: Source, destination: Path) -> None:
    """Copy the data files from the model's folder to beside `destination`, renaming those whose name is taken."""
    folder = source.path and (source.data.path or source.path.absolute()).parent
    entries = _location_entries(model)
    target = Path(os.path.realpath(destination.parent))
    for location in entries:
        if any(_is_same(home / location, destination) for home in (folder, target) if home):
            raise InvalidRequestError(f"can't write {destination}: the model keeps its external data there")
    if folder is None or _is_same(folder, target):
        return
    if not os.path.isdir(target) or os.path.isdir(destination):
        return  # writing the model is going to fail, so leave no copies behind
    originals = {location: source.external_file(location) for location in entries}
    for location, original in originals.items():
        if original is None and os.path.isfile(folder / location):
            message = f"the external data {location[:100]!r} links out of the model's folder, so it isn't copied"
            raise InvalidRequestError(f"{message}: save the model into its own folder")
    for location, original in originals.items():
        if original is not None and original.path is not None:
            name = _copy(original.path, target, location, destination)
            for entry in entries[location]:
                entry.value = name


def _location_entries(model: onnx.ModelProto) -> dict[str, list[onnx.StringStringEntryProto]]:
    """The entries that name each data file. A path that leaves the model's folder is left as it is."""
    entries = defaultdict(list)
    for tensor in tensors_in(model):
        if tensor.data_location != onnx.TensorProto.EXTERNAL:
            continue
        for entry in tensor.external_data:
            if entry.key == "location" and is_confined(entry.value):
                entries[entry.value].append(entry)
    return entries


def _is_same(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def _copy(original: Path, folder: Path, location: str, destination: Path) -> str:
    """The name in `folder` under which the file's bytes now are."""
    spare_names = (f"{destination.name}.{number}.data" for number in count(1))
    try:
        for name in chain([location], spare_names):
            path = folder / name
            if Path(os.path.realpath(path)) != path:  # onnx refuses links
                continue
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, original)
                break
            if path.is_file() and filecmp.cmp(original, path, shallow=False):
                break
    except OSError as error:
        raise InvalidRequestError(f"can't copy the external data to {folder}: {error.strerror}") from None
    return name
