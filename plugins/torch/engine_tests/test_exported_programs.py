"""Real modules, exported and then run beside our answers."""

import io

import pytest
import torch
from functorch.experimental import control_flow
from torch import _convolution, _euclidean_dist, nn
from torch._C import _dispatch_get_all_op_names as all_operators
from torch._higher_order_ops.scan import scan
from torch.export import Dim

import shapeinfer
from shapeinfer import InvalidRequestError, UnknownFormatError, UnreadableModelError
from shapeinfer.dims import evaluate, holds
from shapeinfer_torch import load_module
from shapeinfer_torch.dialects import aten


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList(nn.Conv2d(3, 3, 3, padding=1) for _ in range(4))
        self.up = nn.ModuleList(nn.ConvTranspose2d(3, 3, 2, stride=2) for _ in range(4))
        self.merge = nn.Conv2d(6, 3, 1)

    def forward(self, x):
        skips = []
        for down in self.down:
            skips.append(down(x).relu_())
            x = nn.functional.max_pool2d(skips[-1], 2)
        for up in self.up:
            x = self.merge(torch.cat([up(x), skips.pop()], 1))
        return x


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def saved(program):
    buffer = io.BytesIO()
    torch.export.save(program, buffer)
    return buffer.getvalue()


def branch_on_size(x):
    return torch.cond(x.shape[0] > 4, lambda x: x.sum(0), lambda x: x.mean(0), (x,))


def loop(x):
    return torch.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y + x), (torch.tensor(0), x.clone()))[1]


def wrappers(x):
    with torch.no_grad():
        y = x @ x.T
    with torch.autocast("cpu", torch.bfloat16):
        z = y @ y
        with torch.autocast("cpu", enabled=False):
            plain = y @ y
        return z, plain, torch.cat([z, y]), z.prod(0)


def assignment(x):
    positions = torch.arange(x.shape[0]) + 100
    positions[:] = 0
    return x[positions]


def assignment_past_a_wrapper(x):
    outer = torch.full((2,), 100)
    with torch.no_grad():
        inner, view = torch.full((3,), 100), outer[:]
    inner.zero_()
    view.copy_(torch.zeros(2))
    return x[inner], x[outer]


def assignment_through_rare_views(x):
    first, second = torch.full((2, 2), 100), torch.full((2,), 100)
    first.mH.fill_(0)
    torch.atleast_2d(second)[0] = 0
    return x[first], x[second]


def sizes_as_other_numbers(x):
    rows = x.shape[0]
    return torch.full((2,), rows * 1.0), torch.arange(rows * 2.0), torch.full((2,), rows > 3), torch.full((2,), rows)


def mapped(x):
    return control_flow.map(lambda row, whole: whole @ row, x, x + 1)


def scanned(x):
    return scan(lambda total, row: (total + row, torch.outer(total, row)), x.new_zeros(3), x)


def python_branch(x):
    return x[:2] if x.shape[0] > 4 else x


def outputs_of(module, *inputs):
    try:
        outputs = module(*inputs)
    except (AssertionError, RuntimeError):
        return None
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    return [(tuple(output.shape), str(output.dtype).removeprefix("torch.")) for output in outputs]


def answer(result, sizes):
    if result.problems or not all(holds(condition.predicate, sizes) for condition in result.conditions):
        return None
    return [(tuple(evaluate(size, sizes) for size in out.shape), out.dtype) for out in result.outputs.values()]


CONTROL_FLOW = [branch_on_size, loop, mapped, scanned, wrappers, python_branch]
ASSIGNMENTS = [assignment, assignment_past_a_wrapper, assignment_through_rare_views]


@pytest.mark.parametrize("function", [*CONTROL_FLOW, *ASSIGNMENTS, sizes_as_other_numbers])
def test_we_take_the_sizes_that_the_program_takes(function):
    program = torch.export.export(Function(function), (torch.zeros(6, 3),), dynamic_shapes=({0: Dim.DYNAMIC},))
    module = program.module()
    for model in (shapeinfer.load(program), shapeinfer.load(saved(program))):
        for rows in range(1, 9):
            expected = outputs_of(module, torch.zeros(rows, 3))
            assert answer(model.infer(), {"batch": rows}) == expected
            assert answer(model.infer([rows, 3]), {}) == expected


COMPOSITES = {
    "affine_grid": lambda x: nn.functional.affine_grid(x[None, :2], [1, 1, 4, 4], align_corners=False),
    "matrix_power": lambda x: torch.linalg.matrix_power(x, 2),
    "pinv": torch.linalg.pinv,
    "_euclidean_dist": lambda x: _euclidean_dist(x, x),
    "_convolution": lambda x: _convolution(x[None], x[..., None], None, [1], [0], [1], False, [0], 1, *[False] * 4),
}


@pytest.mark.parametrize("name", COMPOSITES)
def test_autocast_reaches_into_an_operator_made_of_others(name):
    function = torch.autocast("cpu", torch.bfloat16)(COMPOSITES[name])
    program = torch.export.export(Function(function), (torch.eye(3),))
    assert answer(shapeinfer.load(program).infer(), {}) == outputs_of(program.module(), torch.eye(3))


def test_every_operator_of_core_aten_has_a_rule():
    names = {name.removeprefix("aten::").partition(".")[0] for name in all_operators() if name.startswith("aten::")}
    core = set()
    for name in names:
        operator = getattr(torch.ops.aten, name)
        if any(torch.Tag.core in getattr(operator, overload).tags for overload in operator.overloads()):
            core.add(name)
    known = {name.partition(".")[0] for rule in aten.rules for name in (rule.name, *rule.aliases)}
    assert len(core) > 150
    assert core - known == set()


def test_guards_find_nested_arguments_and_numbers():
    class Nested(nn.Module):
        def forward(self, Batch, count, flag):
            first, second = Batch["Parts"]
            return first.repeat(count) if flag and second.shape[0] > count else second

    free = ({"Parts": [{0: Dim.DYNAMIC}, {0: Dim.DYNAMIC}]}, Dim.DYNAMIC, None)
    example = ({"Parts": [torch.zeros(3), torch.zeros(9)]}, 4, True)
    program = torch.export.export(Nested(), example, dynamic_shapes=free)
    model = shapeinfer.load(program)
    for size in range(2, 8):
        expected = outputs_of(program.module(), {"Parts": [torch.zeros(2), torch.zeros(size)]}, 4, True)
        inputs = dict(zip(model.input_names, [[2], [size], {"shape": [], "value": [4]}], strict=True))
        assert answer(model.infer(inputs), {}) == expected


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_module_gives_its_valid_sizes(device):
    with torch.device(device):
        module = UNet()
    model = load_module(module, torch.empty(1, 3, 64, 64), {"x": {0: "N", 2: "H", 3: "W"}})
    result, real = model.infer(), UNet()
    for height in range(8, 70, 4):
        expected = outputs_of(real, torch.zeros(2, 3, height, 32))
        assert answer(result, {"N": 2, "H": height, "W": 32}) == expected
    assert model.compile().sizes().complete
    assert "H: a multiple of 16" in str(model.compile().sizes())
    (problem,) = model.infer([1, 3, 40, 32]).problems
    assert "test_exported_programs.py" in problem.message
    assert "torch.cat([up(x), skips.pop()], 1)" in problem.message


def test_a_module_with_only_buffers_may_be_on_the_meta_device():
    module = nn.BatchNorm1d(3, affine=False, device="meta").eval()
    result = load_module(module, torch.empty(2, 3), {"input": {0: "N"}}).infer()
    assert answer(result, {"N": 5}) == [((5, 3), "float32")]


def test_what_cannot_be_loaded_says_what_to_do():
    module = nn.Linear(3, 2)
    with pytest.raises(InvalidRequestError, match="load_module"):
        shapeinfer.load(module)
    with pytest.raises(InvalidRequestError, match="the inputs are input"):
        load_module(module, torch.empty(2, 3), {"x": {0: "N"}})
    with pytest.raises(InvalidRequestError, match="expected axes by input"):
        load_module(module, torch.empty(2, 3), ({0: "N"},))
    with pytest.raises(UnreadableModelError, match="can't trace"):
        load_module(module, torch.empty(2, 4))
    checkpoint = io.BytesIO()
    torch.save(module.state_dict(), checkpoint)
    with pytest.raises(UnknownFormatError, match="checkpoint"):
        shapeinfer.load(checkpoint.getvalue())
