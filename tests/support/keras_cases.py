"""How our answers for a Keras type are compared with Keras's. It imports no Keras."""

import shapeinfer
import torch_cases


def check(request, expect):
    """Assert that we give Keras's shapes, dtypes and refusals, and for a layer its `count_params()`."""
    torch_cases.check(request, expect)
    if "parameters" in expect:
        result = shapeinfer.infer(request["type"], request["inputs"], request["params"], domain="keras")
        assert shapeinfer.layer_cost(result).parameters == expect["parameters"], f"{request}: Keras gives {expect}"
