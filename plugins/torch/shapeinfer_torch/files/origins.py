"""Where in the user's code a node comes from."""

from __future__ import annotations

import re

_FRAME = re.compile(r'File "([^"\n]*)", line ([0-9]+), in [^\n]*(?:\n {4}([^\n]*))?')
_PYTORCH = re.compile(r"-packages/torch/|(?:^|/)torch/(?:nn/|fx/|export/|_)|^<eval_with_key>")
_NO_MODULE = "_empty_nn_module_stack_from_metadata_hook"  # what export writes for the nodes that it adds itself
_MAX_SHOWN = 160


def module_path(stack: str | None) -> str | None:
    """The innermost module's dotted path. The stack lists `KEY,PATH,CLASS` for each, with semicolons between."""
    fields = (stack or "").rpartition(";")[2].split(",")
    if len(fields) < 3 or fields[1] == _NO_MODULE:
        return None
    # A strict export spells the path from its own root.
    return fields[1].removeprefix("L['self']").removeprefix(".")[: 4 * _MAX_SHOWN]


def source_line(trace: str | None) -> str | None:
    """The innermost line that isn't PyTorch's own, as `net.py:12: x = self.fc(x)`."""
    for path, line, code in reversed(_FRAME.findall(trace or "")):
        posix_path = path.replace("\\", "/")
        if not _PYTORCH.search(posix_path):
            place = f"{posix_path.rpartition('/')[2]}:{line}"
            return f"{place}: {code.strip()}"[:_MAX_SHOWN] if code else place[:_MAX_SHOWN]
    return None
