"""The built-in types, one file per family."""

from shapeinfer.core.rule import rules_in
from shapeinfer.layers import boundary, elementwise, joining, reshaping, same_shape, windows

RULES = rules_in(boundary, elementwise, joining, reshaping, same_shape, windows)
