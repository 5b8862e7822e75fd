"""The functions of keras.ops, as the types `ops.NAME`.

A saved model names an operation by its class. Where that isn't the function's name in snake case, it is an alias.
"""
