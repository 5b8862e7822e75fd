"""Changing dims and attributes in an IR's own text, so that comments, order, spacing and encoding all stay."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shapeinfer.formats.format import Source
from shapeinfer.formats.ir.document import as_utf8, malformed, parsable
from shapeinfer.formats.ir.net import Place
from shapeinfer.formats.text import encoding_of

_ATTRIBUTE = re.compile(rb"""\s++([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_START_TAG = re.compile(rb"<(?P<name>[^\s/>]++)(?P<attributes>(?:%s)*+)\s*+(?P<slash>/?)>" % _ATTRIBUTE.pattern)
_ESCAPES = {ord(character): f"&#{ord(character)};" for character in "&<>\"'\t\n\r"}


def rewrite(
    source: Source,
    dims: Mapping[Place, Sequence[int]],
    attributes: Mapping[Place, Mapping[str, str]] | None = None,
) -> bytes:
    """The file with new `dims` for these ports, and new `attributes` for these elements. Both go by `place`."""
    from xml.parsers.expat import ExpatError

    data = source.data.read()
    text = as_utf8(data)
    editor = _Editor(text, dims, attributes or {})
    try:
        editor.parser.Parse(parsable(text), True)
    except ExpatError as error:
        raise malformed(error) from None
    pieces, done = [], 0
    for start, end, replacement in sorted(editor.edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], replacement]
        done = end
    return encoding_of(data).encode(b"".join([*pieces, text[done:]]).decode())


@dataclass(slots=True)
class _Open:
    """An element whose end hasn't come yet."""

    start: int
    index: int
    children: int = 0
    sizes: Sequence[int] | None = None  # for a port that gets new dims
    dims: list[tuple[int, int]] = field(default_factory=list)  # the spans of its <dim> elements


class _Editor:
    """Collects edits, each a span of the text and what replaces it."""

    def __init__(
        self, text: bytes, dims: Mapping[Place, Sequence[int]], attributes: Mapping[Place, Mapping[str, str]]
    ) -> None:
        from xml.parsers.expat import ParserCreate

        self._text, self._dims, self._attributes = text, dims, attributes
        self._deepest = max(map(len, (*dims, *attributes)), default=0)
        self._open = [_Open(0, 0)]
        self.edits: list[tuple[int, int, bytes]] = []
        self.parser = ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end

    def _start(self, tag: str, old: dict[str, str]) -> None:
        parent = self._open[-1]
        element = _Open(self.parser.CurrentByteIndex, parent.children)
        parent.children += 1
        self._open.append(element)
        if tag == "dim" or len(self._open) - 2 > self._deepest:
            return
        place = tuple([opened.index for opened in self._open[2:]])
        element.sizes = self._dims.get(place)
        for name, value in self._attributes.get(place, {}).items():
            if old.get(name) != value:
                self._set_attribute(element.start, name.encode(), value.translate(_ESCAPES).encode())

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        if element.sizes is not None:
            self._set_dims(element, [b"%d" % size for size in element.sizes])
        elif tag == "dim" and self._open[-1].sizes is not None:
            opening = self._start_tag(element.start)
            end = opening.end() if opening["slash"] else self._text.index(b">", self.parser.CurrentByteIndex) + 1
            self._open[-1].dims.append((element.start, end))

    def _start_tag(self, start: int) -> re.Match[bytes]:
        tag = _START_TAG.match(self._text, start)
        assert tag is not None  # the parser has accepted it
        return tag

    def _set_attribute(self, start: int, name: bytes, value: bytes) -> None:
        first, last = self._start_tag(start).span("attributes")
        old = next((match for match in _ATTRIBUTE.finditer(self._text, first, last) if match[1] == name), None)
        self.edits.append(
            (old.start(2) + 1, old.end(2) - 1, value) if old else (last, last, b' %s="%s"' % (name, value))
        )

    def _set_dims(self, port: _Open, sizes: list[bytes]) -> None:
        for (start, end), size in zip(port.dims, sizes, strict=False):
            if self._text[start:end] != b"<dim>%s</dim>" % size:
                self._set_size(start, end, size)
        for start, end in port.dims[len(sizes) :]:
            self.edits.append((start - len(self._space_before(start)), end, b""))
        added = [b"<dim>%s</dim>" % size for size in sizes[len(port.dims) :]]
        if added and port.dims:
            start, end = port.dims[-1]
            self.edits.append((end, end, b"".join(self._space_before(start) + dim for dim in added)))
        elif added:
            self._fill(port, added)

    def _set_size(self, start: int, end: int, size: bytes) -> None:
        """Only the number changes, not the spaces and comments around it."""
        inner = self._start_tag(start).end()
        content = re.sub(rb"(?s)<!--.*?-->", lambda comment: b" " * len(comment[0]), self._text[inner:end])
        if number := re.fullmatch(rb"\s*+([^<\s]++)\s*+</dim\s*>", content):
            self.edits.append((inner + number.start(1), inner + number.end(1), size))
        else:
            self.edits.append((start, end, b"<dim>%s</dim>" % size))

    def _fill(self, port: _Open, dims: list[bytes]) -> None:
        """Give a port its first dims, on lines of their own where it has one."""
        tag = self._start_tag(port.start)
        line = re.search(rb"\r?\n[ \t]*\Z", self._space_before(port.start))
        outer = line[0] if line else b""
        inner = outer + (b"\t" if outer.endswith(b"\t") else b"  ") if line else b""
        content = b"".join(inner + dim for dim in dims)
        if tag["slash"]:
            self.edits.append((tag.end("attributes"), tag.end(), b">%s%s</%s>" % (content, outer, tag["name"])))
        else:
            self.edits.append((tag.end(), tag.end(), content))

    def _space_before(self, position: int) -> bytes:
        before = self._text[max(position - 256, 0) : position]
        return before[len(before.rstrip()) :]
