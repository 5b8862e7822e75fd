"""Small random models that onnxruntime runs whole, at sizes from 0 to the thousands, to see which sizes it accepts."""
