"""Flags are integers in ONNX, and onnxruntime's kernels differ in how they read those other than 0 and 1.

`shapeinfer.params.Flag` serves the kernels for which every number but 0 is true.
"""

import re
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator

from shapeinfer.params import Flag


def _is_other_number(given: object) -> bool:
    text = str(given).strip()
    return re.fullmatch(r"-?[0-9]+", text) is not None and int(text) not in (0, 1)


def _others_as_false(given: object) -> object:
    return False if _is_other_number(given) else given


def _refuse_others(given: object) -> object:
    if _is_other_number(given):
        raise ValueError("expected 0 or 1")
    return given


TrueIfOne: TypeAlias = Annotated[Flag, BeforeValidator(_others_as_false)]
ZeroOrOne: TypeAlias = Annotated[Flag, BeforeValidator(_refuse_others)]
