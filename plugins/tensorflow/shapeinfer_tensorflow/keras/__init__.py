"""The layers and operations of Keras, and its model files."""
