"""Makes one of the project's virtual environments in .venvs/, unless it is up to date, and prints its Python.

It runs on any Python 3, so that it can say which other one is needed.
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

# Each bpy is built for one Python.
PYTHON_OF_BLENDER = {"4.5": "3.11", "5.2": "3.13"}
# On the Python of 5.2, the core shares its compiled kernels.
ANY_PYTHON = ("3.13", "3.11", "3.12", "3.14")
_PROJECT = ["--editable", ".[test]", "numba==0.68.1"]
_LINTERS = [
    *("ruff==0.17.8", "mypy==2.5.0", "fake-bpy-module-4.5==20260730", "types-tqdm"),
    *("numpy==2.4.6", "tomlkit", "matplotlib", "rapier3d==0.36.1"),
]

# What bpy loads on Linux, with the Debian package of each.
LIBRARIES = {
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libXrender.so.1": "libxrender1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libSM.so.6": "libsm6",
    "libICE.so.6": "libice6",
    "libGL.so.1": "libgl1",
}


def main(name: str) -> None:
    """`name` is core, lint, bench, validate, 4.5, 5.2, blender (whichever has its Python) or libraries."""
    if name == "libraries":
        print(*missing_packages().values())
        return
    if name == "blender":
        usable = [blender for blender, python in PYTHON_OF_BLENDER.items() if find_python(python)]
        name = usable[0] if usable else "4.5"
    if name in ("core", "lint"):
        versions: tuple[str, ...] = ANY_PYTHON
        requirements = [*_PROJECT, "--editable", ".[peers,dask]"] if name == "core" else _LINTERS
    elif name == "validate":
        # JuPedSim needs NumPy 2, and bpy 4.5 needs NumPy 1.
        versions, requirements = ANY_PYTHON, [*_PROJECT, "--editable", ".[validate]"]
    else:
        check_libraries()
        blender = "4.5" if name == "bench" else name
        versions = (PYTHON_OF_BLENDER[blender],)
        requirements = [
            *_PROJECT,
            f"bpy=={blender}.*",
            *(["--editable", ".[bench]"] if name == "bench" else []),
        ]
    print(ensure(CHECKOUT / ".venvs" / name, versions, requirements))


def ensure(folder: Path, versions: tuple[str, ...], requirements: list[str]) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    recipe = repr((str(CHECKOUT), requirements)).encode() + (CHECKOUT / "pyproject.toml").read_bytes()
    stamp = folder / f"ready-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if stamp.exists() and python.exists():
        return python
    base = next(filter(None, map(find_python, versions)), None)
    if base is None:
        sys.exit(
            f"Python {versions[0]} is needed for the environment '{folder.name}', and was not found.\n"
            f"Install it, as with 'uv python install {versions[0]}' or 'pyenv install {versions[0]}'."
        )
    print(f"Setting up .venvs/{folder.name}", file=sys.stderr)
    if subprocess.run([base, "-m", "venv", "--clear", folder], stdout=sys.stderr).returncode:
        sys.exit(f"{base} cannot make environments. On Debian and Ubuntu, install the package python3-venv.")
    if subprocess.run(
        [python, "-m", "pip", "install", "-q", "--no-compile", *requirements], cwd=CHECKOUT, stdout=sys.stderr
    ).returncode:
        sys.exit(f"pip could not install {' '.join(requirements)}. Its reason is above.")
    stamp.touch()
    return python


def find_python(version: str) -> str | None:
    for candidate in _candidates(version):
        # A pyenv shim exists for every installed version, but runs only the selected ones.
        answer = subprocess.run(
            [candidate, "-c", "import sys; print(*sys.version_info[:2], sep='.')"],
            capture_output=True,
            text=True,
        )
        if answer.stdout.strip() == version:
            return candidate
    return None


def _candidates(version: str) -> Iterator[str]:
    yield sys.executable
    yield from filter(None, [shutil.which(f"python{version}")])
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"
    yield from map(str, sorted(pyenv.glob(f"{version}.*/bin/python")))
    yield from map(
        str, sorted((Path.home() / ".local/share/uv/python").glob(f"cpython-{version}.*/bin/python3"))
    )


def missing_packages() -> dict[str, str]:
    missing = {}
    for library, package in LIBRARIES.items() if sys.platform == "linux" else ():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing[library] = package
    return missing


def check_libraries() -> None:
    missing = missing_packages()
    if missing:
        sys.exit(
            f"Blender needs system libraries that are missing: {', '.join(missing)}.\n"
            f"On Debian and Ubuntu: sudo apt-get install {' '.join(missing.values())}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
