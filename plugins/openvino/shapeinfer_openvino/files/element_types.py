"""What an IR calls each dtype."""

from __future__ import annotations

_ELEMENT_TYPES = {
    "bool": "boolean", "bfloat16": "bf16", "float8_e4m3fn": "f8e4m3", "float8_e5m2": "f8e5m2",
    "float8_e8m0fnu": "f8e8m0", "float4_e2m1fn": "f4e2m1", "nf4": "nf4", "string": "string",
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (1, 2, 3, 4, 6, 8, 16, 32, 64)},
}  # fmt: skip
_PRECISIONS = {"boolean": "BOOL", "u1": "BIN", "f16": "FP16", "f32": "FP32", "f64": "FP64"}


def element_type(dtype: str) -> str | None:
    """OpenVINO's name for a dtype, where it has one."""
    return _ELEMENT_TYPES.get(dtype)


def precision(element_type: str) -> str:
    """An element type as a port writes it."""
    return _PRECISIONS.get(element_type) or element_type.upper()
