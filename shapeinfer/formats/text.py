"""Text files as editors and shells save them: with a byte-order mark, in UTF-16, or in a declared encoding."""

from __future__ import annotations

import codecs
import re
from typing import NamedTuple

from shapeinfer.errors import UnreadableModelError, quote

_MARKS = (  # UTF-32's mark begins like UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Without a mark, the zero bytes around a first ASCII character tell.
_ZEROS: dict[tuple[bool, ...], str] = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
}
_DECLARED = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([A-Za-z][\w.:-]{0,40})["']""")
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined")


class Encoding(NamedTuple):
    name: str
    mark: bytes = b""

    def decode(self, data: bytes) -> str:
        try:
            if codecs.lookup(self.name).name in _NOT_FOR_FILES:
                raise LookupError
            return data[len(self.mark) :].decode(self.name)
        except LookupError:
            raise UnreadableModelError(f"the file declares an unknown encoding, {quote(self.name)}") from None
        except UnicodeDecodeError as error:
            message = f"the file is no valid {self.name} text: {error.reason} at byte {error.start + len(self.mark)}"
            raise UnreadableModelError(message, expected=self.name) from None

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.name, "xmlcharrefreplace")


def encoding_of(data: bytes) -> Encoding:
    """The encoding that a file is really in. An editor that converts a file leaves its XML declaration alone."""
    unicode = _unicode_form(data)
    declared = None if unicode.mark or unicode.name != "utf-8" else _DECLARED.match(data[:400])
    name = declared[1].decode() if declared else "utf"
    return unicode if name.lower().startswith(("utf", "ucs", "unicode")) else Encoding(name)


def glimpse(data: bytes) -> str:
    """The start of a file as text, good enough to tell its format."""
    name, mark = _unicode_form(data)
    return data[len(mark) :].decode(name, "replace")


def _unicode_form(data: bytes) -> Encoding:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return Encoding(name, mark)
    return Encoding(_ZEROS.get(tuple(byte == 0 for byte in data[:4]), "utf-8"))
