"""A Keras model in memory, as the JSON that a file would hold."""

from __future__ import annotations

import sys
import warnings
from contextlib import nullcontext

from shapeinfer import UnreadableModelError
from shapeinfer_tensorflow.keras.files.entries import subclassed_model


def serialize(model: object) -> bytes | None:
    keras = sys.modules.get("keras")  # whoever has a model has imported it
    if keras is None or not isinstance(model, keras.Model):
        return None
    if not isinstance(model, keras.Sequential | keras.Function):
        raise subclassed_model(type(model).__name__)
    # As in `model.save`, this scope marks the layers that nested models share.
    scope = getattr(sys.modules.get("keras.src.saving.serialization_lib"), "ObjectSharingScope", nullcontext)
    try:
        with scope(), warnings.catch_warnings(action="ignore"):  # of loading a Lambda's code, which we never do
            return str(model.to_json()).encode()
    except (NotImplementedError, TypeError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise UnreadableModelError(f"Keras can't give the model's config: {reason[:300]}") from None
