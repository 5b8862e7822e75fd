"""Which words can name a size."""

import keyword
import re

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,79}")


def is_size_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not keyword.iskeyword(text) and text not in ("min", "max")
