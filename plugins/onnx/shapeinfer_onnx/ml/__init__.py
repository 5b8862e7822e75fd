"""The operators of the domain ai.onnx.ml: classical machine learning."""

from shapeinfer import Rule, rules_in
from shapeinfer_onnx.ml import features, predictors

RULES: list[Rule] = rules_in(features, predictors)
