"""The operators of the domain ai.onnx.ml: classical machine learning.

Importing a module declares its rules.
"""

from shapeinfer_onnx.ml import (  # noqa: F401
    features,
    predictors,
)
