"""Recurrent and attention layers, beside real Keras."""

import pytest

from keras_engine import compare, inner, sizes, some, spoiled, tensor

STATE_COUNTS = {"SimpleRNN": 1, "GRU": 1, "LSTM": 2}


def flags(rng):
    return some(rng, return_sequences=[True], return_state=[True])


def sequence_inputs(rng, params, state_sizes):
    """Sequences, and now and then their first states or a mask."""
    shape = sizes(rng, 3, 3)
    inputs = [tensor(*spoiled(rng, shape, 0.1))]
    if rng.random() < 0.4:
        inputs += [tensor(shape[0], rng.choice([size] * 9 + [5])) for size in state_sizes]
    if rng.random() < 0.25:
        params["masked"] = True
        inputs.append(tensor(*shape[:2], dtype="bool"))
    return params, inputs


@pytest.mark.parametrize("type", STATE_COUNTS)
def test_recurrent_layers(type):
    def draw(rng):
        params = {"units": 4} | flags(rng) | some(rng, use_bias=[False], go_backwards=[True], dtype=["float64"])
        params |= some(rng, reset_after=[False]) if type == "GRU" else {}
        if rng.random() < 0.3:
            params |= {"build_config": {"input_shape": [2, None, 2]}} | some(rng, stateful=[True])
        return sequence_inputs(rng, params, [4] * STATE_COUNTS[type])

    compare("sequences", type, draw)


@pytest.mark.parametrize("type", STATE_COUNTS)
def test_first_states_of_another_batch(type):
    def draw(rng):
        state = tensor(rng.randint(1, 3), 4)
        return {"units": 4} | flags(rng), [tensor(*sizes(rng, 3, 3)), *[state] * STATE_COUNTS[type]]

    compare("first_states", type, draw)


@pytest.mark.parametrize("type", STATE_COUNTS)
def test_cells(type):
    def draw(rng):
        states = [tensor(2, rng.choice([4] * 9 + [3]))] * STATE_COUNTS[type]
        return {"units": 4} | some(rng, use_bias=[False]), [tensor(2, rng.randint(1, 5)), *states]

    compare("sequences", f"{type}Cell", draw)


def test_rnn():
    def draw(rng):
        kinds = rng.choices(list(STATE_COUNTS), k=rng.randint(1, 2))
        cells = [inner(f"{kind}Cell", units=units) for units, kind in enumerate(kinds, 3)]
        if len(cells) == 1:
            return sequence_inputs(rng, {"cell": cells[0]} | flags(rng), [3] * STATE_COUNTS[kinds[0]])
        return sequence_inputs(
            rng, {"cell": rng.choice([cells, inner("StackedRNNCells", cells=cells)])} | flags(rng), []
        )

    compare("sequences", "RNN", draw)


def test_bidirectional():
    def draw(rng):
        kind, shared = rng.choice(list(STATE_COUNTS)), flags(rng)
        params = {"layer": inner(kind, units=4, **shared)} | some(rng, merge_mode=["sum", "ave", None])
        units = 4
        if rng.random() < 0.4:
            units = rng.choice([3, 4])
            params["backward_layer"] = inner(kind, units=units, go_backwards=rng.random() < 0.9, **shared)
        return sequence_inputs(rng, params, [4] * STATE_COUNTS[kind] + [units] * STATE_COUNTS[kind])

    compare("sequences", "Bidirectional", draw)


def call_flags(rng):
    return some(rng, return_attention_scores=[True], use_causal_mask=[True, False])


@pytest.mark.parametrize("type", ["Attention", "AdditiveAttention"])
def test_attention_with_one_head(type):
    def draw(rng):
        batch, queries, keys = sizes(rng, 3, 4)
        params = call_flags(rng) | some(rng, use_scale=[True, False])
        params |= some(rng, score_mode=["concat"]) if type == "Attention" else {}
        inputs = [tensor(*spoiled(rng, [batch, length, 3], 0.2)) for length in (queries, keys, keys)]
        if rng.random() < 0.3:
            return params, inputs + [tensor(*spoiled(rng, [batch, n], 0.1), dtype="bool") for n in (queries, keys)]
        return params, inputs[: rng.choice([2, 3])]

    compare("sequences", type, draw)


@pytest.mark.parametrize("type", ["MultiHeadAttention", "GroupQueryAttention"])
def test_attention_with_heads(type):
    def draw(rng):
        params = call_flags(rng) | some(rng, use_bias=[False], use_gate=[True], dropout=[0.0, 0.1])
        count = 1
        if type == "GroupQueryAttention":
            params |= {"head_dim": 3, "num_query_heads": 4, "num_key_value_heads": rng.choice([1, 2, 2, 4, 3])}
        else:
            params |= {"num_heads": 2, "key_dim": 3} | some(rng, value_dim=[4], output_shape=[5, [2, 3]])
            if rng.random() < 0.3:
                count = 2
                params |= some(rng, attention_axes=[1, [2], [1, 2], -2])
        batch, queries, keys = rng.randint(1, 3), sizes(rng, count, 3), sizes(rng, count, 3)
        shapes = [[batch, *lengths, rng.randint(2, 4)] for lengths in (queries, keys, keys)]
        inputs = [tensor(*spoiled(rng, shape)) for shape in shapes]
        if rng.random() < 0.3:
            return params, [*inputs, None, None, None, tensor(*spoiled(rng, [batch, *queries, *keys]), dtype="bool")]
        return params, inputs[: rng.choice([2, 3])]

    compare("sequences", type, draw)
