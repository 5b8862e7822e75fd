"""The domain `openvino`. A rule's `since` is an opset's number."""

from shapeinfer.dialect import Dialect

openvino = Dialect("openvino", declared_in="shapeinfer_openvino.rules", stoppable=True)
