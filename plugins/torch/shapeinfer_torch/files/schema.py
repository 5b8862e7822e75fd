"""The parts of a program's JSON that shapes depend on. Whatever else it holds is passed over."""

from typing import Annotated, Any, NotRequired

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from shapeinfer import UnreadableModelError

_SCHEMA_VERSIONS = range(5, 9)
_Int = Annotated[int, Field(ge=-(1 << 63), lt=1 << 64)]
_Name = Annotated[str, Field(min_length=1)]
DTYPES = {
    1: "uint8",
    2: "int8",
    3: "int16",
    4: "int32",
    5: "int64",
    6: "float16",
    7: "float32",
    8: "float64",
    10: "complex64",
    11: "complex128",
    12: "bool",
    13: "bfloat16",
    28: "uint16",
    29: "float8_e4m3fn",
    30: "float8_e5m2",
    31: "float8_e4m3fnuz",
    32: "float8_e5m2fnuz",
    33: "float8_e8m0fnu",
    34: "uint32",
    35: "uint64",
}


class Named(TypedDict):
    name: _Name


class Formula(TypedDict):
    expr_str: str


class Size(TypedDict, total=False):
    as_int: _Int
    as_expr: Formula


class Device(TypedDict):
    type: str


class TensorInfo(TypedDict):
    dtype: int
    sizes: list[Size]
    device: NotRequired[Device]


class Item(TypedDict, total=False):
    """One entry of a list, or one symbolic number. It has one key."""

    as_name: _Name
    as_tensor: Named
    as_int: _Int
    as_bool: bool
    as_float: float


class Subgraph(TypedDict):
    graph: "FxGraph"


class Argument(TypedDict, total=False):
    """It has one key. It is empty here where that key is of a kind that isn't listed."""

    as_none: Any
    as_tensor: Named
    as_tensors: list[Named]
    as_optional_tensors: list[Item]
    as_int: _Int
    as_ints: list[_Int]
    as_float: float
    as_floats: list[float]
    as_bool: bool
    as_bools: list[bool]
    as_string: str
    as_sym_int: Item
    as_sym_ints: list[Item]
    as_sym_bool: Item
    as_sym_bools: list[Item]
    as_sym_float: Item
    as_sym_floats: list[Item]
    as_scalar_type: int
    as_graph: Subgraph


class NamedArgument(TypedDict):
    name: str
    arg: Argument


class Metadata(TypedDict, total=False):
    stack_trace: str
    nn_module_stack: str


class Node(TypedDict):
    target: str
    inputs: list[NamedArgument]
    outputs: list[Argument]
    metadata: NotRequired[Metadata]
    name: NotRequired[str | None]


class FxGraph(TypedDict):
    inputs: list[Argument]
    outputs: list[Argument]
    nodes: list[Node]
    tensor_values: dict[str, TensorInfo]
    sym_int_values: NotRequired[dict[str, Size]]


class Signature(TypedDict):
    """Each spec has one key, such as `user_input` or `parameter`, and belongs to the argument at its position."""

    input_specs: list[dict[str, Any]]
    output_specs: list[dict[str, Any]]


class CallSignature(TypedDict, total=False):
    in_spec: str
    forward_arg_names: list[str] | None


class ModuleCall(TypedDict, total=False):
    signature: CallSignature | None


class GraphModule(TypedDict):
    graph: FxGraph
    signature: Signature
    module_call_graph: NotRequired[list[ModuleCall]]


class Range(TypedDict):
    min_val: _Int | None
    max_val: _Int | None


class Version(TypedDict):
    major: int


class Versioned(TypedDict):
    schema_version: Version | int


class Program(Versioned):
    graph_module: GraphModule
    range_constraints: dict[str, Range]
    guards_code: NotRequired[list[str]]
    opset_version: NotRequired[dict[str, int]]
    torch_version: NotRequired[str]
    # PyTorch keeps no names for sizes. `load_module` adds this key: by input, and then by axis.
    shapeinfer_axis_names: NotRequired[dict[str, dict[int, str]]]


_PROGRAM = TypeAdapter(Program)
_VERSIONED = TypeAdapter(Versioned)


def parse_program(text: bytes) -> Program:
    try:
        program = _PROGRAM.validate_json(text)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        if first["loc"] and first["loc"][0] != "schema_version":
            _check_version_of(text)
        where = ".".join(map(str, first["loc"]))[-200:] or "its JSON"
        raise UnreadableModelError(f"the program is malformed at {where}: {first['msg']}") from None
    _check_version(program)
    return program


def _check_version_of(text: bytes) -> None:
    """Another version explains an unexpected structure best."""
    try:
        versioned = _VERSIONED.validate_json(text)
    except ValidationError:
        return
    _check_version(versioned)


def _check_version(program: Versioned) -> None:
    version = program["schema_version"]
    major = version if isinstance(version, int) else version["major"]
    if major not in _SCHEMA_VERSIONS:
        expected = f"{_SCHEMA_VERSIONS[0]} to {_SCHEMA_VERSIONS[-1]}"
        message = f"the program has schema version {major}: expected {expected}, as PyTorch 2.5 to 2.13 write"
        raise UnreadableModelError(message, expected=expected, found=major)
