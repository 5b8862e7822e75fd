"""Holding shapeinfer's answers against the arrays that onnxruntime computed."""

import math
from collections import Counter
from functools import cache
from typing import NamedTuple

import shapeinfer
from shapeinfer.dims import Expr, names_in

from . import arithmetic, branching, computing, moving
from .draft import NAMES, Draft
from .engine import RefusedError

_RECIPES = [*moving.RECIPES, *computing.RECIPES, *branching.RECIPES]


class Finding(NamedTuple):
    tensor: str
    what: str
    detail: str


def generate(seed):
    draft = Draft(seed)
    wanted = len(draft.data) + draft.rng.randint(3, 7)
    recipes, tries = ([arithmetic.long_chain], 2) if draft.only_sizes else (_RECIPES, 30)
    for _ in range(tries):
        before = len(draft.steps)
        try:
            made = draft.rng.choice(recipes)(draft)
        except RefusedError:
            del draft.steps[before:]
            continue
        # An empty tensor is a dull thing to build on, and other sizes give enough of them.
        made = [made] if isinstance(made, str) else made
        draft.data += [name for name in made if draft.arrays[name].size or draft.chance(0.1)]
        if len(draft.data) >= wanted:
            break
    return draft


def sizes_to_try(draft):
    rng, own = draft.rng, draft.sizes
    yield own
    yield dict.fromkeys(NAMES, 1)
    yield own | {rng.choice(NAMES): 1}
    yield own | {rng.choice(NAMES): rng.randint(13, 50)}
    for _ in range(3):
        yield {name: rng.randint(1, 11) for name in NAMES}
    for _ in range(4 * draft.only_sizes):
        yield {
            name: rng.choice([rng.randint(1, 100), 30 * rng.randint(1, 100), rng.randint(1, 5000)]) for name in NAMES
        }
    yield own | {"N": 0}
    yield {name: rng.choice([0, 1, 2, own[name]]) for name in NAMES} | {rng.choice(NAMES[1:]): 0}


@cache
def _compiled(text):
    return compile(text, "<formula>", "eval")


def evaluate(formula, sizes):
    """By its printed text, as a user would."""
    try:
        return eval(_compiled(str(formula)), {"__builtins__": {"min": min, "max": max}}, sizes)
    except ZeroDivisionError:
        return None


def _compare_size(dim, size, known, symbols):
    """Why `dim` isn't `size`, if it isn't. A `_` name takes its value where it first stands alone."""
    if (name := str(dim)) in symbols and name not in known:
        known[name] = size
        info = symbols[name]
        return None if info.min <= size <= (size if info.max is None else info.max) else f"{name} has bounds {info}"
    if names_in(dim) <= known.keys() and evaluate(dim, known) != size:
        return f"{dim} gives {evaluate(dim, known)}, not {size}"
    return None


def _compare_tensor(tensor, array, known, symbols):
    if tensor.dtype not in (None, array.dtype.name.replace("object", "string")):
        return "dtype", f"{tensor.dtype}, not {array.dtype}"
    if tensor.shape is None:
        return None
    if tensor.rank != array.ndim:
        return "rank", f"{tensor.shape}, not {array.shape}"
    for dim, size in zip(tensor.shape, array.shape, strict=True):
        if fault := _compare_size(dim, size, known, symbols):
            return "shape", f"{tensor.shape}: {fault}"
    for element, actual in zip(tensor.value or (), array.flat, strict=False):
        if isinstance(element, int | Expr) and (fault := _compare_size(element, actual.item(), known, symbols)):
            return "value", fault
        if isinstance(element, float) and math.isfinite(actual) and not math.isclose(element, actual, rel_tol=1e-5):
            return "value", f"{element}, not {actual}"
    if isinstance(span := tensor.content, shapeinfer.Span) and array.size:
        for end, actual in ((span.low, array.min()), (span.high, array.max())):
            if names_in(end) <= known.keys() and evaluate(end, known) != actual:
                return "value", f"{span} doesn't end at {actual}"
    return None


def compare(result, steps, arrays, sizes, tally):
    """The first thing that is wrong with a result, or None. `tally` counts the exact tensors and the vague ones."""
    known = dict(sizes)
    errors = {problem.layer: problem.message for problem in result.problems if problem.severity == "error"}
    for node in (step.node for step in steps):
        if node.name in errors:
            return Finding(node.output[0], "error", errors[node.name])
        for name in node.output:
            tensor = result[name]
            if fault := _compare_tensor(tensor, arrays[name], known, result.symbols):
                return Finding(name, *fault)
            exact = tensor.shape is not None and all(names_in(dim) <= sizes.keys() for dim in tensor.shape)
            tally["exact" if exact and tensor.dtype else "vague"] += 1
        for condition in result.conditions:
            checkable = condition.layer == node.name and names_in(condition.predicate) <= known.keys()
            if checkable and not evaluate(condition.expr, known):
                return Finding(node.output[0], "condition", f"{condition.expr} ({condition.reason})")
    return None


def check(seed):
    """A message for each size at which a seed's graph is inferred wrongly, and the count of exact and vague tensors."""
    draft, messages, tally = generate(seed), [], Counter()
    load = cache(lambda steps: shapeinfer.load(draft.model(steps)))

    program = cache(lambda steps: load(steps).compile())

    @cache
    def symbolic(steps, with_zero):
        shapes = {x: [f"{d}:0.." if d in NAMES else d for d in dims] for x, dims in draft.inputs.items()}
        return load(steps).infer(shapes if with_zero else None)

    for sizes in sizes_to_try(draft):
        steps, arrays = draft.run(sizes)
        if not steps:
            continue
        results = {
            "concrete": load(steps).infer({name: arrays[name].shape for name in draft.inputs}),
            "symbolic": symbolic(steps, 0 in sizes.values()),
        }
        if results["concrete"].ok:
            compiled = program(steps)
            results["compiled"] = compiled({name: sizes[name] for name in compiled.symbols})
        for mode, result in results.items():
            if finding := compare(result, steps, arrays, sizes, tally):
                type = next(step.node.op_type for step in steps if finding.tensor in step.node.output)
                heading = f"{type}: wrong {mode} {finding.what}\n  seed {seed} at {sizes}: {finding.detail}"
                messages.append(f"{heading}\n{draft.history(finding.tensor, arrays)}")
                break
    return messages, tally
