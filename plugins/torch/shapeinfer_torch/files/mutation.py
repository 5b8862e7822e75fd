"""In-place operators, and the tensors whose elements they change."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from shapeinfer_torch.files.schema import Argument, FxGraph, Node
from shapeinfer_torch.files.values import Reference, flattened


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These in-place forms change a tensor's shape or its flags, and none of its elements.
KEEP_ELEMENTS = _names("""
    as_strided_ detach_ requires_grad_ resize_ resize_as_ squeeze_ swapaxes_ swapdims_ t_ transpose_ unsqueeze_
""")
# The outputs of these may share memory with their first argument.
_VIEWS = KEEP_ELEMENTS | _names("""
    _conj _neg_view _reshape_alias _unsafe_view adjoint alias alpha_dropout as_strided atleast_1d atleast_2d atleast_3d
    broadcast_tensors broadcast_to cartesian_prod chunk conj conj_physical contiguous detach diagonal dropout dsplit
    expand expand_as feature_alpha_dropout feature_dropout flatten hsplit imag lift lift_fresh linalg_diagonal matrix_H
    meshgrid mH moveaxis movedim mT narrow numpy_T permute pin_memory positive ravel real reshape reshape_as
    resolve_conj resolve_neg select slice split split_with_sizes squeeze sum_to_size swapaxes swapdims t tensor_split to
    transpose type_as unbind unflatten unfold unsafe_chunk unsafe_split unsafe_split_with_sizes unsqueeze view view_as
    view_as_complex view_as_real vsplit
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


def overwritten(nodes: Sequence[Node], later: Collection[str] = ()) -> set[str]:
    """The tensors that are written to, themselves or through a view, as in `x[0] = 1`.

    Later nodes read such a tensor by its old name, so the value that it was made with must not be followed.
    `later` are those that are written to after these nodes.
    """
    names = set(later)
    for node in reversed(nodes):
        if not node["inputs"]:
            continue
        if "higher_order" in node["target"]:
            names |= _overwritten_operands(node, names)
            continue
        operator = node["target"].removeprefix("torch.ops.aten.").partition(".")[0]
        writes = plain_form(operator) is not None and operator not in KEEP_ELEMENTS
        if writes or (names and operator in _VIEWS and not names.isdisjoint(_names_in(node["outputs"]))):
            names |= _names_in([node["inputs"][0]["arg"], *node["outputs"]])
        elif names and operator == "einsum" and not names.isdisjoint(_names_in(node["outputs"])):
            names |= _names_in([given["arg"] for given in node["inputs"]])  # it may only reorder its operand
        elif node["inputs"][-1]["name"] == "out":
            names |= _names_in([node["inputs"][-1]["arg"]])
    return names


def overwritten_results(wrapper: Node, graph: FxGraph, names: Collection[str]) -> set[str]:
    """The results of a wrapper's graph that are among `names` outside it."""
    pairs = zip(flattened(graph["outputs"]), flattened(wrapper["outputs"]), strict=False)
    return _matching(pairs, names)


def _overwritten_operands(node: Node, later: Collection[str]) -> set[str]:
    """A wrapper's operands are its last arguments. Its graph may write to them, or give views of them."""
    arguments = [given["arg"] for given in node["inputs"]]
    names = set()
    for argument in arguments:
        if "as_graph" in argument and ".wrap_" in node["target"]:
            graph = argument["as_graph"]["graph"]
            inside = overwritten(graph["nodes"], overwritten_results(node, graph, later))
            pairs = zip(reversed(flattened(arguments)), reversed(flattened(graph["inputs"])), strict=False)
            names |= _matching(pairs, inside)
    return names


def _matching(pairs: Iterable[tuple[Any, Any]], names: Collection[str]) -> set[str]:
    """The first name of each pair whose second is among `names`."""
    return {
        first.name
        for first, second in pairs
        if isinstance(first, Reference) and isinstance(second, Reference) and second.name in names
    }


def _names_in(arguments: list[Argument]) -> set[str]:
    return {item.name for item in flattened(arguments) if isinstance(item, Reference)}
