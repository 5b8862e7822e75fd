"""What an ONNX file says of its own making."""

from __future__ import annotations

from shapeinfer.graph import Source
from shapeinfer_onnx.files.operators import domain_of, imports_of
from shapeinfer_onnx.files.serialization import name_of, parse_without_weights


def metadata_of(source: Source) -> dict[str, str]:
    model, _ = parse_without_weights(source.data)
    versions = {domain_of(name_of(opset.domain)): opset.version for opset in imports_of(model)}
    opsets = [str(versions.pop("onnx"))] if "onnx" in versions else []
    opsets += [f"{domain} {version}" for domain, version in versions.items()]
    producer = f"{name_of(model.producer_name)} {name_of(model.producer_version)}"
    return {"opset": ", ".join(opsets), "producer": producer.strip()}
