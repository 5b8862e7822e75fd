"""What to tell a user who asks for something that isn't installed, or by another framework's name.

These tables only word errors and reserve names. No answer depends on them.
"""

from __future__ import annotations

import re

# The plugins of this project, and their domains.
OUR_PLUGINS = {
    "onnx": ("onnx", "ai.onnx.ml", "com.microsoft", "com.microsoft.nchwc"),
    "openvino": ("openvino",),
    "tensorflow": ("keras", "tensorflow", "tflite"),
    "torch": ("torch", "aten"),
    "xla": ("xla",),
}
# What other frameworks call the commonest types; likeness of spelling doesn't find these.
_SYNONYMS = {
    "conv": "Convolution",
    "convtranspose": "Deconvolution",
    "maxpool": "Pooling",
    "avgpool": "Pooling",
    "linear": "FullyConnected",
    "dense": "FullyConnected",
    "transpose": "Permute",
    "matmul": "Gemm",
}


def missing_domain_hint(domain: str) -> str:
    """The end of a message that says how to get a domain, or nothing."""
    if domain in ("", "ai.onnx"):
        return "; ONNX's default domain is 'onnx' here"
    for plugin, domains in OUR_PLUGINS.items():
        if domain in domains:
            return f"; it needs the plugin {where_to_find(plugin)}"
    return ""


def where_to_find(plugin: str) -> str:
    """Given only the name, a user would ask pip for it, and might get a stranger's package."""
    return f"shapeinfer-{plugin} (plugins/{plugin} in shapeinfer's repository, not on PyPI)"


def synonym_of(type: str) -> str | None:
    """The type that a name such as `Conv2d` may mean."""
    return _SYNONYMS.get(re.sub(r"[123]d$", "", type.lower()))
