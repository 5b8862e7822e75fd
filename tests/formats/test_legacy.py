import struct

import pytest

from shapeinfer import NeedsConcreteError, ShapeMismatchError, UnreadableModelError
from shapeinfer.formats.ir import read_net
from shapeinfer.graph import Blob, Source

TARGET = struct.pack("<2i", 0, -1)


def codes(result):
    return [problem.code for problem in result.problems]


def reshaping(ir, precision="I32", size=8):
    layers = [
        ir.layer(0, "x", "Input", outputs=[(2, 3, 4)]),
        ir.const(1, "target", (2,), 0, size, precision),
        ir.layer(2, "y", "Reshape", [(), ()], [(2, 12)], dim=""),
    ]
    return ir.net(layers, [(0, 10, 2, 0), (1, 10, 2, 1)])


@pytest.mark.parametrize(("version", "message"), [("1", "no batch axis"), ("8", "version 8"), ("", "no version")])
def test_other_versions_are_refused(load, tiny, version, message):
    with pytest.raises(UnreadableModelError, match=message):
        load(tiny.replace('version="5"', f'version="{version}"').encode())


def test_two_layers_of_one_name_are_refused(load, tiny):
    with pytest.raises(UnreadableModelError, match="two layers are named 'conv': ids 1 and 2"):
        load(tiny.replace('"pool"', '"conv"').encode())


@pytest.mark.parametrize(
    ("type", "inner", "shape"),
    [
        ("Pooling", '<pooling_data kernel-x="2" kernel-y="4" stride-x="2" stride-y="4"/>', (1, 3, 2, 4)),
        ("InnerProduct", '<fc out-size="5"/>', (1, 5)),
        ("Crop", '<crop-data><crop axis="2" offset="1" dim="4"/><crop axis="3" dim="2"/></crop-data>', (1, 3, 4, 2)),
        ("Activation", '<activation_data type="elu" alpha="1"/>', (1, 3, 8, 8)),
    ],
)
def test_parameters_are_found_where_old_files_keep_them(load, ir, type, inner, shape):
    result = load(ir.one_layer((1, 3, 8, 8), type, inner=inner)).infer()
    assert (result["y"].shape, result.problems) == (shape, [])


def test_ports_go_by_their_ids(load, ir):
    swapped = '<input><port id="7"/><port id="2"/></input>'
    layers = [ir.layer(5, "y", "Gather", inner=swapped), ir.layer(0, "x", "Input", outputs=[(5, 6)])]
    layers.append(ir.layer(9, "indices", "Input", outputs=[(3,)]))
    assert load(ir.net(layers, [(0, 10, 5, 2), (9, 10, 5, 7)])).infer()["y"].shape == (3, 6)


def test_the_file_sets_each_dtype(load, tiny):
    text = tiny.replace('"Input" precision="FP32"', '"Input" precision="U8"').replace(
        'id="1"><', 'id="1" precision="FP16"><'
    )
    result = load(text.encode()).infer((2, 3, 8, 8))
    assert [result[name].dtype for name in ("image", "conv", "pool")] == ["uint8", "float32", "float16"]


def test_a_port_without_an_edge_is_an_input(load, ir, tiny):
    alone = load(ir.net([ir.layer(0, "act", "ReLU", [(1, 4)])]))
    assert (alone.input_names, alone.infer((3, 4))["act"].shape, alone.infer().problems) == (("act",), (3, 4), [])
    cut = load(tiny.replace('<edge from-layer="2" from-port="1" to-layer="3" to-port="0"/>', "").encode())
    assert codes(cut.infer()) == ["open_port"]
    with pytest.raises(UnreadableModelError, match="layer 'act': no edge runs to its input port 0"):
        load(ir.net([ir.layer(0, "act", "ReLU", [()])]))


def test_memory_is_read_like_an_input_and_written_without_an_output(load, ir):
    layers = [
        ir.layer(0, "read", "Memory", outputs=[(1, 8)], index=1, size=2),
        ir.layer(1, "act", "TanH", [()]),
        ir.layer(2, "write", "Memory", [()], [], index=0, size=2),
    ]
    result = load(ir.net(layers, [(0, 10, 1, 0), (1, 10, 2, 0)])).infer({"read": (4, 8)})
    assert (result["act"].shape, result.problems) == ((4, 8), [])


class TestSplit:
    def test_declared_parts_hold_while_the_axis_keeps_its_size(self, load, ir):
        model = load(ir.one_layer((1, 6, 4), "Split", [(1, 2, 4), (1, 4, 4)], num_split=2))
        assert [tensor.shape for tensor in model.infer((5, 6, 9)).outputs.values()] == [(5, 2, 9), (5, 4, 9)]
        assert codes(model.infer((1, 12, 4))) == ["shape_mismatch"]
        assert [condition.expr for condition in model.infer((1, "C", 4)).conditions] == ["C == 6"]

    def test_equal_parts_are_not_guessed(self, load, ir):
        assert not load(ir.one_layer((1, 6), "Split", [(1, 3), (1, 3)], axis=1)).infer((1, 8)).ok

    def test_num_split_makes_equal_parts_follow_the_input(self, load, ir):
        model = load(ir.one_layer((1, 6), "Split", [(1, 3), (1, 3)], axis=-1, num_split=2))
        assert model.infer((1, 8))["y:1"].shape == (1, 4)
        assert not model.infer((1, 7)).ok
        assert [condition.expr for condition in model.infer((1, "C")).conditions] == ["C % 2 == 0"]

    @pytest.mark.parametrize("axis", ["7", "x"])
    def test_a_wrong_axis_is_blamed_on_the_axis(self, load, ir, axis):
        (problem,) = load(ir.one_layer((1, 6), "Split", [(1, 2), (1, 4)], axis=axis)).infer().problems
        assert "axis" in problem.message


class TestWeights:
    @pytest.mark.parametrize(("precision", "code"), [("I32", "i"), ("I64", "q"), ("FP32", "f"), ("FP16", "e")])
    def test_a_target_is_read_in_any_precision(self, load, ir, precision, code):
        weights = struct.pack(f"<2{code}", 0, -1)
        result = load(reshaping(ir, precision, len(weights)), weights).infer((5, 6, 7))
        assert (result["y"].shape, result.problems) == ((5, 42), [])

    @pytest.mark.parametrize(("model", "weights"), [("a.xml", "a.bin"), ("A.XML", "A.BIN"), ("a", "a.bin")])
    def test_the_bin_is_found_beside_the_model(self, load, ir, tmp_path, model, weights):
        (tmp_path / model).write_bytes(reshaping(ir))
        (tmp_path / weights).write_bytes(TARGET)
        assert load(tmp_path / model).infer((5, 6, 7))["y"].shape == (5, 42)

    def test_a_download_finds_the_bin_of_its_original(self, load, ir, tmp_path):
        (tmp_path / "net.annotated.xml").write_bytes(reshaping(ir))
        (tmp_path / "net.bin").write_bytes(TARGET)
        assert load(tmp_path / "net.annotated.xml").infer((5, 6, 7))["y"].shape == (5, 42)

    def test_a_longer_bin_is_read_and_suspected(self, load, ir):
        result = load(reshaping(ir), TARGET + bytes(100)).infer((5, 6, 7))
        assert (result["y"].shape, codes(result)) == ((5, 42), ["suspect_weights"])
        assert f"{len(TARGET) + 100} bytes where the model uses {len(TARGET)}" in result.problems[0].message

    def test_a_missing_bin_is_named(self, load, ir, tmp_path):
        (tmp_path / "net.xml").write_bytes(reshaping(ir))
        model = load(tmp_path / "net.xml")
        declared, changed = model.infer(), model.infer((5, 6, 7))
        assert declared["y"].shape == (2, 12)
        assert all(str(size).startswith("_") for size in changed["y"].shape)
        for result in (declared, changed):
            assert codes(result) == ["missing_weights"]
            assert "'net.bin'" in result.problems[0].message and "'target'" in result.problems[0].message
            assert "Layer 'y' lacks a value" in result.problems[0].message
            assert ("are used instead" in result.problems[0].message) == (result is declared)
        with pytest.raises(NeedsConcreteError, match=r"net\.bin"):
            model.annotate(changed)

    def test_a_bin_that_decides_nothing_is_not_missed(self, load, ir):
        layers = [
            ir.layer(0, "x", "Input", outputs=[(2,)]),
            ir.const(1, "c", (2,), 0, 8),
            ir.layer(2, "y", "Add", [(), ()]),
        ]
        assert load(ir.net(layers, [(0, 10, 2, 0), (1, 10, 2, 1)])).infer().problems == []

    def test_a_short_bin_is_said(self, load, ir):
        assert "4 bytes where the model needs 8" in load(reshaping(ir), TARGET[:4]).infer().problems[0].message

    def test_a_blob_of_the_wrong_size_is_said(self, load, ir):
        assert "blob of 4 bytes" in load(reshaping(ir, size=4), TARGET).infer().problems[0].message

    def test_only_the_bytes_that_a_rule_asks_for_are_read(self, load, ir):
        reads = []

        class Watched(Blob):
            def read(self, offset=0, size=None):
                reads.append((offset, size))
                return super().read(offset, size)

        layers = [
            ir.layer(0, "x", "Input", outputs=[(2, 500)]),
            ir.const(1, "large", (2, 500), 0, 4000, "FP32"),
            ir.const(2, "small", (1,), 4000, 4, "FP32"),
            ir.const(3, "target", (2,), 4004, 8),
            *[ir.layer(id, type, type, [(), ()]) for id, type in ((4, "Add"), (5, "Mul"), (6, "Reshape"))],
        ]
        edges = [(0, 10, 4, 0), (1, 10, 4, 1), (4, 10, 5, 0), (2, 10, 5, 1), (5, 10, 6, 0), (3, 10, 6, 1)]
        model = load(ir.net(layers, edges), Watched(bytes(4004) + struct.pack("<2i", 10, -1)))
        assert reads == []
        assert model.infer()["Reshape"].shape == model.infer()["Reshape"].shape == (10, 100)
        assert reads == [(4004, 8)]


def looping(ir, old="", new=""):
    """Runs backwards over axis 1 of x, and flattens each step with a constant of the body's."""
    body = [ir.const(0, "target", (2,), 0, 8), ir.layer(1, "row", "Reshape", [(2, 1, 4), (2,)], [(2, 4)])]
    body.append(ir.layer(2, "sum", "Eltwise", [(2, 4), (2, 4)], [(2, 4)]))
    inner = f"""<port_map>
        <input external_port_id="1" internal_layer_id="2" internal_port_id="1"/>
        <input external_port_id="0" internal_layer_id="1" internal_port_id="0" axis="1" start="-1" end="0" stride="-1"/>
        <output external_port_id="11" internal_layer_id="2" internal_port_id="10" axis="-1"/>
        <output external_port_id="10" internal_layer_id="2" internal_port_id="10" axis="0"/>
      </port_map><back_edges>{ir.edges((2, 10, 2, 1))}</back_edges>
      <body>{ir.sections(body, [(0, 10, 1, 1), (1, 10, 2, 0)])}</body>"""
    layers = [ir.layer(0, "x", "Input", outputs=[(2, 5, 4)]), ir.layer(1, "h", "Input", outputs=[(2, 4)])]
    layers.append(ir.layer(2, "loop", "TensorIterator", [(), ()], [(), ()], inner.replace(old, new)))
    return ir.net(layers, [(0, 10, 2, 0), (1, 10, 2, 1)])


class TestLoops:
    def test_a_body_follows_the_inputs(self, load, ir):
        result = load(looping(ir), TARGET).infer({"x": (3, 7, 6), "h": (3, 6)})
        assert ([tensor.shape for tensor in result.outputs.values()], result.problems) == ([(21, 6), (3, 6)], [])

    def test_a_body_s_declared_shapes_stand_in_for_a_missing_bin(self, load, ir):
        result = load(looping(ir)).infer()
        assert result["loop:0"].shape == (10, 4)
        assert codes(result) == ["missing_weights"]

    def test_a_body_s_ports_are_annotated(self, load, ir):
        model = load(looping(ir), TARGET)
        written = model.annotate(model.infer({"x": (3, 7, 6), "h": (3, 6)}))
        row = read_net(Source(Blob(written))).layers[2].bodies["body"].layers[1]
        assert [port.dims for port in row.inputs + row.outputs] == [(3, 1, 6), (2,), (3, 6)]
        again = load(written, TARGET).infer()
        assert (again["loop:0"].shape, again.problems) == ((21, 6), [])

    @pytest.mark.parametrize(
        ("old", "new", "message"),
        [
            ("body>", "other>", "has no <body>"),
            ('external_port_id="1"', 'external_port_id="4"', "names input port 4"),
            ('external_port_id="11"', 'external_port_id="10"', "two entries for output port 10"),
            ('external_port_id="11"', 'external_port_id="12"', r"output ports are \[10, 11\]"),
            ('internal_port_id="0"', 'internal_port_id="1"', "no open input port 1 on a layer with id 1"),
        ],
    )
    def test_a_broken_port_map_is_refused(self, load, ir, old, new, message):
        with pytest.raises(UnreadableModelError, match=f"layer 'loop': .*{message}"):
            load(looping(ir, old, new), TARGET)


def test_only_fixed_sizes_of_a_model_that_fits_are_written(load, tiny):
    model = load(tiny.encode())
    with pytest.raises(NeedsConcreteError, match=r"'image' is \[N, 3, 8, 8\]: give every input concrete sizes"):
        model.annotate(model.infer(("N", 3, 8, 8)))
    with pytest.raises(ShapeMismatchError):
        model.annotate(model.infer((1, 3, 1, 1)))
