"""PyTorch's exported programs. An input is the program's JSON, which is put into an archive for each run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from random import Random

from fuzz import values
from fuzz.checks import choices_for, exercise_model
from fuzz.target import ROOT, Target
from shapeinfer_torch.files.archive import archive_of

_TERMS = ("L['x'].size()[0]", "L['x'].size()[2]", "L['x']", "s0", "Symbol('s1')", "0", "1", "(-3)", "0.5", "1e999")
_FORMS = (
    *[f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "//", "%", "/", "**", "==", "!=", "<", "and", "or")],
    *[f"{function}({{}}, {{}})" for function in ("max", "min", "Add", "Mul", "FloorDiv", "Mod", "Pow")],
    "math.trunc({} * {})",
    "(1 if {} else {})",
)


def _seeds() -> Iterator[bytes]:
    for path in sorted((ROOT / "fuzz/seeds").glob("program-*.json")):
        yield path.read_bytes()


def _formula(rng: Random, depth: int = 4) -> str:
    if not depth or rng.random() < 0.25:
        return rng.choice(_TERMS)
    return rng.choice(_FORMS).format(_formula(rng, depth - 1), _formula(rng, depth - 1))


def _mutate(rng: Random, data: bytes) -> bytes:
    program, roll = json.loads(data), rng.random()
    graph = program["graph_module"]["graph"]
    if roll < 0.15:
        program["guards_code"].append(f"{_formula(rng)} >= {_formula(rng)}")
    elif roll < 0.3:
        sizes = graph["tensor_values"]["x"]["sizes"]
        sizes[rng.randrange(len(sizes))] = {"as_expr": {"expr_str": _formula(rng, 2)}}
    elif roll < 0.45:
        rng.choice(graph["nodes"])["target"] = rng.choice(graph["nodes"])["target"]
    elif roll < 0.7:
        arguments = [argument for node in graph["nodes"] for argument in node["inputs"]]
        rng.choice(arguments)["arg"] = rng.choice(arguments)["arg"]
    else:
        values.mutate(rng, program)
    return json.dumps(program).encode()


def _run(data: bytes) -> None:
    archive, rng = bytearray(archive_of(data)), choices_for(data)
    if rng.random() < 0.1:
        archive[-rng.randrange(1, 150)] = rng.randrange(256)  # in the directory at the archive's end
    exercise_model(bytes(archive))


TARGET = Target(_seeds, _mutate, _run, raw_share=0.05)
