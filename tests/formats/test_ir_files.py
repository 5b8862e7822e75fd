"""What all IR versions share: parsing, the .bin, and rewriting."""

import codecs
import struct

import pytest

from shapeinfer import TooLargeError, UnreadableModelError
from shapeinfer.formats.ir import Weights, read_net, rewrite, version_of
from shapeinfer.graph import Blob, Source

DECLARATION = '<?xml version="1.0" ?>'
SAVED = {
    "utf-8 mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "big-endian utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "big-endian utf-32": lambda text: codecs.BOM_UTF32_BE + text.encode("utf-32-be"),
    "utf-32 without a mark": lambda text: text.encode("utf-32-le"),
    "utf-8 mark, declared cp1251": lambda text: text.replace(" ?>", ' encoding="cp1251"?>').encode("utf-8-sig"),
    "utf-16 declared cp1251": lambda text: text.replace(" ?>", ' encoding="cp1251"?>').encode("utf-16-le"),
    "blank line, then koi8-r": lambda text: ("\n" + text.replace(" ?>", ' encoding="KOI8-R"?>')).encode("koi8-r"),
    "utf-16 declared utf-8": lambda text: text.replace(" ?>", ' encoding="UTF-8"?>').encode("utf-16"),
    "utf-8 declared utf-16": lambda text: text.replace(" ?>", ' encoding="UTF-16"?>').encode(),
    "cp1251": lambda text: text.replace(" ?>", ' encoding="windows-1251"?>').encode("cp1251"),
    "gb2312": lambda text: text.replace(" ?>", " encoding='GB2312'?>").encode("gb2312"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "text before the declaration": lambda text: f"\n<!-- {'<net> ' * 20_000}-->\n{text}".encode(),
    "bare doctype": lambda text: text.replace(DECLARATION, f"{DECLARATION}<!DOCTYPE net>").encode(),
    "comments and spaces": lambda text: text.replace("<dim>", "<!-- <dim>5</dim> --><dim> <!-- 7 -->").encode(),
    "single quotes": lambda text: text.replace('"', "'").encode(),
}


def source(data, weights=None):
    return Source(Blob(data), None if weights is None else Blob(weights))


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_is_read_and_written_in_the_form_it_was_saved_in(load, tiny, save):
    text = tiny.replace('"scores"', '"выход"')
    model = load(save(text))
    result = model.infer((1, 3, 128, 128))
    assert (result["выход"].shape, result.problems) == ((1, 8, 32, 32), [])
    for old, new in ((64, 128), (32, 64), (16, 32)):
        text = text.replace(f">{old}<", f">{new}<")
    assert model.annotate(result) == save(text)


@pytest.mark.parametrize(
    ("data", "version"),
    [(b'<net name=" version=\'3\' >" version = "11">', 11), (b"<net>", 0), (b'<net version="x"/>', 0),
     (b'<network version="7">', None), (b'<a><net version="7">', None), (b"\x08\x07", None), (b" ", None)],
)  # fmt: skip
def test_the_version_is_told_by_content(data, version):
    assert version_of(source(data)) == version


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]', '[<!ENTITY b SYSTEM "other.txt">]', 'SYSTEM "other.dtd"',
     '[<!ATTLIST layer name CDATA "long">]'],
)  # fmt: skip
def test_definitions_are_refused(load, tiny, doctype):
    with pytest.raises(UnreadableModelError, match="entities: these are refused"):
        read_net(source(tiny.replace(DECLARATION, f"<!DOCTYPE net {doctype}>").encode()))
    with pytest.raises(UnreadableModelError, match="entities: these are refused"):
        load(tiny.replace(DECLARATION, f"{DECLARATION}<!DOCTYPE net {doctype}>").encode("utf-16"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</net>", "", "ends too early"),
        ("<net ", "<net a=b ", "malformed: not well-formed"),
        ("</layers>", "</layer>", "malformed: mismatched tag: line 41"),
        ('name="conv"', 'name="&x;"', "malformed: undefined entity"),
        (" ?>", ' encoding="rot13"?>', "unknown encoding, 'rot13'"),
        (" ?>", ' encoding="punycode"?>', "unknown encoding"),
        ('layer id="2"', 'layer id="1"', "layers 'conv' and 'pool' both have id 1"),
        ('layer id="2"', 'layer id="two"', "layer 'pool': attribute 'id' of <layer>: expected a whole number"),
        (' type="Pooling"', "", "layer 'pool': it has no type"),
        ("<dim>3</dim>", "<dim>3.5</dim>", "layer 'image': a <dim>: expected a whole number, found '3.5'"),
        ("<dim>3</dim>", "<dim/>", "found none"),
        ("<dim>3</dim>", "<dim>-2</dim>", "expected a size"),
        ('<port id="3">', '<port id="3"/><port id="3">', "same id"),
        ('to-layer="3"', 'to-layer="9"', "an edge runs to layer id 9, which no layer has"),
        ('from-port="3"', 'from-port="1"', r"from port 1 of layer 'conv', whose outputs are \[3\]"),
        ('to-layer="3"', 'to-layer="2"', "two edges run to port 0 of layer id 2"),
        ("layers>", "nodes>", "has no layers"),
    ],
)
def test_a_broken_file_says_what_is_wrong(load, tiny, old, new, message):
    with pytest.raises(UnreadableModelError, match=message):
        load(tiny.replace(old, new).encode())


def test_an_encoding_that_is_not_declared_is_not_guessed(load, tiny):
    with pytest.raises(UnreadableModelError, match=r"no valid utf-8 text: .* at byte"):
        load(tiny.replace('"scores"', '"выход"').encode("cp1251"))


def test_deep_junk_is_harmless(load, tiny):
    junk = "<a>" * 200_000 + "</a>" * 200_000
    model = load(tiny.replace("</edges>", f"</edges>{junk}").encode())
    assert junk.encode() in model.annotate(model.infer())


def test_bodies_nest_up_to_the_limit(ir, limits):
    def nested(depth):
        layer = ir.layer(0, "a", "ReLU")
        for _ in range(depth):
            layer = ir.layer(0, "a", "TensorIterator", inner=f"<body>{ir.sections([layer], [])}</body>")
        return source(ir.net([layer]))

    assert len(list(read_net(nested(32)).all_layers())) == 33
    with pytest.raises(TooLargeError, match="MAX_NESTING"):
        read_net(nested(33))
    limits(max_layers=5)
    with pytest.raises(TooLargeError, match="MAX_LAYERS"):
        read_net(nested(5))


def test_places_hold_in_a_file_that_is_parsed_in_pieces(ir):
    count = 4000
    data = ir.net([ir.layer(id, f"l{id}", "ReLU", [(1,)], [(1,)]) + "<note/>" * (id % 3) for id in range(count)])
    ports = {layer.outputs[0].place: [layer.id] for layer in read_net(source(data)).all_layers()}
    again = read_net(source(rewrite(source(data), ports)))
    assert [(each.inputs[0].dims, each.outputs[0].dims) for each in again.all_layers()] == [
        ((1,), (id,)) for id in range(count)
    ]


@pytest.mark.parametrize(
    ("before", "dims", "after"),
    [
        ('<port id="0"/>', [2, 3], '<port id="0"><dim>2</dim><dim>3</dim></port>'),
        ('\n\t<port id="0" />', [2], '\n\t<port id="0">\n\t\t<dim>2</dim>\n\t</port>'),
        ('<port id="0"><rt_info/></port>', [2], '<port id="0"><dim>2</dim><rt_info/></port>'),
        ('<port id="0">\n <dim>1</dim>\n</port>', [4, -1], '<port id="0">\n <dim>4</dim>\n <dim>-1</dim>\n</port>'),
        ('<port id="0">\n <dim>1</dim>\n <dim>2</dim>\n</port>', [4], '<port id="0">\n <dim>4</dim>\n</port>'),
        ('<port id="0" names="a>b"><dim>1</dim></port>', [], '<port id="0" names="a>b"></port>'),
    ],
)
def test_a_port_can_change_its_rank(before, dims, after):
    frame = '<net><layers><layer id="0" type="T"><output>{}</output></layer></layers></net>'
    file = source(frame.format(before).encode())
    assert rewrite(file, {read_net(file).layers[0].outputs[0].place: dims}) == frame.format(after).encode()


def test_attributes_are_set_in_place_and_stay_text():
    frame = '<net><layers><layer id="0" type="T"><!-- c --><data {}/></layer></layers></net>'
    file = source(frame.format("""a=' shape="1"' shape = '1' """).encode())
    layer = read_net(file).layers[0]
    written = rewrite(file, {}, {layer.place_of(layer.element.find("data")): {"shape": "2,?", "new": "\"'<&\n"}})
    assert written.startswith(frame.format("""a=' shape="1"' shape = '2,?' new=""").encode().partition(b"/>")[0])
    assert read_net(source(written)).layers[0].data["new"] == "\"'<&\n"


def test_constants_are_never_misread():
    data = struct.pack("<4i", 9, 0, -1, 7)
    weights = Weights(source(b"", data), 16)
    assert weights.constant([2], "int32", 4, 8).value == (0, -1)
    assert weights.constant([2], "int64", 4, 8).value is None
    assert weights.constant([2], None, 4, 8).value is None
    assert weights.constant([2], "int32", 12, 8).value is None
    short = Weights(source(b"", data), 17)
    assert "16 bytes where the model needs 17" in short.fault
    assert short.constant([2], "int32", 4, 8).value is None
    with pytest.raises(UnreadableModelError, match="offset -8"):
        weights.constant([2], "int32", -8, 8)
