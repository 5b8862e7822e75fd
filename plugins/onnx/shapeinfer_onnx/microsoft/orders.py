"""The attributes of the int8 operators that onnxruntime's transformer optimizer writes for cuBLASLt."""

# Each names a tensor's order in memory, which changes no shape.
ORDERS = ("order_A", "order_B", "order_X", "order_Y", "order_input", "order_output", "order_weight")
