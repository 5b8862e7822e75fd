"""The classes of keras.layers."""
