"""Takes on a Dask cluster whose machines are not all like this one. Everything listens on loopback alone."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from hanibal import sim_core
from support.shots import scene_of

_WITHOUT_HANIBAL = "import sys; sys.modules['hanibal'] = None"
_ANOTHER_NUMPY = "import numpy; numpy.__version__ = '2.0.1'"
_OTHER_ARITHMETIC = (
    "import math; from hanibal.sim_core.base import jit; jit.is_installed(); "
    "atan = math.atan; math.atan = lambda x: math.nextafter(atan(x), 0)"
)
_ANOTHER_NUMBA = (
    "import importlib.metadata as m; version = m.version; "
    "m.version = lambda name: '0.1' if name == 'numba' else version(name)"
)


def shot():
    emitter = {"brain": "idle", "points": [[0, 0]]}
    return scene_of(frames=2, emitter=[emitter], outcome=[{"measure": "random(0, 1)", "min": 0.5}])


def start(stack, program, preamble, *arguments):
    code = f"{preamble}; from distributed.cli.dask_{program} import main; main()"
    command = [sys.executable, "-c", code, "--host=127.0.0.1", "--no-dashboard", *arguments]
    command += ["--dashboard-address=127.0.0.1:0"]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)


@pytest.fixture
def cluster(tmp_path):
    """Starts a scheduler that has no HANIBAL, and a worker that first runs some code. Gives the address."""
    with ExitStack() as stack:

        def started(preamble="pass"):
            contact = tmp_path / "scheduler.json"
            start(stack, "scheduler", _WITHOUT_HANIBAL, "--port=0", f"--scheduler-file={contact}")
            options = "--nthreads=1", "--no-nanny", f"--local-directory={tmp_path}"
            start(stack, "worker", preamble, f"--scheduler-file={contact}", *options)
            deadline = time.monotonic() + 120
            while not (contact.exists() and contact.read_text().endswith("}")):
                assert time.monotonic() < deadline
                time.sleep(0.1)
            return json.loads(contact.read_text())["address"]

        yield started


def test_only_the_workers_need_hanibal(cluster):
    assert sim_core.takes(shot(), 3, scheduler=cluster()) == sim_core.takes(shot(), 3, workers=0)


@pytest.mark.long
@pytest.mark.parametrize(
    ("preamble", "fault"),
    [
        (_ANOTHER_NUMPY, "differs in its NumPy: it has 2.0.1"),
        (_ANOTHER_NUMBA, "differs in its numba: it has 0.1,"),
        (_OTHER_ARITHMETIC, "differs in its arithmetic"),
        (_WITHOUT_HANIBAL, "lacks this version of HANIBAL"),
    ],
    ids=["NumPy", "numba", "arithmetic", "HANIBAL"],
)
def test_a_worker_whose_takes_would_differ_is_refused(cluster, tmp_path, preamble, fault):
    with pytest.raises(sim_core.HanibalError, match=rf"The worker tcp://127\.0\.0\.1:\d+ {fault}"):
        sim_core.takes(shot(), 2, scheduler=cluster(preamble), store=tmp_path / "kept")
    assert len((tmp_path / "kept").read_text().splitlines()) == 1


def test_an_encrypted_address_needs_certificates(tmp_path):
    import dask

    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tls://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(sim_core.HanibalError, match=r"no certificates.*distributed\.comm\.tls"):
            sim_core.takes(shot(), 2, scheduler=address)
        files = {f"distributed.comm.tls.{key}": str(tmp_path / "gone") for key in ("ca-file", "client.cert")}
        with (
            dask.config.set(files),
            pytest.raises(sim_core.HanibalError, match="certificates cannot be read"),
        ):
            sim_core.takes(shot(), 2, scheduler=address)
