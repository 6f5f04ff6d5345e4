"""The first compile, which several processes share."""

import subprocess

import pytest

from hanibal.sim_core import compiling, jit, warm_up
from support import run_python

SIGNATURES = """
    import sys, numba
    from hanibal.sim_core import jit, warm_up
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


@pytest.fixture
def children(monkeypatch, tmp_path):
    """Those that are started, for a cache that is empty."""
    started, start = [], subprocess.Popen

    def noting(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(jit, "_cache_parent", tmp_path)
    monkeypatch.setattr(compiling, "cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", noting)
    return started


def test_cancelling_ends_every_child_and_leaves_the_cache_cold(children):
    waiting = compiling.compile_in_children()
    next(waiting)
    waiting.close()
    assert [bool(child.poll()) for child in children] == [True, True]
    assert not warm_up.is_warm()
    assert not list(jit.cache_folder().glob("tmp*"))


def test_a_child_that_fails_leaves_the_cache_cold(children):
    for _ in compiling.compile_in_children():
        for child in children:
            child.kill()
    assert len(children) == 2
    assert not warm_up.is_warm()
