"""The holder of types and formats, and how plugins get into it."""
