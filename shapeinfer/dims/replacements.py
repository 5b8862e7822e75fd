"""The names that equations have eliminated, each with the dim that takes its place."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy

from shapeinfer.dims.expr import Dim
from shapeinfer.dims.rewriting import names_in, substitute
from shapeinfer.dims.tables import appended, updated


class Replacements:
    """Immutable. No dim in it holds an eliminated name.

    Names with one dim form a group, called by its first name. So a thousand equal sizes are rewritten in one step.
    """

    def __init__(self) -> None:
        self._group_of_name: Mapping[str, str] = {}
        self._group_of_dim: Mapping[Dim, str] = {}
        self._dim_of_group: Mapping[str, Dim] = {}
        self._groups_using: Mapping[str, tuple[str, ...]] = {}  # by a name that their dim holds

    def get(self, name: str, /) -> Dim | None:
        group = self._group_of_name.get(name)
        return None if group is None else self._dim_of_group[group]

    def with_entry(self, name: str, dim: Dim) -> Replacements:
        """These, and `dim` in place of one more name."""
        users = self._groups_using.get(name, ())
        changed = {group: substitute(self._dim_of_group[group], {name: dim}) for group in users}
        groups = {value: group for group, value in changed.items()}
        own_group = groups.get(dim, self._group_of_dim.get(dim))
        if own_group is None:
            own_group = groups[dim] = name
            changed[name] = dim

        new: Replacements = copy(self)
        new._group_of_name = updated(self._group_of_name, {name: own_group})
        new._group_of_dim = updated(self._group_of_dim, groups)
        new._dim_of_group = updated(self._dim_of_group, changed)
        for used in names_in(dim) if changed else ():
            fresh = [group for group in changed if used not in names_in(self._dim_of_group.get(group, 0))]
            new._groups_using = appended(new._groups_using, used, *fresh)
        return new
