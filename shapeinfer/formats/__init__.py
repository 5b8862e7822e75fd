"""The built-in file formats."""

from shapeinfer.core.format import Format

FORMATS: list[Format] = []
