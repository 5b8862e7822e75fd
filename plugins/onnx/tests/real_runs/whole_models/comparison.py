"""Holding the stated sizes, and the concrete, symbolic and compiled answers, against what onnxruntime accepts."""

from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime

import shapeinfer

from ..comparison import compare, evaluate
from ..engine import REFUSALS
from . import branches, floats, indices, loops, values
from .differences import is_refused_on_purpose, stacks_no_turns
from .sketch import INPUTS, Sketch

KINDS = {
    "indices": indices.RECIPES,
    "values": values.RECIPES,
    "floats": floats.RECIPES,
    "branches": branches.RECIPES,
    "loops": loops.RECIPES,
}
_LARGEST = 5000
_PLAIN = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
_OPTIMIZED = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL


def _shapes(sizes):
    return {name: [sizes[dim] for dim in dims] for name, dims in INPUTS.items()}


class Engine:
    """A session of onnxruntime."""

    def __init__(self, model, level):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = level
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # Buffers are shared by the shapes that onnx infers, and a wrong guess there would fail a valid run.
        options.enable_mem_reuse = False
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._names = [output.name for output in self._session.get_outputs()]

    def run(self, sizes):
        """The outputs by name and None, or None and the reason for a refusal."""
        feeds = {name: np.ones(shape, np.float32) for name, shape in _shapes(sizes).items()}
        try:
            return dict(zip(self._names, self._session.run(None, feeds), strict=True)), None
        except REFUSALS as error:
            return None, str(error)

    def accepts(self, sizes):
        return self.run(sizes)[0] is not None


class Answers:
    """What shapeinfer says of a model with names for its sizes."""

    def __init__(self, model, may_be_empty):
        inputs = _shapes({name: f"{name}:0.." for name in "NLM"}) if may_be_empty else None
        self.symbolic = model.infer(inputs)
        self.program = model.compile(inputs)
        self.stated = self.program.sizes()

    def allow(self, sizes):
        """Whether the stated rules allow these sizes."""
        if not self.symbolic.ok:
            return False
        if not all(rule.accepts(sizes[name]) for name, rule in self.stated.sizes.items()):
            return False
        return all(evaluate(condition.expr, sizes) for condition in self.stated.joint)

    def compiled(self, sizes):
        try:
            return self.program(sizes)
        except shapeinfer.ShapeInferError:
            return None


def _edge(engine, sizes, name, low, high):
    """Two neighbouring sizes between `low` and `high` of which the engine accepts one, if it accepts one of those."""
    at_low = engine.accepts(sizes | {name: low})
    if at_low == engine.accepts(sizes | {name: high}):
        return []
    while high - low > 1:
        middle = (low + high) // 2
        if engine.accepts(sizes | {name: middle}) == at_low:
            low = middle
        else:
            high = middle
    return [low, high]


def sizes_to_try(rng, engine, stated):
    """Some sizes of every magnitude, and those where the engine or the stated rules change their minds."""

    def draw():
        return rng.choice([rng.randint(1, 4), rng.randint(1, 16), rng.randint(17, 600), rng.randint(257, _LARGEST)])

    found = [{"N": 1, "L": 1, "M": 1}]
    found += [{"N": rng.randint(1, 4), "L": draw(), "M": draw()} for _ in range(8)]
    found += [{"N": rng.randint(1, 3), "L": both, "M": both} for both in (draw(), 6 * rng.randint(50, 800))]
    base = next((sizes for sizes in reversed(found) if engine.accepts(sizes)), found[-1])
    found += [base | {"N": batch} for batch in range(4)]
    found += [{name: rng.choice([0, 0, 1, 2]) for name in base} for _ in range(2)]
    for name in ("L", "M"):
        rule = stated.sizes[name]
        near = [0, 1, 2, base[name] + 1, rule.min - 1, rule.min]
        if rule.max is not None:
            near += [rule.max, rule.max + 1]
        near += _edge(engine, base, name, 1, base[name]) + _edge(engine, base, name, base[name], _LARGEST)
        found += [base | {name: size} for size in near if 0 <= size <= _LARGEST]
    return list({tuple(sizes.values()): sizes for sizes in found}.values())


def _steps(proto, arrays):
    """The nodes as `compare` takes them, each with only the outputs that the engine shows."""
    nodes = [(node.name, [name for name in node.output if name in arrays]) for node in proto.graph.node]
    return [SimpleNamespace(node=SimpleNamespace(name=name, output=shown)) for name, shown in nodes if shown]


def _first_error(result):
    return next(f"{problem.layer}: {problem.message}" for problem in result.problems if problem.severity == "error")


def _fault_where_it_ran(proto, concrete, answers, arrays, sizes, tally):
    if not concrete.ok:
        return f"concrete refuses sizes that run: {_first_error(concrete)}"
    if not answers.allow(sizes):
        return f"the rules leave out sizes that run: {answers.stated}"
    compiled = answers.compiled(sizes)
    if compiled is None:
        return "compiled refuses sizes that run"
    for mode, result in {"concrete": concrete, "symbolic": answers.symbolic, "compiled": compiled}.items():
        counts = Counter()
        if finding := compare(result, _steps(proto, arrays), arrays, sizes, counts):
            return f"wrong {mode} {finding.what}: {finding.tensor}: {finding.detail}"
        tally.update({f"{mode} {name}": count for name, count in counts.items()})
    return None


def _fault_where_it_failed(proto, model, concrete, answers, reason, sizes):
    if answers.allow(sizes) and answers.stated.complete:
        return f"complete rules allow sizes that fail: {answers.stated}\n{reason}"
    if concrete.ok and model.compile(_shapes(sizes)).sizes().complete:
        return f"a complete concrete answer allows sizes that fail: {reason}"
    if concrete.ok and not answers.allow(sizes) and not stacks_no_turns(proto, concrete):
        return f"concrete allows sizes that the rules leave out: {answers.stated}\n{reason}"
    if concrete.ok != (answers.compiled(sizes) is not None):
        return f"compiled and concrete disagree: {reason}"
    return None


def check(kind, seed):
    """A message for each size at which a seed's model is answered wrongly, and counts of what was compared."""
    sketch = Sketch(f"{kind} {seed}")
    sketch.rng.choice(KINDS[kind])(sketch)
    if sketch.chance(0.15):
        sketch.rng.choice(KINDS[kind])(sketch)
    proto = sketch.model()
    file = proto.SerializeToString()
    try:
        # Only float arithmetic comes out differently in a session that optimizes.
        engines = [Engine(file, level) for level in ([_PLAIN, _OPTIMIZED] if kind == "floats" else [_PLAIN])]
    except REFUSALS:
        return [], Counter(["not loaded"])

    model = shapeinfer.load(file)
    answers_for = cache(lambda may_be_empty: Answers(model, may_be_empty))
    stated = answers_for(may_be_empty=False).stated
    messages, tally = [], Counter(models=1, complete=int(stated.complete))
    for sizes in sizes_to_try(sketch.rng, engines[0], stated):
        answers = answers_for(may_be_empty=0 in sizes.values())
        concrete = model.infer(_shapes(sizes))
        if is_refused_on_purpose(proto, concrete):
            tally["documented difference"] += 1
            continue
        for engine in engines:
            arrays, reason = engine.run(sizes)
            if arrays is None:
                tally["failed"] += 1
                tally["failed unnoticed"] += concrete.ok
                fault = _fault_where_it_failed(proto, model, concrete, answers, reason, sizes)
            else:
                tally["ran"] += 1
                fault = _fault_where_it_ran(proto, concrete, answers, arrays, sizes, tally)
            if fault:
                messages.append(f"{fault}\n{kind}, seed {seed}, at {sizes}\n{onnx.printer.to_text(proto)}")
    return messages, tally
