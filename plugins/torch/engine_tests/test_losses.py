"""Loss layers and operators, beside PyTorch."""

import pytest

from torch_engine import tensor
from torch_requests import broadcastable, compare, sizes


def labels(*shape):
    return tensor(*shape, dtype="int64")


def pair(rng):
    shape = sizes(rng, 0, 1, 2, 3)
    return [shape, rng.choice([shape, broadcastable(rng, shape)])]


def three(rng):
    shape = sizes(rng, 1, 2, 3)
    return [shape, shape, shape]


def classes(*spatial_ranks):
    def draw(rng):
        batch, spatial = sizes(rng, 0, 1, 1, 1), sizes(rng, *spatial_ranks)
        return [[*batch, 4, *spatial], labels(*batch, *spatial)]

    return draw


def classes_or_probabilities(rng):
    scores, target = classes(0, 0, 1, 2)(rng)
    return [scores, rng.choice([scores, target])]


def label_sets(rng):
    shape = sizes(rng, 1, 2)
    return [shape, labels(*shape)]


def vector_pairs(rng):
    batch = sizes(rng, 0, 1)
    return [[*batch, 3], [*batch, 3], batch]


def gaussians(rng):
    shape = sizes(rng, 1, 2, 3)
    return [shape, broadcastable(rng, shape), rng.choice([shape, shape[:-1], [1, *shape[1:]], [1 for _ in shape]])]


def sequences(rng):
    batch = sizes(rng, 0, 1, 1)
    count = batch[0] if batch else 1
    target_lengths = labels(*batch) | {"value": [rng.randint(1, 2) for _ in range(count)]}
    return [
        [6, *batch, 4],
        rng.choice([labels(count, 2), labels(count, 2), labels(count)]),
        labels(*batch),
        target_lengths,
    ]


LOSSES = [
    ("MSELoss", "mse_loss", pair),
    ("L1Loss", "l1_loss", pair),
    ("SmoothL1Loss", "smooth_l1_loss", pair),
    ("HuberLoss", "huber_loss", pair),
    ("KLDivLoss", "kl_div", pair),
    ("HingeEmbeddingLoss", "hinge_embedding_loss", pair),
    ("PoissonNLLLoss", "poisson_nll_loss", pair),
    ("SoftMarginLoss", "soft_margin_loss", pair),
    ("BCELoss", "binary_cross_entropy", pair),
    ("BCEWithLogitsLoss", "binary_cross_entropy_with_logits", pair),
    ("MultiLabelSoftMarginLoss", None, pair),
    ("NLLLoss", "nll_loss_nd", classes(0, 0, 1, 2)),
    ("NLLLoss2d", "nll_loss2d", classes(2)),
    (None, "nll_loss", classes(0)),
    (None, "nll_loss_forward", classes(0)),
    (None, "nll_loss2d_forward", classes(2)),
    ("CrossEntropyLoss", "cross_entropy_loss", classes_or_probabilities),
    ("MarginRankingLoss", "margin_ranking_loss", three),
    ("CosineEmbeddingLoss", "cosine_embedding_loss", vector_pairs),
    ("TripletMarginLoss", "triplet_margin_loss", three),
    ("TripletMarginWithDistanceLoss", None, three),
    ("MultiMarginLoss", "multi_margin_loss", classes(0)),
    ("MultiLabelMarginLoss", "multilabel_margin_loss", label_sets),
    ("GaussianNLLLoss", None, gaussians),
    ("CTCLoss", "ctc_loss", sequences),
]


@pytest.mark.parametrize(("name", "inputs"), [(name, inputs) for name, _, inputs in LOSSES if name])
def test_layers(name, inputs):
    def draw(rng):
        return {"reduction": rng.choice(["none", "none", "none", "mean", "sum", "batchmean"])}, inputs(rng)

    compare("losses", "torch", name, draw)


@pytest.mark.parametrize(("name", "inputs"), [(name, inputs) for _, name, inputs in LOSSES if name])
def test_operators(name, inputs):
    def draw(rng):
        params, given = {"reduction": rng.choice([0, 0, 1, 2])}, inputs(rng)
        if name == "poisson_nll_loss":
            params |= {"log_input": True, "full": False, "eps": 1e-8}
        if name.endswith("_forward"):
            params["ignore_index"] = -100
            given.append(None)
        if name == "binary_cross_entropy":
            given[1] = given[0]  # the kernel leaves this check to torch.nn.functional
        return params, given

    compare("losses", "aten", name, draw, spoils=0 if name == "binary_cross_entropy" else None)


@pytest.mark.parametrize(("name", "options"), [("ctc_loss.IntList", {"reduction": 0}), ("_ctc_loss", {})])
def test_ctc_loss_with_lists(name, options):
    def draw(rng):
        params = {"input_lengths": [6, rng.randint(5, 7)], "target_lengths": [2, rng.randint(1, 3)], **options}
        return params, [[6, 2, 4], rng.choice([labels(2, 2), labels(2, 3), labels(4)])]

    compare("losses", "aten", name, draw)


@pytest.mark.parametrize(("name", "dtype"), [("l1_loss", "complex64"), ("poisson_nll_loss", "int64")])
def test_losses_of_other_numbers_than_floats(name, dtype):
    def draw(rng):
        params = {"log_input": True, "full": False, "eps": 1e-8} if "poisson" in name else {}
        return params | {"reduction": rng.choice([0, 1])}, [tensor(*sizes(rng, 1, 2), dtype=dtype)] * 2

    compare("loss_dtypes", "aten", name, draw)


@pytest.mark.parametrize(("name", "dtype"), [("L1Loss", "complex64"), ("PoissonNLLLoss", "int64")])
def test_layers_of_other_numbers_than_floats(name, dtype):
    def draw(rng):
        return {"reduction": rng.choice(["none", "mean"])}, [tensor(*sizes(rng, 1, 2), dtype=dtype)] * 2

    compare("loss_dtypes", "torch", name, draw)


def test_linear_cross_entropy():
    def draw(rng):
        batch, extra = sizes(rng, 0, 1, 1), sizes(rng, 0, 0, 1)
        params = {"in_features": 3, "num_classes": 4, "out_features": extra, "reduction": rng.choice(["none", "sum"])}
        return params, [[*batch, 3], rng.choice([labels(*batch, *extra), [*batch, 4, *extra]])]

    compare("losses", "torch", "LinearCrossEntropyLoss", draw)


def test_adaptive_softmax():
    def draw(rng):
        batch = sizes(rng, 0, 1)
        params = {"in_features": 4, "n_classes": 6, "cutoffs": rng.choice([[2], [2, 5], [2, 4], [6], [3, 2]])}
        return params, [[*batch, 4], labels(*batch)]

    compare("losses", "torch", "AdaptiveLogSoftmaxWithLoss", draw)
