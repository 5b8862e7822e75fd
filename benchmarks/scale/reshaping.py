"""`reshape` frees the batch and the length of an ONNX transformer, beside ONNX's own shape inference."""

from __future__ import annotations

import time
from pathlib import Path

from benchmarks.scale.measuring import MAX_MEGABYTES, measure, within

TRANSFORMER_BLOCK = """
    n# = LayerNormalization(x#, ones#)  t# = Reshape(n#, steps#)
    q# = MatMul(t#, wq#)  qh# = Reshape(q#, split#)  qt# = Transpose<perm=[1, 0, 2]>(qh#)
    k# = MatMul(t#, wk#)  kh# = Reshape(k#, split#)  kt# = Transpose<perm=[1, 2, 0]>(kh#)
    v# = MatMul(t#, wv#)  vh# = Reshape(v#, split#)  vt# = Transpose<perm=[1, 0, 2]>(vh#)
    s# = MatMul(qt#, kt#)  p# = Softmax(s#)  a# = MatMul(p#, vt#)  at# = Transpose<perm=[1, 0, 2]>(a#)
    ar# = Reshape(at#, rows#)  o# = Gemm(ar#, wo#)  ot# = Reshape(o#, tokens#)  r# = Add(x#, ot#)
    m# = LayerNormalization(r#, ones#)  f# = MatMul(m#, w#)  b# = Add(f#, ones#)  g# = Gelu(b#)  h# = MatMul(g#, w#)
    NEXT = Add(r#, h#)
"""


def write_transformer(path: Path, count: int) -> None:
    """Blocks of 25 nodes, as exported and optimized at a batch of 1 and 11 tokens. Their heads vary."""
    import numpy as np
    import onnx

    lines, constants = [], []
    for block in range(count // 25):
        heads, size = 1 + block % 4, 2 + block // 4 % 16
        lines.append(TRANSFORMER_BLOCK.replace("#", str(block)).replace("NEXT", f"x{block + 1}"))
        arrays = {name: np.ones((8, heads * size), "float32") for name in ("wq", "wk", "wv")}
        arrays |= {"wo": np.ones((heads * size, 8), "float32"), "w": np.ones((8, 8), "float32")}
        arrays |= {"ones": np.ones(8, "float32"), "split": np.array([11, heads, size])}
        arrays |= {"steps": np.array([11, 1, 8]), "rows": np.array([11, heads * size]), "tokens": np.array([1, 11, 8])}
        constants += [onnx.numpy_helper.from_array(array, f"{name}{block}") for name, array in arrays.items()]
    signature = f"g (float[1, 11, 8] x0) => (float[1, 11, 8] x{count // 25})"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {signature} {{ {" ".join(lines)} }}')
    model.graph.initializer.extend(constants)
    onnx.save(model, path)


def _reshape(path: Path) -> float:
    import shapeinfer

    def free(file: Path) -> bytes:
        return shapeinfer.load(file).reshape(["N", "S", 8]).to_bytes()

    free(path.with_stem("warm-up"))
    start = time.process_time()
    free(path)
    return time.process_time() - start


def _infer_with_onnx(path: Path) -> float:
    import onnx

    onnx.shape_inference.infer_shapes(onnx.load(path.with_stem("warm-up")), data_prop=True)
    start = time.process_time()
    onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True)
    return time.process_time() - start


def check(folder: Path, nodes: int, repeats: int) -> bool:
    print("reshape    nodes  seconds  peak MB | ONNX's inference alone: seconds")
    path = folder / "model.onnx"
    write_transformer(path.with_stem("warm-up"), 25)
    times = []
    for count in (nodes, nodes * 10):
        write_transformer(path, count)
        seconds, megabytes = measure(repeats, _reshape, path)
        peer = measure(repeats, _infer_with_onnx, path)
        print(f"{count:16,}{seconds:9.2f}{megabytes:9.0f} |{peer.seconds:32.2f}")
        times.append(seconds)
    return within("reshape, the time for ten times the nodes", times[1] / times[0]) and megabytes < MAX_MEGABYTES
