"""Writing small TensorFlow Lite files, with the schema's package alone."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
import tflite


@dataclass(eq=False)
class T:
    """A tensor. A name among its sizes varies, and one with `data` is a constant."""

    shape: tuple = ()
    dtype: str = "float32"
    data: np.ndarray | None = None
    name: str | None = None
    is_variable: bool = False


@dataclass
class Op:
    """`options` is the name of the options' table and its fields, or the bytes of a custom operator."""

    type: str
    inputs: list
    outputs: list
    options: tuple | bytes | None = None


@dataclass
class Subgraph:
    inputs: list
    operators: list
    outputs: list
    tensors: list = field(init=False)

    def __post_init__(self):
        operands = [tensor for op in self.operators for tensor in (*op.inputs, *op.outputs) if tensor]
        self.tensors = list(dict.fromkeys([*self.inputs, *operands, *self.outputs]))

    def indices(self, tensors):
        return [-1 if tensor is None else self.tensors.index(tensor) for tensor in tensors]


def const(value, dtype="int32"):
    data = np.array(value, dtype)
    return T(data.shape, dtype, data)


def weights(*shape):
    return const(np.zeros(shape), "float32")


class _Writer(flatbuffers.Builder):
    def table(self, kind, **fields):
        getattr(tflite, f"{kind}Start")(self)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name.title().replace('_', '')}")(self, value)
        return getattr(tflite, f"{kind}End")(self)

    def numbers(self, values, dtype="int32"):
        return self.CreateNumpyVector(np.array(values, dtype))

    def tables(self, offsets):
        self.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.PrependUOffsetTRelative(offset)
        return self.EndVector()

    def buffer(self, data):
        self.Prep(16, len(data))
        return self.table("Buffer", data=self.CreateByteVector(data))

    def tensor(self, tensor, index, buffer):
        return self.table(
            "Tensor",
            name=self.CreateString(f"t{index}" if tensor.name is None else tensor.name),
            shape=self.numbers([1 if isinstance(size, str) else size for size in tensor.shape]),
            shape_signature=self.numbers([-1 if isinstance(size, str) else size for size in tensor.shape]),
            type=getattr(tflite.TensorType, tensor.dtype.upper()),
            buffer=buffer,
            is_variable=tensor.is_variable,
        )

    def options(self, options):
        if options is None:
            return {}
        if isinstance(options, bytes):
            return {"custom_options": self.CreateByteVector(options)}
        kind, given = options
        union = "builtin_options" if hasattr(tflite.BuiltinOptions, kind) else "builtin_options2"
        members = getattr(tflite, union.title().replace("_", ""))
        fields = {}
        for name, value in given.items():
            if isinstance(value, list):
                value = self.numbers(value, "int64" if kind.startswith("Stablehlo") else "int32")
            fields[name] = self.CreateString(value) if isinstance(value, str) else value
        return {union: self.table(kind, **fields), f"{union}_type": getattr(members, kind)}

    def code(self, name):
        number = getattr(tflite.BuiltinOperator, name, tflite.BuiltinOperator.CUSTOM)
        custom = {} if hasattr(tflite.BuiltinOperator, name) else {"custom_code": self.CreateString(name)}
        version = 2 if name == "BROADCAST_TO" else 1  # it has no first version
        codes = {"builtin_code": number, "deprecated_builtin_code": min(number, 127)}
        return self.table("OperatorCode", version=version, **codes, **custom)


def file_of(*subgraphs):
    writer = _Writer()
    constants = [tensor for graph in subgraphs for tensor in graph.tensors if tensor.data is not None]
    buffers = [writer.table("Buffer"), *[writer.buffer(tensor.data.tobytes()) for tensor in constants]]
    types = list(dict.fromkeys(op.type for graph in subgraphs for op in graph.operators))
    tables = []
    for graph in subgraphs:
        tensors = [
            writer.tensor(tensor, index, 0 if tensor.data is None else constants.index(tensor) + 1)
            for index, tensor in enumerate(graph.tensors)
        ]
        operators = [
            writer.table(
                "Operator",
                opcode_index=types.index(op.type),
                inputs=writer.numbers(graph.indices(op.inputs)),
                outputs=writer.numbers(graph.indices(op.outputs)),
                **writer.options(op.options),
            )
            for op in graph.operators
        ]
        ends = {name: writer.numbers(graph.indices(getattr(graph, name))) for name in ("inputs", "outputs")}
        tables.append(
            writer.table("SubGraph", tensors=writer.tables(tensors), operators=writer.tables(operators), **ends)
        )
    codes = writer.tables([writer.code(name) for name in types])
    root = writer.table(
        "Model", version=3, operator_codes=codes, subgraphs=writer.tables(tables), buffers=writer.tables(buffers)
    )
    writer.Finish(root, b"TFL3")
    return bytes(writer.Output())
