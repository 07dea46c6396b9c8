"""Gather part of this package's own source into one module that needs only numpy.

It follows the names that the code uses. A method comes along if some gathered code names it as an attribute.
Kernels become plain functions. Code that reaches any other library cannot be gathered.
"""

import ast
import copy
import inspect
import symtable
import sys
from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from typing import NamedTuple

_PACKAGE, _KERNELS = "ethomata.", "ethomata.compiling"
# Outside their domain these give NaN in a kernel and in numpy, but `math` raises an error.
_PARTIAL = {"log", "log1p", "sqrt", "sin", "cos"}


class Global(NamedTuple):
    """A name at the top level of one of our modules."""

    module: str
    name: str


class Bundle:
    """`need` gathers a definition with all that it uses, and `source` gives the whole."""

    def __init__(self, reserved: set[str], attributes: set[str]) -> None:
        self._names: dict[Global, str] = {}
        self._taken = set(reserved)
        self._attributes = set(attributes)
        self._own_attributes: set[tuple[str, str]] = set()
        self._imports: set[str] = set()
        self._module_needs: dict[str, set[str]] = {}
        self._statements: dict[tuple[str, int], str] = {}

    def need(self, kind: type) -> str:
        """The class's name in the bundle. Call `settle` afterwards."""
        return self._name(Global(kind.__module__, kind.__name__))

    def reads(self, kind: type, attribute: str) -> bool:
        """Whether the gathered code may read this attribute of such an object."""
        return attribute in self._attributes or any(
            (base.__name__, attribute) in self._own_attributes for base in kind.__mro__
        )

    def settle(self) -> bool:
        """Gather once more, and say whether that found nothing new."""
        before = dict(self._statements)
        for wanted in list(self._names):
            self._gather(wanted)
        return before == self._statements

    def source(self) -> str:
        needs = {module: sorted(others - {module}) for module, others in sorted(self._module_needs.items())}
        order = list(TopologicalSorter(needs).static_order())
        places = sorted(self._statements, key=lambda place: (order.index(place[0]), place[1]))
        return "\n\n\n".join(["\n".join(sorted(self._imports)), *map(self._statements.__getitem__, places)])

    def _name(self, wanted: Global) -> str:
        if wanted not in self._names:
            name = wanted.name
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._names[wanted] = name
        return self._names[wanted]

    def _gather(self, wanted: Global) -> None:
        module, scope = wanted.module, _scope(wanted.module)
        statement = copy.deepcopy(scope[wanted.name])
        if isinstance(statement, ast.ClassDef):
            kind = getattr(import_module(module), wanted.name)
            statement.body = [
                part
                for part in statement.body
                if not isinstance(part, ast.FunctionDef) or part.name.startswith("__") or self.reads(kind, part.name)
            ] or [ast.Pass()]
        _make_plain(statement, module)
        self._note_attributes(statement, wanted.name)
        used = sorted(set(_globals(symtable.symtable(ast.unparse(statement), module, "exec"))) & set(scope))
        self._module_needs.setdefault(module, set())
        renamed = {name: self._resolved(Global(module, name)) for name in used}
        for node in ast.walk(statement):
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)
        if isinstance(statement, ast.ClassDef | ast.FunctionDef):
            statement.name = renamed[statement.name]
        self._statements[module, statement.lineno] = ast.unparse(statement)

    def _note_attributes(self, statement: ast.stmt, owner: str) -> None:
        for node in ast.walk(statement):
            match node:
                case ast.Attribute(ast.Name("self"), attribute):
                    self._own_attributes.add((owner, attribute))
                case ast.Attribute(_, attribute):
                    self._attributes.add(attribute)

    def _resolved(self, used: Global) -> str:
        home = _home(used)
        statement = _scope(home.module)[home.name]
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            self._module_needs[used.module].add(home.module)
            return self._name(home)
        library = statement.module if isinstance(statement, ast.ImportFrom) else statement.names[0].name
        if str(library).partition(".")[0] not in {"numpy", *sys.stdlib_module_names}:
            raise NotImplementedError(f"{used.module} uses {library}, which an exported agent cannot have")
        self._imports.add(ast.unparse(statement))
        return home.name


@cache
def _scope(module: str) -> dict[str, ast.stmt]:
    """The statement that binds each of the module's names. An import is split into one for each name."""
    scope: dict[str, ast.stmt] = {}
    for statement in ast.parse(inspect.getsource(import_module(module))).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                scope[alias.asname or alias.name] = single = copy.copy(statement)
                single.names = [alias]
        elif isinstance(statement, ast.ClassDef | ast.FunctionDef):
            scope[statement.name] = statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names = (node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
            scope |= dict.fromkeys(names, statement)
    return scope


def _home(used: Global) -> Global:
    """Where a name is defined, or imported from another library."""
    match _scope(used.module).get(used.name):
        case ast.ImportFrom(str(module), [alias]) if module.startswith(_PACKAGE):
            return _home(Global(module, alias.name))
    return used


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _globals(child)


def _make_plain(statement: ast.stmt, module: str) -> None:
    """Drop type hints, which name much that never runs, and the compiling of kernels."""
    for node in ast.walk(statement):
        match node:
            case ast.arg():
                node.annotation = None
            case ast.AnnAssign():
                node.annotation = ast.Name("object")
            case ast.FunctionDef(decorator_list=[ast.Name(name)]) if _home(Global(module, name)).module == _KERNELS:
                node.returns, node.decorator_list = None, []
                _use_numpy(node)
            case ast.FunctionDef():
                node.returns = None


def _use_numpy(kernel: ast.FunctionDef) -> None:
    for node in ast.walk(kernel):
        match node:
            case ast.Attribute(ast.Name("math"), function) if function in _PARTIAL:
                node.value = ast.Name("np")
