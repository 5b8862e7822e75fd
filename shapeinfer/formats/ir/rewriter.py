"""Changing dims and attributes in an IR's own text, so that comments, order, spacing and encoding all stay."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shapeinfer.formats.format import Source
from shapeinfer.formats.ir.document import as_utf8, encoded_like, malformed, parsable
from shapeinfer.formats.ir.net import Place

# The parser tells where a tag begins. These find the parts of a tag that it has accepted.
_ATTRIBUTE = re.compile(rb"""\s++(?P<key>[^\s=]++)\s*+=\s*+(?P<quoted>"[^"]*+"|'[^']*+')""")
_START_TAG = re.compile(rb"<(?P<name>[^\s/>]++)(?P<attributes>(?:%s)*+)\s*+(?P<slash>/?)>" % _ATTRIBUTE.pattern)
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_DIM_CONTENT = re.compile(rb"\s*+(?P<number>[^<\s]++)\s*+</dim\s*>")
_LAST_LINE_BREAK = re.compile(rb"\r?\n[ \t]*\Z")
_LONGEST_INDENT = 256
_ESCAPES = {ord(character): f"&#{ord(character)};" for character in "&<>\"'\t\n\r"}


def rewrite(
    source: Source,
    dims: Mapping[Place, Sequence[int]],
    attributes: Mapping[Place, Mapping[str, str]] | None = None,
) -> bytes:
    """The file with new `dims` for these ports, and new `attributes` for these elements. Both go by `place`."""
    data = source.data.read()
    text = as_utf8(data)
    pieces = []
    copied_to = 0
    for edit in _Editor(text, dims, attributes or {}).edits():
        pieces += [text[copied_to : edit.start], edit.replacement]
        copied_to = edit.end
    pieces.append(text[copied_to:])
    return encoded_like(data, b"".join(pieces).decode())


class _Edit(NamedTuple):
    """A span of the text, and what replaces it."""

    start: int
    end: int
    replacement: bytes


@dataclass(slots=True)
class _OpenElement:
    """An element whose end tag hasn't come yet."""

    start: int
    index: int  # among its parent's children
    children: int = 0
    new_sizes: Sequence[int] | None = None  # for a port that gets new dims
    dim_spans: list[tuple[int, int]] = field(default_factory=list)


def _dim_element(size: int) -> bytes:
    return b"<dim>%d</dim>" % size


class _Editor:
    """Parses the text, and collects an edit for each dim and attribute that differs."""

    def __init__(
        self, text: bytes, dims: Mapping[Place, Sequence[int]], attributes: Mapping[Place, Mapping[str, str]]
    ) -> None:
        from xml.parsers.expat import ParserCreate

        self._text = text
        self._dims = dims
        self._attributes = attributes
        self._longest_place = max(map(len, (*dims, *attributes)), default=0)
        self._open = [_OpenElement(0, 0)]  # the document itself, then the root, and so on
        self._edits: list[_Edit] = []
        self._parser = ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end

    def edits(self) -> list[_Edit]:
        """In the order of the text."""
        from xml.parsers.expat import ExpatError

        try:
            self._parser.Parse(parsable(self._text), True)
        except ExpatError as error:
            raise malformed(error, error.code) from None
        return sorted(self._edits, key=lambda edit: (edit.start, edit.end))

    def _replace(self, start: int, end: int, replacement: bytes) -> None:
        self._edits.append(_Edit(start, end, replacement))

    def _insert(self, position: int, addition: bytes) -> None:
        self._replace(position, position, addition)

    def _start(self, tag: str, old_attributes: dict[str, str]) -> None:
        parent = self._open[-1]
        element = _OpenElement(self._parser.CurrentByteIndex, parent.children)
        parent.children += 1
        self._open.append(element)
        depth = len(self._open) - 2  # a place leaves out the document and the root
        if tag == "dim" or depth > self._longest_place:
            return
        place = tuple([opened.index for opened in self._open[2:]])
        element.new_sizes = self._dims.get(place)
        for name, value in self._attributes.get(place, {}).items():
            if old_attributes.get(name) != value:
                self._set_attribute(element.start, name.encode(), value.translate(_ESCAPES).encode())

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        parent = self._open[-1]
        if element.new_sizes is not None:
            self._set_dims(element, element.new_sizes)
        elif tag == "dim" and parent.new_sizes is not None:
            parent.dim_spans.append((element.start, self._end_of(element)))

    def _end_of(self, element: _OpenElement) -> int:
        """Where the element that the parser is closing ends."""
        tag = self._start_tag(element.start)
        if tag["slash"]:
            return tag.end()
        return self._text.index(b">", self._parser.CurrentByteIndex) + 1

    def _start_tag(self, start: int) -> re.Match[bytes]:
        tag = _START_TAG.match(self._text, start)
        assert tag is not None  # the parser has accepted it
        return tag

    def _set_attribute(self, start: int, name: bytes, value: bytes) -> None:
        first, last = self._start_tag(start).span("attributes")
        for attribute in _ATTRIBUTE.finditer(self._text, first, last):
            if attribute["key"] == name:
                self._replace(attribute.start("quoted") + 1, attribute.end("quoted") - 1, value)
                return
        self._insert(last, b' %s="%s"' % (name, value))

    def _set_dims(self, port: _OpenElement, sizes: Sequence[int]) -> None:
        for (start, end), size in zip(port.dim_spans, sizes, strict=False):
            if self._text[start:end] != _dim_element(size):
                self._set_size(start, end, size)
        for start, end in port.dim_spans[len(sizes) :]:
            self._replace(start - len(self._space_before(start)), end, b"")
        added = [_dim_element(size) for size in sizes[len(port.dim_spans) :]]
        if added and port.dim_spans:
            start, end = port.dim_spans[-1]
            self._insert(end, b"".join(self._space_before(start) + dim for dim in added))
        elif added:
            self._add_first_dims(port, added)

    def _set_size(self, start: int, end: int, size: int) -> None:
        """Only the number changes, not the spaces and comments around it."""
        offset = self._start_tag(start).end()
        content = _COMMENT.sub(lambda comment: b" " * len(comment[0]), self._text[offset:end])
        if match := _DIM_CONTENT.fullmatch(content):
            self._replace(offset + match.start("number"), offset + match.end("number"), b"%d" % size)
        else:
            self._replace(start, end, _dim_element(size))

    def _add_first_dims(self, port: _OpenElement, dims: list[bytes]) -> None:
        """Where the port has a line of its own, so has each dim, indented one step further."""
        before_port = before_dim = b""
        if line_break := _LAST_LINE_BREAK.search(self._space_before(port.start)):
            before_port = line_break[0]
            step = b"\t" if before_port.endswith(b"\t") else b"  "
            before_dim = before_port + step
        content = b"".join(before_dim + dim for dim in dims)
        tag = self._start_tag(port.start)
        if tag["slash"]:
            self._replace(tag.end("attributes"), tag.end(), b">%s%s</%s>" % (content, before_port, tag["name"]))
        else:
            self._insert(tag.end(), content)

    def _space_before(self, position: int) -> bytes:
        before = self._text[max(position - _LONGEST_INDENT, 0) : position]
        return before[len(before.rstrip()) :]
