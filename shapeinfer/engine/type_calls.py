"""Types as people write them: with their domain, and with their arguments, as in `torch/Conv2d(3, 64, 7, stride=2)`.

Python's parser reads the arguments. Nothing is evaluated: they may be literals and nested calls only.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any, NamedTuple

from shapeinfer.engine.rule import DEFAULT_DOMAIN, Rule
from shapeinfer.engine.rule_table import RuleTable
from shapeinfer.errors import InvalidParamsError, InvalidRequestError, TooLargeError, quote
from shapeinfer.limits import get_limits

MAX_CALL_LENGTH = 100_000


class _Arguments(NamedTuple):
    positional: list[Any]
    by_name: dict[str, Any]


def find_type(
    rules: RuleTable, text: str, params: Mapping[str, Any], domain: str, version: int | None
) -> tuple[Rule, Mapping[str, Any]]:
    """The rule that a type names, and `params` together with the arguments of its call."""
    if versions := rules.versions(text, domain):
        newest = versions[0]
        return (newest if version is None else rules.find(text, domain, version)), params
    head, bracket, rest = text.partition("(")
    name, domain = _name_and_domain(rules, head.strip(), domain)
    rule = rules.find(name, domain, version)
    if not bracket or not isinstance(params, Mapping):
        return rule, params  # `Layer` refuses parameters that are no mapping
    arguments = _parse(bracket + rest)
    bound = _by_position(rule, arguments.positional)
    for given in (arguments.by_name, params):
        for parameter, value in given.items():
            if parameter in bound:
                message = f"{rule.name}: parameter {quote(parameter)} is given twice"
                raise InvalidParamsError(message, found=parameter, field=f"params.{parameter}")
            bound[parameter] = value
    return rule, bound


def _name_and_domain(rules: RuleTable, head: str, requested: str) -> tuple[str, str]:
    """Take `DOMAIN/` or a framework's prefix off a name."""
    if rules.versions(head, requested):
        return head, requested
    domain, slash, name = head.partition("/")
    if not slash:
        domain, name = rules.split_prefix(head) or (requested, head)
    elif (prefixed := rules.split_prefix(name)) and prefixed[0] == domain:
        _, name = prefixed
    if requested not in (domain, DEFAULT_DOMAIN):
        message = f"the type {quote(head)} is of the domain {quote(domain)}, but the domain {quote(requested)} is given"
        raise InvalidRequestError(message, expected=domain, found=requested, field="domain")
    return name, domain


def _by_position(rule: Rule, values: list[Any]) -> dict[str, Any]:
    if not values:
        return {}
    if isinstance(rule.positional, str):
        return {rule.positional: values}
    names = [name for name, field in rule.params.model_fields.items() if not field.kw_only]
    if not rule.positional and names:
        message = f"{rule.name}: its parameters have no order, so give each by name, as in {names[0]}=..."
        raise InvalidParamsError(message, field="type")
    if len(values) > len(names):
        expected = f"at most {len(names)}"
        message = f"{rule.name}: too many arguments: expected {expected}, found {len(values)}"
        raise InvalidParamsError(message, expected=expected, found=len(values), field="type")
    return dict(zip(names, values, strict=False))


def _parse(brackets: str) -> _Arguments:
    """The arguments in `(...)`."""
    if len(brackets) > MAX_CALL_LENGTH:
        message = f"a type's arguments have {len(brackets)} characters, past the limit of {MAX_CALL_LENGTH}"
        raise TooLargeError(message, expected=f"at most {MAX_CALL_LENGTH}", found=len(brackets), field="type")
    try:
        call = ast.parse(f"layer{brackets.rstrip()}", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise _unreadable("there is text after its closing bracket")
        return _arguments(call, depth=1)
    except SyntaxError as error:
        raise _unreadable(error.msg) from None
    except ValueError:
        raise _unreadable("it holds a character or a number that Python can't read") from None
    except (RecursionError, MemoryError):  # the parser's own stack is full
        raise _unreadable("it is nested too deeply") from None


def _arguments(call: ast.Call, depth: int) -> _Arguments:
    by_name = {}
    for keyword in call.keywords:
        if keyword.arg is None:
            raise _unreadable("expected each argument by itself, found **")
        if keyword.arg in by_name:
            raise _unreadable(f"the argument {quote(keyword.arg)} stands twice")
        by_name[keyword.arg] = _value(keyword.value, depth)
    return _Arguments([_value(node, depth) for node in call.args], by_name)


def _value(node: ast.expr, depth: int) -> Any:
    """A literal's value. A nested call stays text, which a parameter that holds a layer reads as a type."""
    get_limits().check("max_nesting", depth - 1, "the depth of a type's arguments")
    match node:
        case ast.Constant(value=bool() | int() | float() | str() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return [_value(item, depth + 1) for item in items]
        case ast.Dict(keys=keys, values=values) if all(isinstance(key, ast.Constant) for key in keys):
            pairs = zip(filter(None, keys), values, strict=True)
            return {_value(key, depth + 1): _value(value, depth + 1) for key, value in pairs}
        case ast.Call(func=function) if _is_dotted_name(function):
            _arguments(node, depth + 1)
            return ast.unparse(node)
    advice = "; write a variable's value instead, or put a word in quotes" if _is_dotted_name(node) else ""
    raise _unreadable(f"expected a number, a text, a list or a layer, found {quote(ast.unparse(node))}{advice}")


def _is_dotted_name(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name)


def _unreadable(reason: str) -> InvalidRequestError:
    return InvalidRequestError(f"the type's call can't be read: {reason}", field="type")
