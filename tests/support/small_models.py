"""Small models with the features of real ones, for the tests of what viewers show."""

import onnx

HEAD = '<ir_version: 10, opset_import: ["" : 18], producer_name: "pytorch", producer_version: "2.5">\n'


def _with_weights(text, **shapes):
    model = onnx.parser.parse_model(HEAD + text)
    for name, shape in shapes.items():
        model.graph.initializer.add(name=name, dims=shape, data_type=onnx.TensorProto.FLOAT)
        model.graph.initializer[-1].raw_data = bytes(4 * shape[0] * shape[1])
    return model.SerializeToString()


def decoder(blocks=12):
    """A decoder with a cache. Each block has 8 * 8 parameters, behind a layer that reads only weights."""
    inputs = "".join(f", float[batch, 4, past, 8] past_{n}" for n in range(blocks))
    outputs = "".join(f", float[?, ?, ?, ?] present_{n}" for n in range(blocks))
    casts = "".join(f'["cast_{n}"] weight_{n} = Identity (stored_{n})\n' for n in range(blocks))
    layers = "".join(
        f"""
        ["/layers.{n}/proj/MatMul"] key_{n} = MatMul (h{n}, weight_{n})
        ["/layers.{n}/attn/Concat"] present_{n} = Concat <axis = 2> (past_{n}, key_{n})
        ["/layers.{n}/attn/Transpose"] turned_{n} = Transpose <perm = [0, 1, 3, 2]> (present_{n})
        ["/layers.{n}/attn/MatMul"] scores_{n} = MatMul (h{n}, turned_{n})
        ["/layers.{n}/attn/Add"] masked_{n} = Add (scores_{n}, mask)
        ["/layers.{n}/attn/MatMul_1"] h{n + 1} = MatMul (masked_{n}, present_{n})
        """
        for n in range(blocks)
    )
    text = f"""decoder (float[batch, 4, seq, 8] h0, float[batch, 1, 1, total] mask{inputs})
        => (float[?, ?, ?] logits{outputs}) <int64[3] target = {{0, -1, 32}}> {{
        {casts} {layers}
        ["/head/Reshape"] logits = Reshape (h{blocks}, target)
    }}"""
    return _with_weights(text, **{f"stored_{n}": (8, 8) for n in range(blocks)})


def branching():
    """An If on the batch, whose one branch multiplies by a weight from outside."""
    text = """branching (float[N, 6] x) => (float[?, ?] y) <int64 two = {2}, int64 zero = {0}> {
        sizes = Shape (x)
        batch = Gather (sizes, zero)
        is_many = Greater (batch, two)
        [choose] y = If (is_many) <
            then_branch = many () => (float[?, ?] wide) { [widen] wide = MatMul (x, w) },
            else_branch = few () => (float[?, ?] twice) { [double] twice = Concat <axis = 1> (x, x) }
        >
    }"""
    return _with_weights(text, w=(6, 12))


RESHAPING_IR = b"""<net name="n" version="11"><layers>
  <layer id="0" name="x" type="Parameter" version="opset1"><data shape="?,24" element_type="f32"/>
    <output><port id="0" precision="FP32"><dim>-1</dim><dim>24</dim></port></output></layer>
  <layer id="1" name="to" type="Const" version="opset1"><data shape="3" element_type="i64" offset="0" size="24"/>
    <output><port id="0" precision="I64"><dim>3</dim></port></output></layer>
  <layer id="2" name="y" type="Reshape" version="opset1"><data special_zero="true"/>
    <input><port id="0"/><port id="1"/></input><output><port id="2" precision="FP32"/></output></layer>
  <layer id="3" name="z" type="Reshape" version="opset8"><data special_zero="true"/>
    <input><port id="0"/><port id="1"/></input><output><port id="2" precision="FP32"/></output></layer>
  <layer id="4" name="out" type="Result" version="opset1"><input><port id="0"/></input></layer></layers>
  <edges><edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
    <edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
    <edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
    <edge from-layer="1" from-port="0" to-layer="3" to-port="1"/>
    <edge from-layer="3" from-port="2" to-layer="4" to-port="0"/></edges>
  <rt_info><Runtime_version value="2025.1"/></rt_info></net>"""
RESHAPING_BIN = b"".join(size.to_bytes(8, "little") for size in (0, 4, 6))
