"""What an IR says of its own making."""

from __future__ import annotations

import re

from shapeinfer.formats.format import Source
from shapeinfer.formats.ir.document import as_utf8, version_of

_OPSET = re.compile(rb'\sversion="opset([0-9]{1,4})"')
# The tool that converted the model comes before the one that only saved it.
_PRODUCERS = (("Model Optimizer", b"MO_version"), ("OpenVINO", b"Runtime_version"))


def metadata_of(source: Source) -> dict[str, str]:
    """The IR's version, the newest opset that a layer has, and the producer: a `Format.metadata` for any IR."""
    text = as_utf8(source.data.read())
    found = {"version": str(version_of(source))}
    if opsets := set(_OPSET.findall(text)):
        found["opset"] = str(max(map(int, opsets)))
    for tool, tag in _PRODUCERS:
        if release := re.search(rb'<%b\s+value="([^"<]{1,200})"' % tag, text):
            return found | {"producer": f"{tool} {release[1].decode(errors='replace')}"}
    return found
