"""Installs the Windows zip into Windows' bpy under Wine, and runs pytest there with the given arguments.

The user's name has accents and a space, Blender's profile has a long path, and the tests write to a second
drive. All of it is kept outside the checkout. Run this on Linux, in an environment that has bpy.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import package
from environment import CHECKOUT, PYTHON_OF_BLENDER

BLENDER = "4.5"
PYTHON = PYTHON_OF_BLENDER[BLENDER]
_EXTRAS = package.PROJECT["project"]["optional-dependencies"]
# The zip has to bring the rest: numba, rapier3d, cmaes and tomlkit.
PACKAGES = [f"bpy=={BLENDER}.*", *_EXTRAS["test"], *_EXTRAS["wine"], "matplotlib", "pillow", "tqdm"]
DEFAULT_TESTS = ["tests/windows", "tests/blender"]

USER = "Zoë Müller-Lüdenscheid"
# Windows' "Extract All" repeats the archive's name.
PROFILE = PureWindowsPath("C:/users", USER, "Downloads", *["blender-4.5.10-windows-x64"] * 2, "portable")

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ROOT = Path(os.environ.get("HANIBAL_WINDOWS_ROOT") or _CACHE / "hanibal" / "windows").resolve()
PREFIX = ROOT / "wine"
PYTHON_HOME = PureWindowsPath("C:/python")

_INSTALL = """
import sys, bpy, addon_utils
sys.path.append("tests")
from support.extension import MODULE, install
install(sys.argv[1])
bpy.ops.wm.save_userpref()
# bpy hangs at exit while an add-on is enabled. A refresh would delete the wheels.
addon_utils.disable(MODULE, refresh_handled=True)
"""


def main(arguments: list[str]) -> int:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit("The Windows tests run under Wine, which needs Linux on x86-64.")
    _require("wine", "On Debian and Ubuntu: sudo apt-get install --no-install-recommends wine wine64")
    ready = ROOT / "ready"
    if not ready.exists() or ready.read_text() != repr(PACKAGES):
        _set_up()
        ready.write_text(repr(PACKAGES))
    _install(package.build("windows-x64", ROOT / "drive_d"))
    # pytest-xdist replaces a process that crashes, so one crash does not end the run.
    options = ["--numprocesses", "2", "--dist", "loadfile", "-o", "cache_dir=C:\\pytest"]
    # This has no accents, since Blender's USD library could not read a .usdc file there.
    options += ["--basetemp", "D:\\Shot files"]
    # Only tests/windows opens the profile that has the extension. The others register the add-on themselves.
    return _wine(
        *(str(PYTHON_HOME / "python.exe"), "-m", "pytest", *options, *(arguments or DEFAULT_TESTS)),
        HANIBAL_INSTALLED_PROFILE=str(PROFILE),
    )


def _require(program: str, remedy: str) -> None:
    if not shutil.which(program):
        sys.exit(f"The Windows tests need the program {program}, which was not found.\n{remedy}")


def _set_up() -> None:
    """Makes the Wine prefix with its second drive, and installs Windows' Python and bpy in it."""
    _require("micromamba", "It fetches Windows' Python. See https://mamba.readthedocs.io for its installer.")
    print(f"Setting up Wine, Python and bpy in {ROOT} (2 GB, once)", file=sys.stderr)
    shutil.rmtree(PREFIX, ignore_errors=True)
    for folder in ("home", "drive_d"):
        (ROOT / folder).mkdir(parents=True, exist_ok=True)
    _check(_wine("wineboot", "--init") or _wine("winecfg", "-v", "win10"), "Wine could not make its prefix")
    (PREFIX / "dosdevices" / "d:").unlink(missing_ok=True)
    (PREFIX / "dosdevices" / "d:").symlink_to(ROOT / "drive_d")
    home = _on_linux(PYTHON_HOME)
    create = ["micromamba", "create", "-q", "-y", "-p", str(home), "--platform", "win-64"]
    channel = ["--override-channels", "-c", "conda-forge"]
    _check(subprocess.call([*create, *channel, f"python={PYTHON}"]), "micromamba could not install Python")
    # micromamba puts pip where Linux would have it, and Wine cannot tell that folder from Lib.
    shutil.rmtree(home / "lib", ignore_errors=True)
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--only-binary", ":all:"]
    target = ["--target", str(home / "Lib" / "site-packages"), "--platform", "win_amd64"]
    _check(
        subprocess.call([*install, *target, "--python-version", PYTHON, *PACKAGES]),
        "pip could not install Windows' bpy",
    )


def _install(archive: Path) -> None:
    """Installs the zip into a clean profile, and lets Python import `hanibal` and its wheels from there."""
    paths_file = _on_linux(PYTHON_HOME) / "Lib" / "site-packages" / "hanibal.pth"
    paths_file.unlink(missing_ok=True)
    shutil.rmtree(_on_linux(PROFILE), ignore_errors=True)
    _on_linux(PROFILE).mkdir(parents=True)
    command = str(PYTHON_HOME / "python.exe"), "-c", _INSTALL, f"D:\\{archive.name}"
    _check(_wine(*command, BLENDER_USER_RESOURCES=str(PROFILE)), "Blender could not install the zip")
    folders = ("user_default", f".local/lib/python{PYTHON}/site-packages")
    paths = [str(PROFILE / "extensions" / folder) for folder in folders]
    paths_file.write_text(f"import sys; sys.path += {paths!a}\n")


def _wine(*command: str, **variables: str) -> int:
    """Runs a Windows program in the checkout, and returns its exit code."""
    environment = {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        # Wine's own C runtime lacks functions that NumPy needs, and its C++ one would hide a missing one.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b;msvcp140=n",
        "WINEPATH": f"{PYTHON_HOME};{PYTHON_HOME / 'Library' / 'bin'}",
        # Wine links Downloads and its like to the home folder, and the profile there is deleted on each run.
        "HOME": str(ROOT / "home"),
        "USER": USER,
        "LC_ALL": "C.UTF-8",
        "PYTHONPYCACHEPREFIX": "C:\\bytecode",
    }
    inherited = {name: os.environ[name] for name in ("PATH", "CI") if name in os.environ}
    # The output goes through a pipe, because Python does not start under Wine if it goes to a file.
    with subprocess.Popen(
        ["wine", *command],
        cwd=CHECKOUT,
        env=inherited | environment | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        while output := os.read(process.stdout.fileno(), 4096):
            print(output.decode(errors="replace"), end="", flush=True)
    return process.returncode


def _on_linux(path: PureWindowsPath) -> Path:
    return PREFIX.joinpath("drive_c", *path.parts[1:])


def _check(exit_code: int, failure: str) -> None:
    if exit_code:
        sys.exit(f"{failure}. The reason is above. To start afresh, delete {ROOT}.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
