"""Linear models, support vector machines and tree ensembles."""

from __future__ import annotations

from functools import cached_property
from itertools import zip_longest

from pydantic import AliasChoices, Field

from shapeinfer import Context, InvalidParamsError, Params, Tensor, ops
from shapeinfer.dialect import example
from shapeinfer.dims import Dim, eq
from shapeinfer.params import Count, Int, Sizes
from shapeinfer_onnx.attribute_types import Items
from shapeinfer_onnx.dialects import ml
from shapeinfer_onnx.ml.samples import samples

_KERNEL = ("kernel_params", "kernel_type", "post_transform", "rho")
_NODES = (
    "aggregate_function", "base_values", "base_values_as_tensor", "class_ids", "class_nodeids", "class_treeids",
    "class_weights", "class_weights_as_tensor", "leaf_targetids", "leaf_weights", "membership_values",
    "nodes_falseleafs", "nodes_falsenodeids", "nodes_hitrates", "nodes_hitrates_as_tensor",
    "nodes_missing_value_tracks_true", "nodes_modes", "nodes_nodeids", "nodes_splits", "nodes_treeids",
    "nodes_trueleafs", "nodes_truenodeids", "nodes_values", "nodes_values_as_tensor", "post_transform", "target_ids",
    "target_nodeids", "target_treeids", "target_weights", "target_weights_as_tensor", "tree_roots",
)  # fmt: skip


class LabelParams(Params):
    classlabels_strings: Items = ()
    classlabels_ints: Items = Field((), validation_alias=AliasChoices("classlabels_ints", "classlabels_int64s"))

    def classes(self) -> int:
        if not self.classlabels_strings and not self.classlabels_ints:
            raise InvalidParamsError("expected the class labels, as strings or as integers; found neither")
        return len(self.classlabels_strings or self.classlabels_ints)

    def classified(self, rows: Dim, scores: int) -> list[Tensor]:
        label_dtype = "string" if self.classlabels_strings else "int64"
        return [Tensor((rows,), label_dtype), Tensor((rows, scores), "float32")]


class LinearClassifierParams(LabelParams):
    coefficients: Items = ()
    intercepts: Items = ()
    ignored = ("multi_class", "post_transform")


class LinearRegressorParams(Params):
    coefficients: Items = ()
    targets: Count = 1
    ignored = ("intercepts", "post_transform")


class SVMClassifierParams(LabelParams):
    coefficients: Items = ()
    support_vectors: Items = ()
    vectors_per_class: Sizes = ()
    prob_a: Items = ()
    ignored = (*_KERNEL, "prob_b")


class SVMRegressorParams(Params):
    coefficients: Items = ()
    support_vectors: Items = ()
    n_supports: Int = 0
    ignored = (*_KERNEL, "one_class")


class TreeParams(Params):
    nodes_featureids: Items = ()
    ignored = _NODES

    @cached_property
    def features_needed(self) -> int:
        return max((index for index in self.tested_features() if isinstance(index, int)), default=-1) + 1

    def tested_features(self) -> Items:
        return self.nodes_featureids


class TreeWithLeavesParams(TreeParams):
    """Before opset 5 the leaves are among the nodes. A leaf has a feature's id too, but tests no feature."""

    nodes_modes: Items = ()

    def tested_features(self) -> Items:
        nodes = zip_longest(self.nodes_featureids, self.nodes_modes)
        return tuple(feature for feature, mode in nodes if mode != "LEAF")


class TreeClassifierParams(TreeWithLeavesParams, LabelParams):
    pass


class TreeRegressorParams(TreeWithLeavesParams):
    n_targets: Count


class TreeEnsembleParams(TreeParams):
    n_targets: Count


def _rows(ctx: Context, x: Tensor, weights: Items, per_feature: int) -> Dim:
    """The number of samples, for a model that multiplies each feature by `per_feature` of these weights."""
    rows, features = samples(ctx, x)
    if weights:
        wanted = len(weights) // per_feature
        ctx.require(eq(features, wanted), "the input must have the model's features", expected=wanted, found=features)
    ctx.count_macs(rows, features, per_feature)
    return rows


@ml.rule(
    "LinearClassifier",
    since=1,
    kind="product",
    example=example([5, 2], coefficients=[0.5] * 6, intercepts=[0.0] * 3, classlabels_ints=[0, 1, 2]),
    outputs=2,
)
def linear_classifier(ctx: Context, params: LinearClassifierParams, X: Tensor) -> list[Tensor]:
    """Each sample's class and scores, by a linear model."""
    models = len(params.intercepts) or params.classes()
    # One model scores both of two classes.
    scores = 2 if models == 1 and len(params.classlabels_strings or params.classlabels_ints) == 2 else models
    return params.classified(_rows(ctx, X, params.coefficients, models), scores)


@ml.rule("LinearRegressor", since=1, kind="product", example=example([5, 3], coefficients=[0.5] * 6, targets=2))
def linear_regressor(ctx: Context, params: LinearRegressorParams, X: Tensor) -> Tensor:
    """Each sample's targets, by a linear model."""
    return Tensor((_rows(ctx, X, params.coefficients, params.targets), params.targets), "float32")


@ml.rule(
    "SVMClassifier",
    since=1,
    kind="product",
    example=example(
        [5, 2], coefficients=[0.5] * 6, rho=[0.0], kernel_params=[1.0, 0.0, 3.0], classlabels_ints=[0, 1, 2]
    ),
    outputs=2,
)
def svm_classifier(ctx: Context, params: SVMClassifierParams, X: Tensor) -> list[Tensor]:
    """Each sample's class and scores. Support vectors without probabilities give a score per pair of classes."""
    classes, vectors = params.classes(), sum(params.vectors_per_class)
    if not vectors:
        return params.classified(_rows(ctx, X, params.coefficients, classes), classes)
    scores = classes if params.prob_a else max(classes * (classes - 1) // 2, 2)
    rows = _rows(ctx, X, params.support_vectors, vectors)
    ctx.count_macs(rows, vectors, classes - 1)  # each vector has a coefficient against each other class
    return params.classified(rows, scores)


@ml.rule(
    "SVMRegressor",
    since=1,
    kind="product",
    example=example([5, 3], coefficients=[0.5] * 3, rho=[0.0], kernel_params=[1.0, 0.0, 3.0], n_supports=0),
)
def svm_regressor(ctx: Context, params: SVMRegressorParams, X: Tensor) -> Tensor:
    """Each sample's target, by a support vector machine."""
    if params.n_supports <= 0:
        return Tensor((_rows(ctx, X, params.coefficients, 1), 1), "float32")
    rows = _rows(ctx, X, params.support_vectors, params.n_supports)
    ctx.count_macs(rows, params.n_supports)  # each vector has a coefficient
    return Tensor((rows, 1), "float32")


def _tree_rows(ctx: Context, x: Tensor, needed: int) -> Dim:
    rows, features = ctx.dims(x, 2)
    reason = "the input must have the features that the trees test"
    ctx.require(features >= needed, reason, expected=f"at least {needed}", found=features)
    return rows


@ml.rule(
    "TreeEnsembleClassifier",
    since=1,
    kind="other",
    example=example([5, 4], nodes_featureids=[3, 0, 0], classlabels_strings=["a", "b", "c"]),
    outputs=2,
)
def tree_classifier(ctx: Context, params: TreeClassifierParams, X: Tensor) -> list[Tensor]:
    """Each sample's class and scores, by decision trees."""
    return params.classified(_tree_rows(ctx, X, params.features_needed), params.classes())


@ml.rule(
    "TreeEnsembleRegressor", since=1, kind="other", example=example([5, 4], nodes_featureids=[3, 0, 0], n_targets=2)
)
def tree_regressor(ctx: Context, params: TreeRegressorParams, X: Tensor) -> Tensor:
    """Each sample's targets as float32, by decision trees."""
    return Tensor((_tree_rows(ctx, X, params.features_needed), params.n_targets), "float32")


@ml.rule("TreeEnsemble", since=5, kind="other", example=example([5, 4], nodes_featureids=[3], n_targets=2))
def tree_ensemble(ctx: Context, params: TreeEnsembleParams, X: Tensor) -> Tensor:
    """Each sample's targets in the input's dtype, by decision trees."""
    return X.with_shape((_tree_rows(ctx, X, params.features_needed), params.n_targets))


@ml.rule("ZipMap", since=1, kind="sequence", example=example([5, 2], classlabels_strings=["no", "yes"]))
def zip_map(ctx: Context, params: LabelParams, X: Tensor) -> Tensor:
    """A sequence with a map from the labels to the scores for each sample."""
    rows, scores = samples(ctx, X)
    ctx.merge(params.classes(), scores, "each label must have a score")
    return ops.sequence([ops.Run(rows, None, "map")])
