"""pyproject.toml declares what src/ imports."""

import ast
import re
import sys
from importlib.metadata import packages_distributions

from scripts.lowest_versions import lower_bounds
from tests.support import ROOT


def normalized(distribution):
    return re.sub(r"[-_.]+", "-", distribution).lower()


def imported_packages():
    for path in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_library_is_declared_with_a_lower_bound():
    declared, providers = set(map(normalized, lower_bounds())), packages_distributions()
    libraries = set(imported_packages()) - sys.stdlib_module_names - {"toolcrib"}
    assert "click" in libraries
    assert {name for name in libraries if declared.isdisjoint(map(normalized, providers[name]))} == set()
