"""An IR's XML as text: telling it by its root, and making it safe to parse."""

from __future__ import annotations

import re
from contextlib import suppress

from shapeinfer.errors import UnreadableModelError
from shapeinfer.formats.format import Source
from shapeinfer.formats.text import encoding_of, glimpse

_HEAD = 1 << 16

_ASIDE = r"\s++|<!--.*?-->"
_DECLARATION = re.compile(rf"(?:{_ASIDE})*+(<\?xml\s[^>]*+>)".encode(), re.DOTALL)
_PROLOG = re.compile(rf"(?:{_ASIDE}|<\?.*?\?>)*+", re.DOTALL)
_NET = re.compile(r"""<[nN]et(?=[\s/>])((?:\s++[^\s=>]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+)""")
_ATTRIBUTE = re.compile(r"""([^\s=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")


def version_of(source: Source) -> int | None:
    """The version of an IR, from the start of the file. 0 for a `<net>` that has none; None for any other file."""
    head = glimpse(source.data.read(0, _HEAD))
    if head.lstrip()[:1] not in ("<", ""):
        return None
    start = _prolog_end(head)
    if start > len(head) - 4096 or head.startswith("<!", start):
        head = glimpse(source.data.read())
        start = _prolog_end(head)
    # A DOCTYPE is the reader's to refuse, with the reason.
    root = _NET.match(head, head.find("<net", start) if head.startswith("<!DOCTYPE", start) else start)
    if root is None:
        return None
    version = next((a or b for name, a, b in _ATTRIBUTE.findall(root[1]) if name == "version"), "").strip()
    return int(version) if re.fullmatch("[0-9]{1,9}", version) else 0


def _prolog_end(text: str) -> int:
    prolog = _PROLOG.match(text)
    return prolog.end() if prolog else 0


def as_utf8(data: bytes) -> bytes:
    encoding = encoding_of(data)
    if encoding.name == "utf-8":
        if not data.isascii():
            encoding.decode(data)  # for its plain error
        return data[len(encoding.mark) :]
    return encoding.decode(data).encode("utf-8", "surrogatepass")


def parsable(text: bytes) -> bytes:
    """UTF-8 text that a plain parser may be given, with every byte where it was.

    The declaration is blanked: its encoding no longer holds, and people put comments before it.
    """
    if declaration := _DECLARATION.match(text):
        start, end = declaration.span(1)
        text = b"".join((text[:start], re.sub(rb"[^\r\n]", b" ", text[start:end]), memoryview(text)[end:]))
    _refuse_definitions(text)
    return text


def malformed(error: Exception) -> UnreadableModelError:
    cut = str(error).startswith(("no element found", "unclosed token"))
    return UnreadableModelError(f"the XML {'ends too early' if cut else 'is malformed'}: {error}")


class _RootReachedError(Exception):
    pass


class _StopAtRoot:
    def start(self, tag: str, attributes: object) -> None:
        raise _RootReachedError


def _refuse_definitions(text: bytes) -> None:
    """Entities and default attributes can be defined only before the root, so only that needs the slow, safe parser."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser, ParseError

    class Guard(DefusedXMLParser):
        def defused_start_doctype_decl(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
            if system or public or subset:
                super().defused_start_doctype_decl(name, system, public, subset)

    guard = Guard(target=_StopAtRoot(), forbid_dtd=True)
    try:
        with suppress(_RootReachedError):
            guard.feed(text)
            guard.close()
    except DefusedXmlException:
        raise UnreadableModelError("the XML has a DTD, which can define entities: these are refused") from None
    except ParseError as error:
        raise malformed(error) from None
