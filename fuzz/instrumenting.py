"""Coverage counters in the code under test. This must come before its first import."""

from __future__ import annotations

import atheris  # type: ignore[import-not-found,import-untyped,unused-ignore]

_UNDER_TEST = [
    "shapeinfer",
    "shapeinfer_onnx",
    "shapeinfer_openvino",
    "shapeinfer_tensorflow",
    "shapeinfer_torch",
    "shapeinfer_xla",
]


def instrument_imports() -> None:
    # The hook stays for good, since readers import their parts when they first need them.
    atheris.instrument_imports(include=_UNDER_TEST, enable_loader_override=False).__enter__()
    import shapeinfer

    # Listing the plugins loads all their rules. Instrumenting those takes seconds, which no input is to blame for.
    list(shapeinfer.default_registry().plugins)
