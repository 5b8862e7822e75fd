"""An IR's XML as text: its encoding, its root element, and the refusal of a DTD.

Expat reads neither UTF-32 nor encodings such as GB2312, and the rewriter needs offsets into the text that it parses.
So every file is turned into UTF-8 here.

The XML parsers are imported where they are used, which keeps them out of every command's start-up.
"""

from __future__ import annotations

import codecs
import json
import re
from contextlib import suppress
from typing import NamedTuple

from shapeinfer.errors import UnreadableModelError, quote
from shapeinfer.formats.format import Source
from shapeinfer.formats.text import decode, preview

_HEAD = 1 << 16
_LONGEST_DECLARATION = 400
_UNICODE_NAMES = ("utf", "ucs", "unicode")
# Python has codecs of these names, but they encode no files, and some take quadratic time.
_NOT_FOR_FILES = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined", "utf-7")
_MENTIONS_NET = re.compile(r"<[nN]et(\s+\w|>)|<!DOCTYPE\s+net\b")


class _Root(NamedTuple):
    tag: str
    attributes: dict[str, str]


def version_of(source: Source) -> int | None:
    """The version of an IR, from the start of the file. 0 for a `<net>` that has none; None for any other file.

    An IR whose `<net>` can't be reached, because of a DTD or malformed XML, is refused here with the reason.
    """
    head = source.data.read(0, _HEAD)
    opening = preview(head).lstrip()
    if opening and not opening.startswith("<"):
        return None
    try:
        root = _root_of_file(head, is_whole=False) or _root_of_file(source.data.read(), is_whole=True)
    except UnreadableModelError:
        if _MENTIONS_NET.search(opening):
            raise
        return None
    if root is None or root.tag not in ("net", "Net"):
        return None
    version = root.attributes.get("version", "").strip()
    return int(version) if re.fullmatch("[0-9]{1,9}", version) else 0


def _root_of_file(data: bytes, *, is_whole: bool) -> _Root | None:
    """Bytes that can't be decoded are let through: the file's head may end inside a character."""
    text = data.decode(_encoding_of(data), "replace").encode()
    return _root(_without_declaration(text), is_whole=is_whole)


def as_utf8(data: bytes) -> bytes:
    """The file in UTF-8, without a byte-order mark."""
    encoding = _encoding_of(data)
    if encoding == "utf-8" and data.isascii():
        return data  # saves two copies of a large file
    return decode(data, encoding).encode()


def encoded_like(original: bytes, text: str) -> bytes:
    """The text in the encoding of the `original` file, with the same byte order and the same mark."""
    encoding = _encoding_of(original)
    mark = original[: len("".encode(encoding))]
    if mark:
        # Python would write its own byte order. The bytes after the mark name the file's.
        encoding = json.detect_encoding(original[len(mark) : len(mark) + 4])
    return mark + text.encode(encoding, "xmlcharrefreplace")


def _encoding_of(data: bytes) -> str:
    """The bytes decide among Unicode's forms, since an editor that converts a file leaves its declaration alone."""
    declared = _declared_encoding(data)
    if declared is None or declared.lower().startswith(_UNICODE_NAMES):
        return json.detect_encoding(data)
    with suppress(LookupError):
        if codecs.lookup(declared).name not in _NOT_FOR_FILES:
            "".encode(declared)  # raises for a codec that is not for text, such as rot13
            return declared
    raise UnreadableModelError(f"the file declares an unknown encoding, {quote(declared)}")


def _declared_encoding(data: bytes) -> str | None:
    """What the XML declaration names, in a file that begins with one in ASCII."""
    from xml.parsers.expat import ExpatError, ParserCreate

    start = data[:_LONGEST_DECLARATION].lstrip()
    if not start.startswith(b"<?xml"):
        return None
    declared: list[str | None] = []
    parser = ParserCreate("ISO-8859-1")
    parser.XmlDeclHandler = lambda version, encoding, standalone: declared.append(encoding)
    with suppress(ExpatError):
        parser.Parse(start[: start.find(b">") + 1])
    return declared[0] if declared else None


def parsable(text: bytes) -> bytes:
    """UTF-8 text that a plain, fast parser may be given, with every byte where it was. A DTD is refused."""
    text = _without_declaration(text)
    _root(text, is_whole=True)
    return text


def _without_declaration(text: bytes) -> bytes:
    """Turn the XML declaration into an instruction of the same length, which parsers skip wherever it is.

    Its encoding no longer holds. And OpenVINO reads files that have a comment above it, though XML forbids that.
    """
    return text.replace(b"<?xml", b"<?old")


class _RootReachedError(Exception):
    def __init__(self, root: _Root) -> None:
        self.root = root


class _StopAtRoot:
    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise _RootReachedError(_Root(tag, attributes))


def _root(text: bytes, *, is_whole: bool) -> _Root | None:
    """The root's start tag. None where only a part of the file is given, and that ends before it.

    Entities and default attributes can be defined only before the root, so only this needs the slow, safe parser.
    """
    from defusedxml import DTDForbidden
    from defusedxml.ElementTree import DefusedXMLParser, ParseError

    class Parser(DefusedXMLParser):
        def defused_start_doctype_decl(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
            if system or public or subset:  # a bare <!DOCTYPE net> defines nothing
                super().defused_start_doctype_decl(name, system, public, subset)

    parser = Parser(target=_StopAtRoot(), forbid_dtd=True)
    try:
        parser.feed(text)
        if is_whole:
            parser.close()
    except _RootReachedError as reached:
        return reached.root
    except DTDForbidden:
        raise UnreadableModelError("the XML has a DTD, which can define entities: these are refused") from None
    except ParseError as error:
        raise malformed(error, error.code) from None
    return None


def malformed(error: Exception, code: int) -> UnreadableModelError:
    """Our error for a parser's, which has one of expat's codes."""
    from xml.parsers.expat import errors

    if errors.messages.get(code) in (errors.XML_ERROR_NO_ELEMENTS, errors.XML_ERROR_UNCLOSED_TOKEN):
        return UnreadableModelError(f"the XML ends too early: {error}")
    return UnreadableModelError(f"the XML is malformed: {error}")
