"""One warning for a file of weights that is missing, in place of one for each layer that needs it."""

from __future__ import annotations

from shapeinfer.engine.problem import Problem
from shapeinfer.errors import quote
from shapeinfer.graph.declared import DECLARED_IS_USED


def with_one_warning(problems: list[Problem]) -> list[Problem]:
    """Where the whole model's weights are missing, that warning counts the layers that lack a value."""
    cause = next((each for each in problems if each.code == "missing_weights" and each.layer is None), None)
    effects = [each for each in problems if each.code == "missing_value" and each.layer is not None]
    if cause is None or not effects:
        return problems
    layers = list(dict.fromkeys(effect.layer for effect in effects))
    first = quote(layers[0])
    who = f"Layer {first} lacks" if len(layers) == 1 else f"{len(layers)} layers, from {first} on, lack"
    message = f"{cause.message}. {who} a value"
    if any(effect.message.endswith(DECLARED_IS_USED) for effect in effects):
        message += ", and the shapes that the file declares are used instead"
    told = set(effects)
    return [
        Problem("warning", cause.code, None, message) if each is cause else each
        for each in problems
        if each not in told
    ]
