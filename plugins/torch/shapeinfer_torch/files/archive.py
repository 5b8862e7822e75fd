"""Finding the program's JSON in a .pt2. The other members hold weights and pickles, and are never opened."""

from __future__ import annotations

import io
import re
import zipfile

from shapeinfer import UnreadableModelError
from shapeinfer.formats import read_zip_member, zip_members
from shapeinfer.graph import Source

_MARKER = re.compile(r"(?:[^/]+/)?(?:archive_format|serialized_exported_program\.json)")
# The second name is that of PyTorch 2.7 and earlier.
_PROGRAM = re.compile(r"(?:[^/]+/)?(?:models/[^/]+|serialized_exported_program)\.json")
_SAVE = "save one program with torch.export.save"


def is_archive(source: Source) -> bool:
    return any(map(_MARKER.fullmatch, zip_members(source.data)))


def program_json(source: Source) -> bytes:
    members = zip_members(source.data)
    programs = [name for name in members if _PROGRAM.fullmatch(name)]
    if len(programs) > 1:
        raise UnreadableModelError(f"the archive holds {len(programs)} programs: {_SAVE}", found=len(programs))
    if programs:
        return read_zip_member(source.data, programs[0])
    if any("data/aotinductor/" in name for name in members):
        raise UnreadableModelError(f"the archive is an AOTInductor package, with compiled code and no graph: {_SAVE}")
    raise UnreadableModelError(f"the archive has no models/model.json: {_SAVE}")


def archive_of(program: bytes) -> bytes:
    """An archive that holds only this JSON."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/archive_format", "pt2")
        archive.writestr("archive/models/model.json", program)
    return buffer.getvalue()
