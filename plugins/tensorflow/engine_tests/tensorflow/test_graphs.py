"""Whole graphs and SavedModels, beside TensorFlow."""

import json
import lzma

import numpy as np
import pytest

import shapeinfer
from tensorflow_cases import check_graph
from tensorflow_engine import IS_RECORDING, RECORDED, tf
from tensorflow_graphs import DECIDED_BY_DATA, GRAPHS, SIZES, built_and_run


def record(name, data, runs, exact):
    if IS_RECORDING:
        (RECORDED / f"{name}.pb.xz").write_bytes(lzma.compress(data))
        (RECORDED / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps({"runs": runs, "exact": exact}).encode()))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("build", GRAPHS, ids=lambda build: build.__name__)
def test_graph(build, version):
    graph_def, runs = built_and_run(build, version)
    assert any("tensors" in run for run in runs)
    exact = build not in DECIDED_BY_DATA
    check_graph(graph_def.SerializeToString(), runs, exact=exact)
    check_graph(str(graph_def).encode(), runs[:1], exact=exact)
    record(f"{build.__name__}_v{version}", graph_def.SerializeToString(), runs, exact)


class Tagger(tf.Module):
    def __init__(self):
        self.kernel = tf.Variable(tf.ones([3, 4, 5]))
        self.table = tf.Variable(tf.ones([10, 4]))

    @tf.function(input_signature=[tf.TensorSpec([None, None, 4], name="x")])
    def tag(self, x):
        features = tf.nn.conv1d(x, self.kernel, 1, "VALID")
        return {"tags": features, "best": tf.argmax(features, 1)}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, name="ids")])
    def embed(self, ids):
        return {"vectors": tf.gather(self.table, ids)}


def test_saved_model(tmp_path):
    tagger = Tagger()
    tf.saved_model.save(tagger, str(tmp_path), {"serving_default": tagger.tag, "embed": tagger.embed})
    runs = [{"inputs": {"x": list(shape)}} for shape in SIZES]
    for run in runs:
        try:
            outputs = tagger.tag(np.zeros(run["inputs"]["x"], np.float32))
        except tf.errors.InvalidArgumentError:
            continue
        run["tensors"] = {key: [value.shape.as_list(), value.dtype.name] for key, value in outputs.items()}
    check_graph(tmp_path, runs)
    vectors = shapeinfer.load(tmp_path, signature="embed").infer({"ids": [7]}).outputs["vectors"]
    assert vectors.shape == tuple(tagger.embed(np.zeros(7, np.int32))["vectors"].shape)
    record("tagger", (tmp_path / "saved_model.pb").read_bytes(), runs, True)
