"""In-place operators, and the tensors whose elements they change."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer_torch.files.schema import Node
from shapeinfer_torch.files.values import Reference, flattened, value_of


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These in-place forms change a tensor's shape or its flags, and none of its elements.
KEEP_ELEMENTS = _names("""
    as_strided_ detach_ requires_grad_ resize_ resize_as_ squeeze_ swapaxes_ swapdims_ t_ transpose_ unsqueeze_
""")
# The outputs of these may share memory with their first argument.
_VIEWS = KEEP_ELEMENTS | _names("""
    _unsafe_view alias as_strided broadcast_to chunk contiguous detach diagonal dropout expand expand_as flatten mT
    moveaxis movedim narrow numpy_T permute ravel reshape reshape_as select slice split split_with_sizes squeeze
    swapaxes swapdims t tensor_split to transpose type_as unbind unflatten unfold unsqueeze view view_as
""")
_IN_PLACE_OPERATORS = {
    "__iand__": "__and__",
    "__ior__": "__or__",
    "__ixor__": "__xor__",
    "__ilshift__": "__lshift__",
    "__irshift__": "__rshift__",
}


def plain_form(operator: str) -> str | None:
    """`add` for `add_`. None for an operator that isn't in place."""
    if operator.endswith("__"):
        return _IN_PLACE_OPERATORS.get(operator)
    return operator[:-1] if operator.endswith("_") else None


def overwritten(nodes: Sequence[Node]) -> set[str]:
    """The tensors that are written to, themselves or through a view, as in `x[0] = 1`.

    Later nodes read such a tensor by its old name, so the value that it was made with must not be followed.
    """
    names: set[str] = set()
    for node in reversed(nodes):
        if not node["inputs"]:
            continue
        if "higher_order" in node["target"]:
            names |= _overwritten_operands(node)
            continue
        operator = node["target"].removeprefix("torch.ops.aten.").partition(".")[0]
        writes = plain_form(operator) is not None and operator not in KEEP_ELEMENTS
        if not writes and not (names and operator in _VIEWS):
            continue
        outputs = {output.name for output in flattened(node["outputs"]) if isinstance(output, Reference)}
        first = value_of(node["inputs"][0]["arg"])
        if isinstance(first, Reference) and (writes or outputs & names):
            names |= {first.name, *outputs}
    return names


def _overwritten_operands(node: Node) -> set[str]:
    """A wrapper's operands are its last arguments, and its graph may write to them."""
    arguments = [given["arg"] for given in node["inputs"]]
    names = set()
    for argument in arguments:
        if "as_graph" in argument and ".wrap_" in node["target"]:
            graph = argument["as_graph"]["graph"]
            inside = overwritten(graph["nodes"])
            for inner, outer in zip(reversed(flattened(graph["inputs"])), reversed(flattened(arguments)), strict=False):
                if isinstance(inner, Reference) and isinstance(outer, Reference) and inner.name in inside:
                    names.add(outer.name)
    return names
