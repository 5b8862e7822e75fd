"""The PyTorch plugin beside PyTorch's own ways to a shape."""

from __future__ import annotations

import io
import lzma
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import shapeinfer
from benchmarks.speed.measuring import Row, best_of

ONE_SHOTS = 500
_BOUND = 0.1
_PROGRAMS = ("cond", "resnet", "bert")  # PyTorch takes far longer to load those with many guards


def rows(cases: Path, repeats: int) -> list[Row]:
    if find_spec("torch") is None:
        print("torch isn't installed, so the part `torch` is skipped.", file=sys.stderr)
        return []
    torch = import_module("torch")
    measured = [_one_shot(torch, repeats)]
    folder = cases / "torch-programs"
    if not folder.is_dir():
        print(f"{folder} is missing, so exported programs aren't measured.", file=sys.stderr)
        return measured
    return measured + [_program(torch, folder, name, repeats) for name in _PROGRAMS]


def _one_shot(torch: Any, repeats: int) -> Row:
    params = {"in_channels": 3, "out_channels": 64, "kernel_size": 7, "stride": 2, "padding": 3}
    shapes = [(1, 3, 224 + index, 224) for index in range(ONE_SHOTS)]

    def ours() -> list[Any]:
        return [shapeinfer.infer("Conv2d", [shape], params, domain="torch").shapes[0] for shape in shapes]

    def theirs() -> list[Any]:
        return [torch.nn.Conv2d(**params, device="meta")(torch.empty(shape, device="meta")).shape for shape in shapes]

    if ours() != theirs():
        raise AssertionError("PyTorch gives other shapes")
    own, peer = best_of(repeats, lambda: ours, lambda: theirs)
    return Row("One-shot Conv2d", own / ONE_SHOTS, "PyTorch's meta device", peer / ONE_SHOTS, _BOUND)


def _program(torch: Any, folder: Path, name: str, repeats: int) -> Row:
    archive = lzma.decompress((folder / f"{name}.pt2.xz").read_bytes())

    def ours() -> object:
        result = shapeinfer.load(archive).infer()
        result.raise_for_errors()
        return result.tensors

    def theirs() -> object:
        return torch.export.load(io.BytesIO(archive))

    own, peer = best_of(repeats, lambda: ours, lambda: theirs)
    return Row(f"Load and infer {name}.pt2", own, "torch.export.load", peer, _BOUND)
