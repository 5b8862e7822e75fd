"""A model's cost, as the command prints it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from shapeinfer import ModelResult
from shapeinfer.analysis.cost.answer import Cost
from shapeinfer.analysis.result import walk_of
from shapeinfer.analysis.usual_sizes import working_example
from shapeinfer.analysis.wording import byte_text, size_flag
from shapeinfer.cli.findings import problem_section, symbol_section
from shapeinfer.cli.module_tree import Evaluator, module_table
from shapeinfer.cli.terminal import plain, styled, table
from shapeinfer.dims import Dim, evaluate, is_vague, names_in

_LABELS = {
    "macs": "multiply-accumulates",
    "parameters": "parameters",
    "parameter_bytes": "parameter bytes",
    "input_bytes": "input bytes",
    "output_bytes": "output bytes",
    "peak_activation_bytes": "peak activation bytes",
}
_FORMULA_WIDTH = 66
_MAX_MACS_LINES = 5
_LINE_WIDTH = 100
_NO_FOOTPRINT = "Bytes are arithmetic on tensors. A runtime's footprint differs, and may be several times as large."


def cost_sections(answer: Cost, result: ModelResult, depth: int | None) -> list[list[str]]:
    problems = problem_section([problem.to_json() for problem in answer.problems])
    if not result.ok:
        return [problems, [plain(suggestion.text) for suggestion in result.suggestions]]

    # Shares and sizes read better as numbers, so formulas are also shown at one set of sizes.
    walk = walk_of(result)
    heading, verdict = [], []
    if answer.at_largest:
        sizes = answer.at_largest["sizes"]
        heading = [plain(f"Numbers are for {size_flag(walk.sizes | sizes)}.")]
        verdict = [styled(plain(f"The largest {next(iter(sizes))} within the budget is {answer.largest}."))]
    else:
        needs = [condition.predicate for condition in answer.conditions if not is_vague(condition.predicate)]
        if sizes := working_example(walk, needs) or {}:
            heading = [plain(f"Numbers are for an example, {size_flag(walk.sizes | sizes)}.")]
    number = partial(_number, sizes)
    unknown = {name: info.to_json() for name, info in answer.symbols.items() if name in names_in(answer.macs)}
    return [
        module_table(answer.modules, answer.macs, depth, number),
        _totals(answer, number),
        [*heading, *_conditions(answer), *_missing_weights(answer), _NO_FOOTPRINT],
        symbol_section({name: info for name, info in unknown.items() if info.get("cause")}),
        problems,
        verdict,
    ]


def _number(sizes: Mapping[str, int], dim: Dim) -> int | None:
    return evaluate(dim, sizes) if names_in(dim) <= sizes.keys() else None


def _totals(answer: Cost, number: Evaluator) -> list[str]:
    rows = []
    for name, label in _LABELS.items():
        figure = getattr(answer, name)
        count = number(figure)
        amount = "varies" if count is None else _amount(name, count)
        if count is not None and name in answer.incomplete:
            amount = f"at least {amount}" if count else "unknown"
        first, *rest = _formula_lines(figure, _MAX_MACS_LINES if name == "macs" else 1)
        rows += [(label, amount, first), *(("", "", line) for line in rest)]
    return table(rows, right=(1,))


def _amount(name: str, count: int) -> str:
    return byte_text(count) if name.endswith("bytes") else f"{count:,}"


def _formula_lines(figure: Dim, most: int) -> list[str]:
    if isinstance(figure, int):
        return [""]
    terms = _terms(str(figure))
    lines = [terms[0]]
    for term in terms[1:]:
        if len(f"{lines[-1]} + {term}") <= _FORMULA_WIDTH:
            lines[-1] += f" + {term}"
        else:
            lines.append(f"  + {term}")
    fits = len(lines) <= most and max(map(len, lines)) <= _FORMULA_WIDTH
    return lines if fits else ["(a long formula: --json has it)"]


def _terms(formula: str) -> list[str]:
    """A formula, cut where a line may break: at each `+` that is inside one pair of brackets at most."""
    terms: list[str] = []
    depth = 0
    for piece in formula.split(" + "):
        if depth > 1:
            terms[-1] += f" + {piece}"
        else:
            terms.append(piece)
        depth += piece.count("(") - piece.count(")")
    return terms


def _missing_weights(answer: Cost) -> list[str]:
    if answer.parameters != 0 or answer.macs == 0 or "parameters" in answer.incomplete:
        return []
    return ["The file stores no weights. Any that it generates, or takes as inputs, don't count as parameters."]


def _conditions(answer: Cost) -> list[str]:
    conditions = [condition for condition in answer.conditions if not is_vague(condition.predicate)]
    if not conditions:
        return []
    line = f"Formulas hold where {'; '.join(condition.expr for condition in conditions)}."
    if len(line) > _LINE_WIDTH:
        line = "Formulas hold at the sizes that the model accepts: `shapeinfer sizes` lists them."
    return [plain(line)]
