"""TensorFlow's operations, one module for each family.

A rule follows its operation's definition, as `tf.raw_ops` shows it: the inputs in their order, and the attributes under
their names and with their defaults, since files may leave those out. It refuses what the kernel on the CPU refuses.
"""
