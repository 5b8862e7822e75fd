"""The machinery behind the top-level names. Nothing here is public under this path."""
