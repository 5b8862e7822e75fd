"""Reading single members of a zip archive. Nothing is unpacked to disk, and the other members are not touched."""

from __future__ import annotations

import io
import zipfile
import zlib

from shapeinfer.errors import TooLargeError, UnreadableModelError, quote
from shapeinfer.formats.format import Blob
from shapeinfer.limits import get_limits

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)
# With the other methods, zipfile sets no bound on what one step unpacks.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def zip_members(data: Blob) -> list[str]:
    """The names in a zip archive. Any other file has none, and neither has an archive that is damaged."""
    if data.read(0, 4) != b"PK\x03\x04":
        return []
    try:
        with _opened(data) as archive:
            return archive.namelist()
    except _DAMAGED:
        return []


def read_zip_member(data: Blob, name: str) -> bytes:
    """One member's bytes. It is refused where it unpacks to more than the limit `max_member_bytes`."""
    try:
        with _opened(data) as archive:
            member = archive.getinfo(name)
            get_limits().check("max_member_bytes", member.file_size, f"the unpacked size of {quote(name)}")
            if member.compress_type not in _METHODS:
                raise UnreadableModelError(f"{quote(name)} is compressed by another method than deflate")
            with archive.open(member) as file:
                return file.read(member.file_size)
    except KeyError:
        raise UnreadableModelError(f"the archive has no {quote(name)}", expected=name) from None
    except (TooLargeError, UnreadableModelError):
        raise
    except _DAMAGED as error:
        raise UnreadableModelError(f"can't unpack {quote(name)}: {error}") from None


def _opened(data: Blob) -> zipfile.ZipFile:
    return zipfile.ZipFile(data.path or io.BytesIO(data.read()))
