"""A disk that fills up."""

import sys
from contextlib import contextmanager

import pytest


@contextmanager
def room_for(size):
    """No file that this process writes can grow beyond so many bytes."""
    resource = pytest.importorskip("resource")
    before, wrote_no_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    # Python keeps a .pyc file that the limit cuts short, and every later import of that module then fails.
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        sys.dont_write_bytecode = wrote_no_bytecode
