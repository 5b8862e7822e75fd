from harness import HAS_ONNXRUNTIME

# These files can't be imported without onnxruntime. In the others, a test is skipped when it comes to run a model.
_COMPARISONS = [
    "models/test_objects.py",
    "models/test_values.py",
    "test_attributes.py",
    "test_computed_indices.py",
    "test_differential.py",
    "test_kernel_checks.py",
    "test_lax_kernels.py",
    "test_microsoft.py",
    "test_microsoft_models.py",
    "test_ml.py",
    "test_standard_runtime.py",
]
collect_ignore = [] if HAS_ONNXRUNTIME else _COMPARISONS
