"""One rule, called once: tensors, the context, rules and layers. `shapeinfer` itself has the public names."""
