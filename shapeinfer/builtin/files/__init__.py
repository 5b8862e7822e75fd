"""OpenVINO's IR of versions 2 to 7, whose layers are the built-in types."""

from shapeinfer.builtin.files.annotator import annotate
from shapeinfer.builtin.files.reader import read
from shapeinfer.formats.format import Format, Source
from shapeinfer.formats.ir import metadata_of, version_of

_FIRST_MODERN = 10


def _detect(source: Source) -> bool:
    """Versions 1, 8 and 9 are detected too, so that `read` can say why it refuses them."""
    version = version_of(source)
    return version is not None and version < _FIRST_MODERN


FORMAT = Format(name="ir-legacy", detect=_detect, read=read, annotate=annotate, metadata=metadata_of, suffix=".xml")
