"""What import-linter cannot see, and whether docs/architecture.md is true."""

import ast
import re
import tomllib
from collections import Counter

from samples import ROOT

PACKAGE = ROOT / "kernelscope"
MANUAL = (ROOT / "docs" / "architecture.md").read_text()
(CONTRACT,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
RANKS = {name: rank for rank, layer in enumerate(reversed(CONTRACT["layers"])) for name in layer.split(" | ")}
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def test_the_root_has_few_modules_and_the_layers_no_exceptions():
    assert len(list(PACKAGE.glob("*.py"))) <= 6
    assert CONTRACT["exhaustive"]
    assert not {"ignore_imports", "exhaustive_ignores"} & CONTRACT.keys()


def test_no_module_is_named_in_a_string_of_a_lower_layer():
    named = set()
    for path, tree in TREES.items():
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if len(path.parts) > 1 and isinstance(node, ast.Constant) and node not in docstrings:
                named |= {(path, name) for name in re.findall(r"\bkernelscope\.(\w+)", str(node.value))}
    layers = [(path, name) for path, name in named if name in RANKS]
    assert layers
    assert [(path, name) for path, name in layers if RANKS[name] > RANKS[path.parts[0]]] == []


def test_a_class_name_means_one_thing():
    names = Counter(node.name for tree in TREES.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_manual_lists_every_package_in_the_order_of_the_layers():
    rows = dict(re.findall(r"^\| `(\w+)/` \|(.*)$", MANUAL, re.MULTILINE))
    assert list(rows) == [name for name in RANKS if (PACKAGE / name).is_dir()]
    for path in TREES:
        if path.name == "__init__.py" and len(path.parts) > 2:
            assert f"{path.parent.name}/`" in rows[path.parts[0]], path.parent


def test_every_path_that_the_docs_name_exists():
    files = [
        path.relative_to(ROOT).as_posix() for name in ("kernelscope", "tests") for path in (ROOT / name).rglob("*")
    ]
    for page in (ROOT / "docs").glob("*.md"):
        for name in re.findall(r"`((?:\w+/)+(?:[\w-]+\.(?:py|csv|toml|cl))?)`", page.read_text()):
            is_there = (ROOT / name).exists() or any(file.endswith(f"/{name.rstrip('/')}") for file in files)
            assert is_there, f"{page.name} names {name}"
