"""Element types. They go by NumPy's names, and by ml_dtypes' where NumPy has none."""

from __future__ import annotations

import struct
from math import copysign, inf, isfinite

from shapeinfer.errors import InvalidInputsError, quote, suggestion

__all__ = ["bits", "decode", "is_float", "is_integer", "normalize"]

_SIGNED_WIDTHS = (2, 4, 8, 16, 32, 64)
_UNSIGNED_WIDTHS = (1, 2, 3, 4, 6, 8, 16, 32, 64)
_BITS: dict[str, int | None] = {
    "bool": 8,
    **{f"int{n}": n for n in _SIGNED_WIDTHS},
    **{f"uint{n}": n for n in _UNSIGNED_WIDTHS},
    **{f"float{n}": n for n in (16, 32, 64)},
    "bfloat16": 16,
    **{f"float8_{kind}": 8 for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")},
    "float6_e2m3fn": 6,
    "float6_e3m2fn": 6,
    "float4_e2m1fn": 4,
    "nf4": 4,
    "complex64": 64,
    "complex128": 128,
    # These have no fixed size, and the last three are no tensors.
    **dict.fromkeys(("string", "sequence", "map", "optional")),
}
TENSOR_DTYPES = tuple(name for name in _BITS if name not in ("sequence", "map", "optional"))
# Each spelling, to our name.
_NAMES = {
    **{name: name for name in _BITS},
    **{f"i{n}": f"int{n}" for n in _SIGNED_WIDTHS},
    **{f"u{n}": f"uint{n}" for n in _UNSIGNED_WIDTHS},
    **{f"{prefix}{n}": f"float{n}" for prefix in ("f", "fp") for n in (16, 32, 64)},
    **{name.replace("_", ""): name for name in _BITS},
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bf16": "bfloat16",
    "long": "int64",
    "boolean": "bool",
    "bool_": "bool",
    "bin": "uint1",
    "q78": "int16",
    "str": "string",
    "object": "string",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e8m0": "float8_e8m0fnu",
    "f4e2m1": "float4_e2m1fn",
    "float8e8m0": "float8_e8m0fnu",
    "float4e2m1": "float4_e2m1fn",
}
_STRUCT_CODES = {
    "bool": "?",
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
}
_INTEGER_RANGES = {
    **{f"int{n}": (-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in _SIGNED_WIDTHS},
    **{f"uint{n}": (0, 2**n - 1) for n in _UNSIGNED_WIDTHS},
}
_FLOATS = frozenset(name for name in _BITS if "float" in name or name == "nf4")


def normalize(name: str) -> str:
    """Our name for a dtype, from any of its usual spellings: `FP32`, `f32`, `torch.float32`."""
    found = _NAMES.get(name) or _NAMES.get(name.strip().lower().removeprefix("torch."))
    if found is None:
        message = f"expected a dtype such as 'float32', found {quote(name)}{suggestion(name, _BITS)}"
        raise InvalidInputsError(message, expected="a dtype", found=name)
    return found


def is_dtype(name: object) -> bool:
    return isinstance(name, str) and name in _BITS


def bits(dtype: str | None) -> int | None:
    """The bits of one element, or None where they aren't fixed or known."""
    return _BITS.get(dtype or "")


def is_float(dtype: str | None) -> bool:
    return dtype in _FLOATS


def is_integer(dtype: str | None) -> bool:
    return dtype in _INTEGER_RANGES


def integer_range(dtype: str | None) -> tuple[int, int] | None:
    return _INTEGER_RANGES.get(dtype or "")


def decode(data: bytes, dtype: str | None) -> tuple[int | float, ...] | None:
    """The numbers in little-endian bytes. None for a dtype that never holds sizes, or a length that doesn't fit."""
    if dtype == "bfloat16" and not len(data) % 2:
        # A bfloat16 is the upper half of a float32.
        return decode(b"".join(b"\0\0" + data[i : i + 2] for i in range(0, len(data), 2)), "float32")
    code = _STRUCT_CODES.get(dtype or "")
    if code is None or len(data) % struct.calcsize(code):
        return None
    values = struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data)
    return tuple(map(int, values)) if dtype == "bool" else values


def round_float(value: float, dtype: str | None) -> float | None:
    """The nearest number of a float dtype, float32 where it isn't known. None for the rare formats."""
    if dtype == "bfloat16":
        return _round_to_bfloat16(value)
    code = _STRUCT_CODES.get(dtype or "float32")
    if code is None:
        return None
    try:
        return float(struct.unpack(f"<{code}", struct.pack(f"<{code}", value))[0])
    except (OverflowError, struct.error):
        return copysign(inf, 1 if value > 0 else -1)


def _round_to_bfloat16(value: float) -> float | None:
    single = round_float(value, "float32")
    if single is None or not isfinite(single):
        return single
    # The upper half of a float32's bits, rounded to the nearest, and a tie to the even one.
    pattern = int.from_bytes(struct.pack("<f", single), "little")
    upper = round(pattern / (1 << 16))
    return float(struct.unpack("<f", (upper << 16).to_bytes(4, "little"))[0])
