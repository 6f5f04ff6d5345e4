"""Runs mypy on all source. It needs the package in a folder named `hanibal`."""

import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PACKAGE = ("__init__.py", "hanibal_addon", "sim_core")
# Scripts, which import their neighbours by bare name.
SCRIPT_FOLDERS = ("benchmarks", "sample_blends", "tools")


def main(view: Path) -> int:
    (view / "hanibal").mkdir()
    for name in PACKAGE:
        (view / "hanibal" / name).symlink_to(CHECKOUT / name)
    for name in SCRIPT_FOLDERS:
        (view / name).symlink_to(CHECKOUT / name)
    options = ["--config-file", CHECKOUT / "pyproject.toml", "--cache-dir", CHECKOUT / ".mypy_cache"]
    return subprocess.run(
        [sys.executable, "-m", "mypy", *map(str, options), "hanibal", *SCRIPT_FOLDERS], cwd=view
    ).returncode


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
