"""Stepping through protobuf. The bytes are written out by the wire format's specification."""

import pytest

from shapeinfer import UnreadableModelError
from shapeinfer.formats import ProtobufField, protobuf_fields, without_weights
from shapeinfer.graph import Blob

MESSAGES = {"graph": {1: "node"}, "node": {2: "tensor", 3: "graph"}, "tensor": {4: None, 5: None}}
NAME = b"\x0a\x01w"  # field 1: "w"


def message(number, content):
    """A field of wire type 2, with a length of up to three bytes."""
    size = len(content)
    if size < 1 << 7:
        length = [size]
    elif size < 1 << 14:
        length = [size & 127 | 128, size >> 7]
    else:
        length = [size & 127 | 128, size >> 7 & 127 | 128, size >> 14]
    return bytes([number << 3 | 2, *length]) + content


def node(*fields):
    return message(1, NAME + message(2, b"".join(fields)))


def test_fields_of_each_wire_type():
    data = Blob(b"\x08\x96\x01" + b"\x12\x07testing" + b"\x19" + bytes(8) + b"\xa5\x01" + bytes(4))
    assert list(protobuf_fields(data)) == [
        ProtobufField(number=1, wire_type=0, start=0, payload=1, end=3),
        ProtobufField(number=2, wire_type=2, start=3, payload=5, end=12),
        ProtobufField(number=3, wire_type=1, start=12, payload=13, end=21),
        ProtobufField(number=20, wire_type=5, start=21, payload=23, end=27),
    ]


def test_fields_of_an_inner_message():
    data = Blob(b"\x08\x01" + message(2, b"\x18\x05" * 20_000) + b"\x20\x01")
    _, outer, _ = protobuf_fields(data)
    assert [field.number for field in protobuf_fields(data, outer.payload, outer.end)] == [3] * 20_000


def test_a_field_that_is_cut_short_ends_past_the_file():
    (field,) = protobuf_fields(Blob(b"\x12\x07test"))
    assert field.end == 9


@pytest.mark.parametrize("data", [b"\x00\x01", b"\x0b", b"\x0f", b"\x08", b"\x08" + b"\xff" * 11])
def test_bytes_that_are_no_field(data):
    with pytest.raises(UnreadableModelError, match="damaged"):
        list(protobuf_fields(Blob(data)))


def test_only_large_tensors_lose_their_elements():
    small = node(NAME, message(4, bytes(20)))
    packed = node(NAME, message(4, bytes(200)), b"\x30\x07")
    listed = node(b"\x28\x01" * 100, NAME)
    unlisted = message(9, message(2, message(4, bytes(200))))
    data = Blob(small + packed + unlisted + listed)
    expected = small + node(NAME, b"\x30\x07") + unlisted + node(NAME)
    assert without_weights(data, MESSAGES, "graph", min_size=100) == expected


def test_weights_inside_a_body_are_never_read():
    class Counting(Blob):
        bytes_read = 0

        def read(self, offset=0, size=None):
            data = super().read(offset, size)
            self.bytes_read += len(data)
            return data

    data = Counting(message(1, message(3, node(NAME, message(4, bytes(2_000_000))))))
    assert without_weights(data, MESSAGES, "graph") == message(1, message(3, node(NAME)))
    assert data.bytes_read < 200_000


def test_a_file_that_is_cut_short_or_nested_too_deeply():
    deep = b""
    for _ in range(60):
        deep = message(1, message(3, deep))
    for data in (node(message(4, bytes(200)))[:-1], deep):
        with pytest.raises(UnreadableModelError, match="cut short, damaged or nested too deeply"):
            without_weights(Blob(data), MESSAGES, "graph", min_size=1)
