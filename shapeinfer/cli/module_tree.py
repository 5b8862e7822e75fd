"""A cost's modules as a table that fits a screen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import inf
from typing import NamedTuple, TypeAlias

from shapeinfer.cli.findings import shape_text
from shapeinfer.cli.terminal import table
from shapeinfer.dims import Dim, is_vague
from shapeinfer.reports import ModuleCost
from shapeinfer.shapes import Shape

# A figure at the sizes that the table is for. None where it depends on more than these.
Evaluator: TypeAlias = Callable[[Dim], int | None]

_MAX_ROWS = 18
_MIN_ROWS = 5  # a depth with fewer says too little
_MAX_SHAPE_WIDTH = 52


@dataclass
class _Tree:
    module: ModuleCost
    children: list[_Tree] = field(default_factory=list)


class _Row(NamedTuple):
    label: str
    module: ModuleCost
    copies: int  # how many equal modules it stands for


def module_table(modules: Sequence[ModuleCost], macs: Dim, depth: int | None, number: Evaluator) -> list[str]:
    """Without a `depth`, it goes as deep as fits. Modules with neither parameters nor work are left out."""
    trees = _trees([module for module in modules if module.macs != 0 or module.parameters != 0])
    notes = []
    if depth is None:
        depth = _depth_that_fits(trees, max((module.depth for module in modules), default=1))
        everything = _all_rows(trees, depth)
        rows = _dearest(everything, number)
        if len(rows) < len(everything):
            notes.append(f"{len(everything) - len(rows)} smaller modules aren't shown: --depth {depth} lists all.")
    else:
        rows = _all_rows(trees, depth)

    total = number(macs)
    has_long_shape = any(len(_shape_cell(row.module.shape)) > _MAX_SHAPE_WIDTH for row in rows)
    cells = []
    for label, module, count in rows:
        shape = _shape_cell(module.shape, number if has_long_shape else None)
        parameters, work = number(count * module.parameters), number(count * module.macs)
        share = f"{work / total:.1%}" if work and total else ""
        cells.append((label, shape, _cell(parameters), _cell(work), share))
    return [*table(cells, ("module", "output shape", "parameters", "MACs", "share"), right=(2, 3, 4)), *notes]


def _shape_cell(shape: Shape | None, number: Evaluator | None = None) -> str:
    """A size that the inputs don't give is a question mark."""
    if shape is None:
        return ""
    sizes = [None if is_vague(size) else size for size in shape]
    if number is not None:
        sizes = [size if size is None or (known := number(size)) is None else known for size in sizes]
    return shape_text("?" if size is None else size for size in sizes)


def _cell(count: int | None) -> str:
    if count is None:
        return "varies"
    return f"{count:,}" if count else ""


def _trees(modules: Sequence[ModuleCost]) -> list[_Tree]:
    """The modules come with each before those inside it."""
    levels: list[list[_Tree]] = [[]]
    for module in modules:
        tree = _Tree(module)
        del levels[module.depth :]
        levels[-1].append(tree)
        levels.append(tree.children)
    return levels[0]


def _depth_that_fits(trees: Sequence[_Tree], deepest: int) -> int:
    count = len(_all_rows(trees, 1))
    for depth in range(1, deepest):
        deeper = len(_all_rows(trees, depth + 1))
        if deeper > _MAX_ROWS and count >= _MIN_ROWS:
            return depth
        count = deeper
    return deepest


def _dearest(rows: list[_Row], number: Evaluator) -> list[_Row]:
    """As many rows as fit. A module costs no less than one inside it, so it stays where that does."""

    def rank(index: int) -> tuple[float, int]:
        _, module, count = rows[index]
        work = number(count * module.macs)
        return -(inf if work is None else work), -(number(count * module.parameters) or 0)

    return [rows[index] for index in sorted(sorted(range(len(rows)), key=rank)[:_MAX_ROWS])]


def _all_rows(trees: Sequence[_Tree], depth: int) -> list[_Row]:
    """A module that is the whole model would only repeat the totals."""
    outer = ""
    while len(trees) == 1 and trees[0].module.depth < depth and _is_only_its_parts(trees[0]):
        outer, trees = f"{trees[0].module.name}.", trees[0].children
    return list(_rows(trees, depth, outer))


def _is_only_its_parts(tree: _Tree) -> bool:
    parts = [child.module for child in tree.children]
    return _figures(tree) == (sum(part.macs for part in parts), sum(part.parameters for part in parts))


def _rows(trees: Sequence[_Tree], depth: int, outer: str = "", indent: str = "", count: int = 1) -> Iterator[_Row]:
    """Numbered neighbours that are equal, as a transformer's layers are, share a row with their sums."""
    for _, group in groupby((tree for tree in trees if tree.module.depth <= depth), _likeness):
        first, *others = group
        label = first.module.name.removeprefix(outer)
        if others:
            label += f" to {others[-1].module.name.removeprefix(outer)}"
        else:
            first = _without_wrappers(first, depth)
            label = first.module.name.removeprefix(outer)
        together = count * (1 + len(others))
        yield _Row(indent + label, first.module, together)
        yield from _rows(first.children, depth, f"{first.module.name}.", f"{indent}  ", together)


def _likeness(tree: _Tree) -> object:
    module = tree.module
    stem = re.sub(r"[0-9]+$", "", module.name)
    return stem, module.shape, module.macs, module.parameters, [_figures(child) for child in tree.children]


def _figures(tree: _Tree) -> tuple[Dim, Dim]:
    return tree.module.macs, tree.module.parameters


def _without_wrappers(tree: _Tree, depth: int) -> _Tree:
    """A module that only wraps another gives its row to that one."""
    while len(tree.children) == 1 and tree.module.depth < depth:
        (inner,) = tree.children
        if _figures(inner) != _figures(tree) or inner.module.shape != tree.module.shape:
            break
        tree = inner
    return tree
