"""Writing small exported programs as PyTorch 2.13 does, without torch."""

import io
import json
import zipfile

FLOAT32, INT64, BOOL, BFLOAT16 = 7, 5, 12, 13


def symbol(name):
    return f"Symbol('{name}', positive=True, integer=True)"


def stored(*sizes, dtype=FLOAT32):
    """A tensor's entry. A size is a number, a symbol's name, or a formula in SymPy's notation."""

    def size(given):
        if isinstance(given, int):
            return {"as_int": given}
        return {"as_expr": {"expr_str": symbol(given) if given.isalnum() else given}}

    return {"dtype": dtype, "sizes": [size(given) for given in sizes], "device": {"type": "cpu"}}


def tensor(name):
    return {"as_tensor": {"name": name}}


def tensors(*names):
    return {"as_tensors": [{"name": name} for name in names]}


def number(name):
    return {"as_sym_int": {"as_name": name}}


def argument(value):
    """Text names a tensor."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return tensor(value)
    if isinstance(value, list):
        items = [{"as_name": item} if isinstance(item, str) else {"as_int": item} for item in value]
        return {"as_sym_ints": items}
    return {f"as_{type(value).__name__}": value}


def node(output, target, /, *unnamed, metadata=None, **named):
    if not target.startswith(("_operator", "torch.")):
        target = f"torch.ops.aten.{target}"
    pairs = [*[("", value) for value in unnamed], *named.items()]
    inputs = [{"name": name, "arg": argument(value)} for name, value in pairs]
    return {"target": target, "inputs": inputs, "outputs": [argument(output)], "metadata": metadata or {}}


def graph(inputs, nodes, values=None):
    outputs = nodes[-1]["outputs"] if nodes else [tensor(name) for name in inputs]
    inputs = [tensor(name) for name in inputs]
    return {"inputs": inputs, "outputs": outputs, "nodes": nodes, "tensor_values": values or {}}


def subgraph(inputs, *nodes):
    return {"as_graph": {"name": "graph", "graph": graph(inputs, list(nodes))}}


def program(inputs, *nodes, ranges=None, guards=(), declared=None):
    """Inputs whose names begin with `p_` are parameters."""
    whole = graph(inputs, list(nodes), inputs | (declared or {}))
    signature = {
        "input_specs": [{"parameter" if name.startswith("p_") else "user_input": {}} for name in inputs],
        "output_specs": [{"user_output": {}} for _ in whole["outputs"]],
    }
    return {
        "graph_module": {"graph": whole, "signature": signature},
        "range_constraints": {name: {"min_val": low, "max_val": high} for name, (low, high) in (ranges or {}).items()},
        "guards_code": list(guards),
        "schema_version": {"major": 8, "minor": 20},
    }


def zipped(members, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as file:
        for name, content in members.items():
            file.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return buffer.getvalue()


def archive(document, method=zipfile.ZIP_STORED):
    return zipped({"net/archive_format": "pt2", "net/models/model.json": document}, method)
