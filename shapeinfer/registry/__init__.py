"""The holder of types and formats, and how plugins get into it. The names here describe what a registry holds."""

from shapeinfer.registry.catalog import plugin_list, type_details, type_list

__all__ = ["plugin_list", "type_details", "type_list"]
