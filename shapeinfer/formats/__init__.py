"""What the readers of file formats share.

`Body` and `body_parameter` let a rule take a graph. `protobuf_fields` and `without_weights` step through a protobuf
file of any size, and a `Skeleton` lets one be changed.
`confined_file` and `is_confined` keep the paths that a model names inside its folder.
`zip_members` and `read_zip_member` read from a zip archive, within a limit.
"""

from shapeinfer.formats.archives import read_zip_member, zip_members
from shapeinfer.formats.body import Body
from shapeinfer.formats.confinement import confined_file, is_confined
from shapeinfer.formats.json_graph import body_parameter
from shapeinfer.formats.protobuf import ProtobufField, protobuf_fields, without_weights
from shapeinfer.formats.skeleton import Skeleton

__all__ = [
    "Body",
    "ProtobufField",
    "Skeleton",
    "body_parameter",
    "confined_file",
    "is_confined",
    "protobuf_fields",
    "read_zip_member",
    "without_weights",
    "zip_members",
]
