"""The first compile, which several processes share."""

import ast
import importlib.util
import subprocess

import pytest

from hanibal.sim_core.base import jit
from hanibal.sim_core.simulation import parallel_compile, warm_up
from support import CHECKOUT, run_python

SIGNATURES = """
    import sys, numba
    from hanibal.sim_core.base import jit
    from hanibal.sim_core.simulation import warm_up
    seen, original = set(), jit._compile
    def noting(function, parallel):
        body = function if sys.argv[1] == "plain" else original(function, parallel)
        def call(*arguments):
            seen.add(f"{function.__module__}.{function.__name__} {list(map(numba.typeof, arguments))}")
            return body(*arguments)
        return call
    jit._compile = noting
    warm_up.reach_every_kernel()
    print(*(f"kernel {each}" for each in sorted(seen)), sep="\\n")
"""


def test_a_kernel_gets_one_set_of_types_whether_those_before_it_are_compiled_or_plain():
    plain, compiled = (
        [line for line in run_python(SIGNATURES, way).splitlines() if line.startswith("kernel ")]
        for way in ("plain", "compiled")
    )
    assert plain == compiled
    assert len({line.split()[1] for line in plain}) == len(plain) > 40


def test_a_kernel_runs_as_plain_python_only_while_another_process_has_it(monkeypatch, tmp_path):
    monkeypatch.setattr(jit, "_claims", tmp_path)
    monkeypatch.setattr(jit, "_compile", lambda *_: lambda: "compiled")

    def answer():
        return "plain"

    kernel = jit.kernel()(answer)
    with jit._claimed(answer):
        assert kernel() == "plain"
    assert (kernel(), list(tmp_path.iterdir())) == ("compiled", [])


def names_read_in(*nodes):
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def sources_of(path, names):
    """The files in which these names of a module, and all that they are worked out from, get their values."""
    package = ".".join(path.relative_to(CHECKOUT).parts[:-1])
    for node in reversed(ast.parse(path.read_text(encoding="utf-8")).body):
        if isinstance(node, ast.Assign) and names & names_read_in(*node.targets):
            names = names | names_read_in(node.value)
            yield path
        elif isinstance(node, ast.ImportFrom) and node.level:
            module = CHECKOUT.joinpath(
                *importlib.util.resolve_name("." * node.level + (node.module or ""), package).split(".")
            )
            for each in (each for each in node.names if (each.asname or each.name) in names):
                if module.is_dir():
                    yield module / f"{each.name}.py"
                else:
                    yield from sources_of(module.with_suffix(".py"), {each.name})


def test_a_change_to_any_constant_that_a_kernel_reads_changes_the_cache_s_key():
    keyed, needed = jit._kernel_sources(), set()
    for path in keyed:
        compiled = [
            statement
            for node in ast.parse(path.read_text(encoding="utf-8")).body
            if isinstance(node, ast.FunctionDef) and "jit" in names_read_in(*node.decorator_list)
            for statement in node.body
        ]
        needed |= {path, *sources_of(path, names_read_in(*compiled))} if compiled else set()
    assert needed == set(keyed)


@pytest.fixture
def children(monkeypatch, tmp_path):
    """Those that are started, for a cache that is empty."""
    started, start = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(jit, "_cache_parent", tmp_path)
    monkeypatch.setattr(parallel_compile, "cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", noting)
    return started


def test_cancelling_ends_every_child_and_leaves_the_cache_cold(children):
    waiting = parallel_compile.compile_in_children()
    next(waiting)
    waiting.close()
    assert [bool(child.poll()) for child in children] == [True, True]
    assert not warm_up.is_warm()
    assert not list(jit.cache_folder().glob("tmp*"))


def test_a_child_that_fails_leaves_the_cache_cold(children):
    for _ in parallel_compile.compile_in_children():
        for child in children:
            child.kill()
    assert len(children) == 2
    assert not warm_up.is_warm()
