"""No modules import each other in a circle, counting imports inside functions and those for type checking."""

from graphlib import TopologicalSorter

import grimp

from harness import PLUGINS

PACKAGES = ["shapeinfer", "shapeinfer_api", *[f"shapeinfer_{folder.name}" for folder in PLUGINS]]


def unit(module):
    """The algebra's modules refer to each other as its expressions do, so they count as one."""
    return "shapeinfer.dims" if module.startswith("shapeinfer.dims.") else module


def test_there_is_no_import_cycle_outside_the_algebra():
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=False, cache_dir=None)
    imports = {}
    for module in graph.modules:
        imported = set(map(unit, graph.find_modules_directly_imported_by(module)))
        imports.setdefault(unit(module), set()).update(imported - {unit(module)})
    order = list(TopologicalSorter(imports).static_order())  # it raises with the cycle, where there is one
    assert order.index("shapeinfer.graph.walk") < order.index("shapeinfer.analysis.result")
