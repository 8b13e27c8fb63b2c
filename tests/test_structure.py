"""The layout of src/ and tests/."""

import ast
from collections import defaultdict

from tests.support import ROOT

PACKAGE = ROOT / "src" / "toolcrib"


def test_no_folder_has_more_than_15_files():
    files = defaultdict(list)
    for path in PACKAGE.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            files[path.parent].append(path)
    assert {str(folder): len(paths) for folder, paths in files.items() if len(paths) > 15} == {}


def test_no_two_public_classes_share_a_name():
    modules = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                modules[node.name].append(path.relative_to(PACKAGE).as_posix())
    assert {name: paths for name, paths in modules.items() if len(paths) > 1} == {}


def test_each_folder_of_tests_matches_a_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/test_*.py")}
    assert {str(folder) for folder in folders if not (PACKAGE / folder).is_dir()} == set()
