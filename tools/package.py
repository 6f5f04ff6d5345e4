"""Builds the extension's zips with Blender's own builder. Run it in an environment that has bpy."""

import argparse
import hashlib
import importlib.metadata
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
SAMPLES = PROJECT["tool"]["setuptools"]["package-data"]["hanibal"]
SHIPPED = ("__init__.py", "hanibal_addon", "sim_core", "LICENSE", *SAMPLES)
MANIFEST = (CHECKOUT / "blender_manifest.toml").read_text(encoding="utf-8")
WHEELS: dict[str, dict[str, str]] = tomllib.loads(
    (CHECKOUT / "tools" / "wheels.toml").read_text(encoding="utf-8")
)
# The small zip: only what is pure Python, for any platform and any Blender's Python.
SMALL = "any"


def this_platform() -> str:
    system = {"linux": "linux", "win32": "windows", "darwin": "macos"}.get(sys.platform)
    name = f"{system}-{platform.machine().lower().replace('x86_64', 'x64').replace('amd64', 'x64')}"
    return name if name in WHEELS else SMALL


def build(target: str, folder: Path) -> Path:
    wheels = WHEELS[SMALL] | WHEELS[target]
    suffix = "" if target == SMALL else "-" + target.replace("-", "_")
    archive = folder / f"hanibal-{tomllib.loads(MANIFEST)['version']}{suffix}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        source = Path(temporary)
        for name in SHIPPED:
            if (CHECKOUT / name).is_dir():
                shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                (source / name).parent.mkdir(exist_ok=True)
                shutil.copy(CHECKOUT / name, source / name)
        (source / "wheels").mkdir()
        for name, checksum in wheels.items():
            shutil.copy(_fetch(name, checksum), source / "wheels")
            # A wheel that has no copy of its own licence gets one beside it.
            for licence in (CHECKOUT / "tools" / "licences").glob(f"{name.partition('-')[0]}-*"):
                shutil.copy(licence, source / "wheels")
        platforms = "" if target == SMALL else f'platforms = ["{target}"]\n'
        listed = json.dumps([f"./wheels/{name}" for name in wheels], indent=4)
        (source / "blender_manifest.toml").write_text(
            f"{MANIFEST}{platforms}wheels = {listed}\n", encoding="utf-8"
        )
        _run_builder("build", "--source-dir", source, "--output-filepath", archive)
    _run_builder("validate", archive)
    return archive


def _fetch(name: str, checksum: str) -> Path:
    wheel = CHECKOUT / "build" / "wheels" / name
    if not wheel.exists():
        project, version, python, _, platforms = name.removesuffix(".whl").split("-")
        tags = (
            []
            if platforms == "any"
            else ["--python-version", python[2:], "--platform", platforms.split(".")[-1]]
        )
        download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary", ":all:"]
        wheel.parent.mkdir(parents=True, exist_ok=True)
        # Another build may be running, and must not find half a wheel.
        with tempfile.TemporaryDirectory(dir=wheel.parent) as folder:
            subprocess.run([*download, *tags, "--dest", folder, f"{project}=={version}"], check=True)
            Path(folder, name).replace(wheel)
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != checksum:
        sys.exit(f"{wheel} does not match its checksum in tools/wheels.toml. Delete it and try again.")
    return wheel


def _run_builder(*arguments: str | Path) -> None:
    builder = next(file for file in importlib.metadata.files("bpy") or () if file.name == "blender_ext.py")
    subprocess.run([sys.executable, str(builder.locate()), *arguments], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(WHEELS), help="build this zip alone")
    parser.add_argument("--output", type=Path, default=CHECKOUT / "dist")
    options = parser.parse_args()
    for each in [options.only] if options.only else WHEELS:
        build(each, options.output)
