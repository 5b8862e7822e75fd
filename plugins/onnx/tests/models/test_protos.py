"""Reading a model without importing onnx. Each test needs a new process."""

import sys

import pytest

from harness import ROOT, run

UNET = ROOT / "examples" / "unet.onnx"


def test_a_plain_model_needs_neither_onnx_nor_numpy():
    code = f"""
import sys, shapeinfer
print(shapeinfer.load({str(UNET)!r}).infer(sizes={{"N": 1, "H": 32, "W": 48}})["y"].shape)
print([name for name in sys.modules if name.split(".")[0] in ("onnx", "numpy")])
"""
    assert run(sys.executable, "-c", code).stdout.splitlines() == ["(1, 2, 32, 48)", "[]"]


@pytest.mark.parametrize("implementation", ["upb", "python"])
@pytest.mark.parametrize("order", [1, -1], ids=["ours first", "onnx first"])
def test_the_classes_are_those_of_onnx(implementation, order):
    imports = "\n".join(["from shapeinfer_onnx.files.protos import protos", "import onnx"][::order])
    code = f"""{imports}
names = list(protos.DESCRIPTOR.message_types_by_name)
assert "ModelProto" in names
print([name for name in names if getattr(protos, name) is not getattr(onnx.onnx_ml_pb2, name)])
onnx.checker.check_model(protos.ModelProto.FromString(open({str(UNET)!r}, "rb").read()))
"""
    assert run(sys.executable, "-c", code, PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=implementation).stdout == "[]\n"
