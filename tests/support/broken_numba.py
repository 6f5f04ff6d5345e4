"""Environments in which the real numba is installed, and fails to load."""

# For each: code that runs as Python starts, and how the reason that numba then gives begins.
FAILURES = {
    "a newer NumPy": ("import numpy; numpy.__version__ = '2.99.0'", "Numba needs NumPy"),
    "a missing library": (
        "import llvmlite.utils; llvmlite.utils.get_library_name = lambda: 'absent.so'",
        "Could not find/load shared object file",
    ),
    "no threads": ("import os; os.environ['NUMBA_THREADING_LAYER'] = 'absent'", "The threading layer"),
}


def broken_numba(folder, failure):
    """Returns a folder for PYTHONPATH, with which numba fails in that way."""
    (folder / "startup").mkdir()
    (folder / "startup" / "sitecustomize.py").write_text(FAILURES[failure][0])
    return str(folder / "startup")
