"""Exported programs (.pt2). The reader is imported when the first one is read."""

from __future__ import annotations

from shapeinfer import Registry
from shapeinfer.graph import Format, Graph, Source
from shapeinfer_torch.files.archive import is_archive
from shapeinfer_torch.files.live import serialize


def _read(source: Source, registry: Registry) -> Graph:
    from shapeinfer_torch.files.reader import read

    return read(source, registry)


def _metadata(source: Source) -> dict[str, str]:
    from shapeinfer_torch.files.reader import metadata_of

    return metadata_of(source)


FORMAT = Format(
    name="pt2",
    detect=is_archive,
    read=_read,
    serialize=serialize,
    metadata=_metadata,
    outputs_by_position=True,
    lazy_imports=(__name__,),
    suffix=".pt2",
)
