"""LiteRT as the judge. Running this file records its answers for the tests that have no engine."""

import json
import multiprocessing
import os
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tflite_cases import CASES, file_of_case, sizes_of_case

RECORDED = Path(__file__).parents[2] / "plugins/tensorflow/tests/tflite/recorded"


def run(data, inputs):
    """The shape and the dtype of each output, or None where the model fails."""
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=resolver)
    given = {detail["name"]: detail for detail in interpreter.get_input_details()}
    try:
        for name, shape in inputs.items():
            if shape:
                interpreter.resize_tensor_input(given[name]["index"], shape)
        interpreter.allocate_tensors()
        for name, shape in inputs.items():
            interpreter.set_tensor(given[name]["index"], np.ones(shape, given[name]["dtype"]))
        interpreter.invoke()
    except RuntimeError:
        return None
    outputs = interpreter.get_output_details()
    return {detail["name"]: [detail["shape"].tolist(), np.dtype(detail["dtype"]).name] for detail in outputs}


def _send_runs(pipe, data, sizes):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for inputs in sizes:
        pipe.send(run(data, inputs))


def runs_of_case(name, sizes=None):
    """Some kernels abort where they should refuse, so a child process runs them. Its death is a failed run."""
    data, sizes, answers = file_of_case(name), sizes or list(sizes_of_case(name)), []
    context = multiprocessing.get_context("fork")
    while len(answers) < len(sizes):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_send_runs, args=(sender, data, sizes[len(answers) :]))
        child.start()
        sender.close()
        try:
            while len(answers) < len(sizes):
                answers.append(receiver.recv())
        except EOFError:
            answers.append(None)
        child.join()
    return list(zip(sizes, answers, strict=True))


if __name__ == "__main__":
    lines = [json.dumps([name, runs_of_case(name)], separators=(",", ":")) for name in CASES]
    (RECORDED / "operators.jsonl").write_text("\n".join(lines) + "\n")
