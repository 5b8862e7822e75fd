"""The operations of OpenVINO's opsets, a family in each module."""

NEWEST_OPSET = 17
