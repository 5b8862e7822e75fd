"""The built-in types, one file per family."""

from shapeinfer.core.rule import rules_in

RULES = rules_in()
