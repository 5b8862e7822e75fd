"""Where in the exported model a node comes from."""

from __future__ import annotations

from shapeinfer_onnx.files.protos import protos
from shapeinfer_onnx.files.serialization import name_of

_SCOPES = "pkg.torch.onnx.name_scopes"
_MAX_LENGTH = 640


def module_path(node: protos.NodeProto) -> str | None:
    """The innermost module's dotted path. PyTorch writes a list of all paths, and then the node's own name."""
    for entry in node.metadata_props[:]:
        if entry.key == _SCOPES:
            scopes = name_of(entry.value).rsplit(", ", 2)
            if len(scopes) >= 2:
                return scopes[-2].strip("['\"")[:_MAX_LENGTH]
    return None
