"""The operations of TensorFlow, and the formats GraphDef and SavedModel."""
