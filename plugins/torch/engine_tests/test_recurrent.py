"""Recurrent layers and cells, beside PyTorch."""

import pytest
import torch

from torch_requests import compare

GATES = {"rnn_tanh": 1, "rnn_relu": 1, "gru": 3, "lstm": 4}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", GATES)
def test_layer_operators(name, packed):
    count = 2 if name == "lstm" else 1

    def draw(rng):
        params = {"has_biases": rng.random() < 0.5, "num_layers": rng.randint(1, 2), "dropout": 0.0, "train": False}
        params["bidirectional"] = rng.random() < 0.5
        projection = rng.choice([0, 2]) if name == "lstm" else 0
        built = torch.nn.RNNBase(
            name.upper(),
            3,
            5,
            params["num_layers"],
            params["has_biases"],
            False,
            0,
            params["bidirectional"],
            projection,
        )
        cells = params["num_layers"] * (1 + params["bidirectional"])
        states = [[cells, 2, projection or 5], [cells, 2, 5]][:count]
        weights = [list(weight.shape) for weight in built.parameters()]
        if packed:
            return params, [[5, 3], {"shape": [3], "dtype": "int64", "value": [2, 2, 1]}, *states, *weights]
        params["batch_first"] = rng.random() < 0.5
        return params, [[2, 4, 3] if params["batch_first"] else [4, 2, 3], *states, *weights]

    def run(params, tensors):
        start = 2 if packed else 1
        states = tensors[start : start + count]
        hx = states if name == "lstm" else states[0]
        return getattr(torch.ops.aten, name)(*tensors[:start], hx, tensors[start + count :], **params)

    compare("recurrent", "aten", f"{name}.data" if packed else name, draw, run, spoils=0)


@pytest.mark.parametrize("name", GATES)
def test_cell_operators(name):
    def draw(rng):
        batch, rows = rng.randint(2, 3), GATES[name] * 5
        states = [[batch, 5], [batch, 5]] if name == "lstm" else [[batch, 5]]
        biases = rng.choice([[], [[rows], [rows]]])
        return {}, [[batch, rng.choice([3, 3, 4])], *states, [rows, 3], [rows, 5], *biases]

    def run_lstm(params, tensors):
        return torch.ops.aten.lstm_cell(tensors[0], tensors[1:3], *tensors[3:])

    compare("recurrent", "aten", f"{name}_cell", draw, run_lstm if name == "lstm" else None, spoils=0)


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM", "RNNCell", "GRUCell", "LSTMCell"])
def test_layers(name):
    def draw(rng):
        params, batch = {"input_size": 3, "hidden_size": 4}, rng.choice([[], [2]])
        x, cells = [*batch, 3], []
        if "Cell" not in name:
            params |= {"num_layers": rng.randint(1, 2), "bidirectional": rng.random() < 0.5}
            params["batch_first"] = rng.random() < 0.5
            x = [*batch, 5, 3] if params["batch_first"] else [5, *batch, 3]
            cells = [params["num_layers"] * (1 + params["bidirectional"])]
        if name == "LSTM":
            params["proj_size"] = rng.choice([0, 0, 2, 4])
        states = [[*cells, *batch, params.get("proj_size") or 4]]
        if "LSTM" in name:
            states.append([*cells, *batch, 4])
        return params, [x, *rng.choice([[], states])]

    def run_lstm(params, tensors):
        return getattr(torch.nn, name)(**params)(tensors[0], tuple(tensors[1:]) or None)

    compare("recurrent", "torch", name, draw, run_lstm if "LSTM" in name else None)
