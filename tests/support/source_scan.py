"""Static queries over the source of `bot` and `rules`, for tests that check it against the locale files."""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path

import bot
import rules


@cache
def parse_modules():
    """Return the syntax tree of every module in `bot` and `rules`, by module name."""
    trees = {}
    for package in (bot, rules):
        directory = Path(package.__file__).parent
        for path in sorted(directory.rglob("*.py")):
            module_name = ".".join(path.relative_to(directory.parent).with_suffix("").parts).removesuffix(".__init__")
            trees[module_name] = ast.parse(path.read_text(encoding="utf-8"))
    return trees


@cache
def find_nodes(node_type):
    """Return `(module_name, node)` for every node of `node_type` in the source."""
    return [
        (module_name, node)
        for module_name, tree in parse_modules().items()
        for node in ast.walk(tree)
        if isinstance(node, node_type)
    ]


def find_string_enums():
    return [
        getattr(import_module(module_name), node.name)
        for module_name, node in find_nodes(ast.ClassDef)
        if any(get_last_name(base) == "StrEnum" for base in node.bases)
    ]


def get_last_name(expression):
    """Return the final identifier of `expression`: `c` for `a.b.c`."""
    return ast.unparse(expression).rpartition(".")[2]


def list_literals(expression):
    """Return the string constants to which `expression` can evaluate, following conditional expressions."""
    match expression:
        case ast.IfExp():
            return [*list_literals(expression.body), *list_literals(expression.orelse)]
        case ast.Constant(value=str(value)):
            return [value]
    return []


def list_argument_literals(function, index):
    """Return the string constants that the source passes to `function` as positional argument `index`."""
    calls = [call for _, call in find_nodes(ast.Call) if get_last_name(call.func) == function.__name__]
    return [*list_literals(call.args[index]) for call in calls if len(call.args) > index]


def list_returned_literals(function):
    """Return the string constants that `function` returns."""
    definition = next(
        node
        for node in ast.walk(parse_modules()[function.__module__])
        if isinstance(node, ast.FunctionDef) and node.name == function.__name__
    )
    return [*list_literals(node.value) for node in ast.walk(definition) if isinstance(node, ast.Return)]


def get_template(f_string):
    """Return the text of the node `f_string` with `{}` for each interpolation."""
    return "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in f_string.values)
