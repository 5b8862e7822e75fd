"""Finding a model's JSON. The members of a .keras file that hold weights and assets are never opened."""

from __future__ import annotations

import json
import re
from typing import Any

from shapeinfer import UnreadableModelError
from shapeinfer.formats import read_zip_member, zip_members
from shapeinfer.graph import Source

_HEAD = 4096
# The members lie in one folder where someone has unpacked a model, and zipped it again.
_CONFIG = re.compile(r"(?:[^/]+/)?config\.json")
_OTHER_MEMBER = re.compile(r"(?:[^/]+/)?(?:metadata\.json|model\.weights\.(?:h5|npz))")
_VERSION = re.compile(rb'"keras_version":\s*"([\w.+-]{1,50})"')


def is_keras(source: Source) -> bool:
    if members := zip_members(source.data):
        return any(map(_CONFIG.fullmatch, members)) and any(map(_OTHER_MEMBER.fullmatch, members))
    head = source.data.read(0, _HEAD)
    text = head.decode(json.detect_encoding(head), "replace")
    # With a comment before it, the reader says what is wrong.
    return text.lstrip().startswith(("{", "/")) and '"class_name"' in text and '"config"' in text


def model_config(source: Source) -> Any:
    configs = [name for name in zip_members(source.data) if _CONFIG.fullmatch(name)]
    if len(configs) > 1:
        raise UnreadableModelError(f"the archive holds {len(configs)} models: give one of them", found=len(configs))
    data = read_zip_member(source.data, configs[0]) if configs else source.data.read()
    try:
        # Keras writes with Python's json, which has NaN and Infinity. Some versions wrap each tuple.
        return json.loads(data, object_hook=_without_tuples if b"__tuple__" in data else None)
    except RecursionError:
        raise UnreadableModelError("the model's JSON is nested too deeply") from None
    except ValueError as error:
        raise UnreadableModelError(f"the model's config is no valid JSON: {error}") from None


def metadata_of(source: Source) -> dict[str, str]:
    """The version of Keras, which a .keras file has in a member of its own."""
    members = [name for name in zip_members(source.data) if name.rpartition("/")[2] == "metadata.json"]
    version = _VERSION.search(read_zip_member(source.data, members[0]) if members else source.data.read())
    return {"producer": f"Keras {version[1].decode()}"} if version else {}


def _without_tuples(members: dict[str, Any]) -> Any:
    return members.get("config") if members.get("class_name") == "__tuple__" else members
