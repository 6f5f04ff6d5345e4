"""The rules of docs/architecture.md, and the project's own packaging and set-up."""

import ast
import collections
import functools
import graphlib
import importlib.util
import platform
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

from hanibal.hanibal_addon.tools.ready import catalogue
from support import CHECKOUT, run_python

SOURCES = [
    path for folder in ("sim_core", "hanibal_addon") for path in sorted((CHECKOUT / folder).rglob("*.py"))
]
# A package may import only those that are listed before it.
CORE = (
    *("base", "spatial", "recording", "scene", "scene_file", "furniture", "environment"),
    *("navigation", "agents", "emitters", "animation", "ragdolls", "world", "language", "senses", "motion"),
    *("places", "transit", "falling", "riding", "carrying", "pairing", "traffic", "streets", "features"),
    *("picks", "brains", "simulation", "treading", "debug", "search", "cli", "__init__"),
)
ADDON = (
    *("__init__", "blender", "properties", "evaluation", "brain_editor", "characters"),
    *("exchange", "outputs", "debugger", "bake", "tools", "api"),
    *("ui", "command_line", "registration", "console"),
)
LAYERS = [*(f"sim_core.{name}" for name in CORE), *(f"hanibal_addon.{name}" for name in ADDON)]
MOST_FILES_IN_A_FOLDER = 22


def module_of(path):
    return ".".join(path.relative_to(CHECKOUT).with_suffix("").parts)


def imports_of(path, *, with_types=True):
    """The project's modules come with a leading dot."""
    package = "hanibal." + module_of(path).rpartition(".")[0]
    tree = ast.parse(path.read_text(encoding="utf-8"))
    if not with_types:
        tree.body = [
            node for node in tree.body if getattr(getattr(node, "test", None), "id", "") != "TYPE_CHECKING"
        ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}".removeprefix("hanibal") for alias in node.names)


@functools.cache
def imports_between_modules(with_types=True):
    """Returns pairs of (importer, imported). A package stands as its `__init__`."""
    modules, pairs = set(map(module_of, SOURCES)), set()
    for path in SOURCES:
        for name in (name[1:] for name in imports_of(path, with_types=with_types) if name.startswith(".")):
            parent = name.rpartition(".")[0]
            candidates = (name, f"{name}.__init__", parent, f"{parent}.__init__")
            pairs.add((module_of(path), next(each for each in candidates if each in modules)))
    return sorted(pairs)


def assert_no_cycle(group_of, with_types=True):
    graph = collections.defaultdict(set)
    for importer, imported in imports_between_modules(with_types):
        graph[group_of(importer)] |= {group_of(imported)} - {group_of(importer)}
    graphlib.TopologicalSorter(graph).prepare()


def test_a_package_imports_only_those_that_are_listed_before_it():
    def layer(module):
        return LAYERS.index(".".join(module.split(".")[:2]))

    assert [pair for pair in imports_between_modules() if layer(pair[0]) < layer(pair[1])] == []


def test_no_modules_import_each_other():
    """Within a folder, an import that only mypy reads may lead back."""
    assert_no_cycle(lambda module: module, with_types=False)


def test_no_folders_import_each_other():
    assert_no_cycle(lambda module: module.rpartition(".")[0])
    assert_no_cycle(lambda module: ".".join(module.split(".")[:-1][:3]))


def test_no_folder_is_a_heap():
    files = collections.Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert {folder: count for folder, count in files.items() if count > MOST_FILES_IN_A_FOLDER} == {}


def test_each_library_is_imported_only_where_it_belongs():
    for path in SOURCES:
        libraries = {name.partition(".")[0] for name in imports_of(path)}
        assert not libraries & {"hanibal", "sim_core", "hanibal_addon", "threading", "pickle"}, path
        assert "numba" not in libraries or path.name == "jit.py", path
        assert "sim_core" not in path.parts or not libraries & {"bpy", "mathutils", "bmesh"}, path


def test_importing_the_core_loads_neither_blender_nor_numba():
    assert run_python("import sys, hanibal.sim_core; print({'bpy', 'numba'} & set(sys.modules))") == "set()\n"


def test_the_wheel_holds_the_source_the_presets_the_ready_samples_and_nothing_else(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "dist", "__pycache__", "*.egg-info")
    shutil.copytree(CHECKOUT, tmp_path / "copy", ignore=ignored)
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*build, "-w", tmp_path, tmp_path / "copy"], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    samples = {*catalogue.SETUPS, *(each.sample for each in catalogue.CHARACTERS.values())}
    expected = [CHECKOUT / "__init__.py", *SOURCES, *(CHECKOUT / "sim_core").rglob("*.toml")]
    expected.append(CHECKOUT / "sim_core/animation/retargeting/library.npz")
    expected += [CHECKOUT / "sample_blends" / f"{sample}.blend" for sample in samples]
    assert held == {f"hanibal/{path.relative_to(CHECKOUT).as_posix()}" for path in expected}


def test_the_extension_and_the_package_have_one_version():
    manifest, project = (
        tomllib.loads((CHECKOUT / name).read_text()) for name in ("blender_manifest.toml", "pyproject.toml")
    )
    assert manifest["version"] == project["project"]["version"]


def test_neither_pip_nor_a_zip_gives_a_cmaes_that_cannot_vary_one_thing():
    """cmaes 0.11 asserts that there are two or more."""
    project, wheels = (
        tomllib.loads((CHECKOUT / name).read_text()) for name in ("pyproject.toml", "tools/wheels.toml")
    )
    requirements = map(Requirement, project["project"]["dependencies"])
    (allowed,) = (each.specifier for each in requirements if each.name == "cmaes")
    (bundled,) = (name.split("-")[1] for name in wheels["any"] if name.startswith("cmaes-"))
    assert "0.11.1" not in allowed and bundled in allowed


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="Wine needs these")
@pytest.mark.parametrize(("programs", "remedy"), [([], "apt-get install .*wine"), (["wine"], "micromamba")])
def test_the_windows_tests_name_a_missing_program_with_its_remedy(tmp_path, programs, remedy):
    for program in programs:
        (tmp_path / program).touch(0o755)
    environment = {"PATH": str(tmp_path), "HANIBAL_WINDOWS_ROOT": str(tmp_path / "root")}
    command = [sys.executable, CHECKOUT / "tools" / "windows.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and re.search(remedy, done.stderr) and "Traceback" not in done.stderr


def test_set_up_names_what_is_missing_with_its_remedy(tmp_path):
    tool = runpy.run_path(str(CHECKOUT / "tools" / "environment.py"))
    with pytest.raises(SystemExit, match=r"(?s)Python 3.99 is needed.*pyenv install 3.99"):
        tool["ensure"](tmp_path / "future", ("3.99",), [])
    if sys.platform == "linux":
        tool["LIBRARIES"]["libabsent.so.1"] = "libabsent1"
        with pytest.raises(SystemExit, match=r"(?s)libabsent.so.1.*apt-get install .*libabsent1"):
            tool["check_libraries"]()
