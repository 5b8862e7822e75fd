"""The message classes of an ONNX file, without importing the package `onnx`.

That package imports NumPy and ml_dtypes, which takes longer than all the rest of a command, and most models need
neither. So only its generated module is run. Protobuf keeps one class for each message: these are onnx's own classes,
whether onnx is imported before or after.
"""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING


def _generated_module() -> ModuleType:
    package = find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'onnx.onnx_ml_pb2'")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as protos
else:
    protos = _generated_module()

__all__ = ["protos"]
