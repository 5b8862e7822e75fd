"""Small graphs, built and run by real TensorFlow. Each takes `x`, of `[batch, length, 4]`."""

import contextlib

import numpy as np

from tensorflow_engine import tf

v1 = tf.compat.v1
SIZES = [(2, 6, 4), (1, 9, 4), (3, 1, 4), (2, 4, 4)]


def branches(x):
    length = tf.shape(x)[1]
    nested = tf.cond(length > 3, lambda: tf.cond(length > 5, lambda: x[:, 5:], lambda: x[:, :2]), lambda: x)
    # Each branch would fail at the sizes of the other.
    paired = tf.cond(tf.equal(length % 2, 0), lambda: tf.reshape(x, [-1, 2, length // 2, 4])[:, 0], lambda: x)
    chosen = tf.switch_case(length % 3, [lambda: x, lambda: tf.tile(x, [1, 2, 1]), lambda: x[:, :1]])
    by_data = tf.cond(tf.reduce_sum(x) > 0, lambda: x @ tf.ones([4, 3]), lambda: x[..., :3])
    return [nested, paired, chosen, by_data]


def assertion(x):
    with tf.control_dependencies([tf.debugging.assert_greater(tf.shape(x)[1], 4)]):
        return [tf.identity(x)]


def nested_loops(x):
    length = tf.shape(x)[1]

    def outer(i, rows):
        _, wide = tf.while_loop(
            lambda j, _: j < 2,
            lambda j, row: (j + 1, tf.concat([row, x[:, i]], 1)),
            (0, x[:, i]),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, None])),
        )
        return i + 1, rows.write(i, tf.cond(i > 0, lambda: wide, lambda: -wide))

    _, rows = tf.while_loop(lambda i, _: i < length, outer, (0, tf.TensorArray(tf.float32, size=length)))
    return [rows.stack()]


def arrays(x):
    steps = tf.transpose(x, [1, 0, 2])
    scanned = tf.scan(lambda state, step: tf.tanh(state + step), steps)
    mapped = tf.map_fn(lambda sample: sample @ tf.transpose(sample), x)
    empty = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
    _, grown = tf.while_loop(
        lambda i, _: 2 * i < tf.shape(x)[1], lambda i, kept: (i + 1, kept.write(i, x[:, 2 * i])), (0, empty)
    )
    pair = tf.TensorArray(tf.float32, size=2).write(0, x).write(1, x)
    return [scanned, mapped, grown.stack(), pair.concat(), tf.foldl(tf.add, steps)]


def loop_in_a_branch(x):
    def shortened():
        return tf.while_loop(
            lambda rest: tf.shape(rest)[1] > 3,
            lambda rest: [rest[:, 1:]],
            [x],
            shape_invariants=[tf.TensorShape([None, None, 4])],
        )[0]

    return [tf.nest.flatten(tf.cond(tf.shape(x)[0] > 1, shortened, lambda: x))[0]]


def calls(x):
    @tf.function
    def halves(y):
        best, places = tf.math.top_k(y, 2)
        return tf.split(best, 2, -1)[1], places

    first, places = halves(x)
    return [first, places, halves(tf.tile(x, [1, 2, 1]))[0]]


def library(x):
    """Functions of TensorFlow's own library, each of which is many operations on shapes."""
    image = x[..., None]
    mean, variance = tf.nn.moments(x, [1], keepdims=True)
    return [
        (x - mean) / variance,
        tf.tensordot(x, tf.ones([4, 2, 3]), 1),
        tf.nn.atrous_conv2d(image, tf.ones([3, 3, 1, 2]), 2, "SAME"),
        tf.image.resize_with_crop_or_pad(image, 5, 5),
        tf.image.sobel_edges(tf.pad(image, [[0, 0], [1, 1], [0, 0], [0, 0]])),
        tf.repeat(x, 2, axis=1),
        tf.sort(x, axis=1),
        tf.sequence_mask(tf.ones(tf.shape(x)[:1], tf.int32), tf.shape(x)[1]),
        tf.eye(tf.shape(x)[1], batch_shape=tf.shape(x)[:1]),
        tf.stack(tf.meshgrid(tf.range(tf.shape(x)[0]), tf.range(tf.shape(x)[1]))),
        tf.linspace(0.0, 1.0, tf.shape(x)[1]),
        tf.signal.frame(x, 3, 2, pad_end=True, axis=1),
        tf.abs(tf.signal.stft(tf.reshape(x, [tf.shape(x)[0], -1]), 4, 2)),
        tf.gather(x, tf.argmax(x, 2), batch_dims=2),
        tf.nn.softmax(x, axis=1),
    ]


def selections(x):
    """The data decides the sizes."""
    flat = tf.reshape(x, [-1])
    parts = tf.dynamic_partition(flat, tf.cast(flat > 0, tf.int32), 2)
    return [tf.boolean_mask(x, x[..., 0] > 0), tf.unique(flat).y, *parts]


def records(x):
    """Empty records, one for each sample, whose dense feature takes its default. Also an image and a sound."""
    features = {"dense": tf.io.FixedLenFeature([2, 3], tf.int64, np.ones([2, 3], np.int64))}
    features |= {"sparse": tf.io.VarLenFeature(tf.float32), "ragged": tf.io.RaggedFeature(tf.string)}
    parsed = tf.io.parse_example(tf.fill(tf.shape(x)[:1], ""), features)
    pixels = tf.io.decode_png(tf.io.encode_png(tf.cast(x, tf.uint8)), channels=4)
    sound = tf.audio.decode_wav(tf.constant(_WAV), desired_channels=1, desired_samples=50).audio
    return [parsed["dense"], tf.sparse.to_dense(parsed["sparse"]), pixels, sound]


def ragged_rows(x):
    """Words as TextVectorization pads them, and ragged tensors of each kind of partition."""
    texts = tf.raw_ops.RegexReplace(input=tf.as_string(tf.reduce_sum(x, [1, 2])), pattern="[.]", rewrite=" ")
    words = tf.strings.split(texts)
    steps = tf.RaggedTensor.from_tensor(x)
    dense = [words.to_tensor(shape=[None, 6]), tf.strings.ngrams(words, 2).to_tensor(), steps.to_tensor()]
    dense += [steps.to_tensor(shape=[2, tf.shape(x)[1] + 1, 4]), tf.ragged.range(words.row_lengths()).to_tensor()]
    return [*dense, tf.sparse.to_dense(steps.to_sparse())]


_WAV = tf.audio.encode_wav(tf.zeros([20, 1]), 8000).numpy()
DECIDED_BY_DATA = [selections, records, ragged_rows]
GRAPHS = [branches, assertion, nested_loops, arrays, loop_in_a_branch, calls, library, *DECIDED_BY_DATA]


@contextlib.contextmanager
def _control_flow(version):
    if version == 1:
        v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


def built_and_run(build, version):
    """The GraphDef with this version of control flow, without default attributes, and its runs at `SIZES`."""
    with _control_flow(version), tf.Graph().as_default() as graph:
        outputs = build(v1.placeholder(tf.float32, [None, None, 4], "x"))
    graph_def = v1.train.export_meta_graph(
        graph_def=graph.as_graph_def(), graph=graph, strip_default_attrs=True
    ).graph_def
    tensors = [tensor for op in graph.get_operations() if _is_outside(graph, op) for tensor in op.outputs]
    tensors = [tensor for tensor in {*tensors, *outputs} if tensor.dtype not in (tf.variant, tf.resource)]
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with v1.Session(graph=graph, config=config) as session:
        return graph_def, [_run(session, sorted(tensors, key=lambda tensor: tensor.name), shape) for shape in SIZES]


def _is_outside(graph, op):
    """Whether a node is outside all loops and branches, and so can be fetched."""
    return graph.is_fetchable(op) and op.type not in ("Switch", "Merge", "Enter") and not op._get_control_flow_context()  # noqa: SLF001


def _run(session, tensors, shape):
    run = {"inputs": {"x": list(shape)}}
    with contextlib.suppress(tf.errors.InvalidArgumentError):
        values = session.run(tensors, {"x:0": np.random.default_rng(0).normal(size=shape)})
        pairs = zip(tensors, values, strict=True)
        run["tensors"] = {tensor.name: [list(np.shape(value)), tensor.dtype.name] for tensor, value in pairs}
    return run
