"""What a model costs: its multiply-accumulates, parameters and bytes, as numbers or as formulas in the input sizes."""
