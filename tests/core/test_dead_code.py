"""Nothing in the package is defined without being used. ruff finds unused imports and local variables."""

import ast
import gc
import re

import pytest

from support import CHECKOUT

PACKAGE = [path for top in ("sim_core", "hanibal_addon") for path in sorted((CHECKOUT / top).rglob("*.py"))]
# Tests are no users: what only they need belongs with them.
USERS = [
    CHECKOUT / "__init__.py",
    *PACKAGE,
    *(path for top in ("benchmarks", "sample_blends", "tools") for path in (CHECKOUT / top).rglob("*.py")),
]


@pytest.fixture(scope="module")
def nodes():
    """Of each file, the module first."""
    # Collecting garbage among a million new nodes would take longer than parsing them.
    gc.disable()
    try:
        return {path: list(ast.walk(ast.parse(path.read_text(encoding="utf-8")))) for path in USERS}
    finally:
        gc.enable()


@pytest.fixture(scope="module")
def members_read(nodes):
    """Also what is named in quotes, as for getattr and in __all__."""
    return {
        node.attr if isinstance(node, ast.Attribute) else node.value
        for own in nodes.values()
        for node in own
        if (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load))
        or (isinstance(node, ast.Constant) and isinstance(node.value, str))
    }


def defined_in(body):
    """Names that are unpacked together number some columns, of which one may go unread."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            yield from [target.id] if isinstance(target, ast.Name) else ()


def test_every_name_of_a_module_is_read_there_or_imported_from_it(nodes, members_read):
    imported = {
        ((node.module or "").rpartition(".")[2], each.name)
        for own in nodes.values()
        for node in own
        if isinstance(node, ast.ImportFrom)
        for each in node.names
    }
    unused = []
    for path in PACKAGE:
        read = {
            node.id for node in nodes[path] if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        }
        unused += [
            f"{path.relative_to(CHECKOUT)}: {name}"
            for name in set(defined_in(nodes[path][0].body)) - read - members_read - {"__all__"}
            # registration.py finds the operators, panels and menus by this prefix.
            if (path.stem, name) not in imported and not name.startswith("HANIBAL_")
        ]
    assert unused == []


def test_every_method_in_the_core_is_called_or_public(nodes, members_read):
    """The add-on's are left out, since Blender calls many."""
    manual = " ".join(page.read_text(encoding="utf-8") for page in (CHECKOUT / "docs").glob("*.md"))
    public = set(re.findall(r"`\.?(\w+)[`(]", manual))
    assert [
        f"{path.relative_to(CHECKOUT)}: {node.name}.{method.name}"
        for path in PACKAGE
        for node in nodes[path]
        if isinstance(node, ast.ClassDef) and "sim_core" in path.parts
        for method in node.body
        if isinstance(method, ast.FunctionDef) and not method.name.startswith("__")
        if method.name not in members_read | public
    ] == []
