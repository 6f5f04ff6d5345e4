import json
import shutil
import subprocess

import pytest

from support import CHECKOUT
from support.extension import build_zip

OUTPUT = CHECKOUT / "build" / "window"
PROFILE = "/root/profile"  # In the chroot. The scripts share it, and so the compiled kernels.


@pytest.fixture(scope="session")
def output():
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    return OUTPUT


def in_the_chroot(script):
    command = [CHECKOUT / "tools" / "window_blender.sh", "bash", "-c", f"set -e; cd /checkout; {script}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr


@pytest.fixture(scope="session")
def watch(output):
    """Runs a script in a window on the street sample, and gives what it saw."""
    archive, profile = build_zip("linux-x64", output), f"export BLENDER_USER_RESOURCES={PROFILE};"
    in_the_chroot(
        f"{profile} rm -rf {PROFILE}; mkdir {PROFILE};"
        f"blender -c extension install-file -r user_default -e build/window/{archive.name}"
    )
    archive.unlink()

    def run(name, *, compiles=False, poisons_memory=False):
        """With `poisons_memory`, Blender overwrites what it frees, so that any later use of it crashes."""
        (output / "seen.json").unlink(missing_ok=True)
        in_the_chroot(f"""{profile}
            {f"rm -rf {PROFILE}/extensions/.user/user_default/hanibal/kernels" if compiles else ""}
            xvfb-run -a -s "-screen 0 1600x1000x24" timeout 900 blender --window-geometry 0 0 1600 1000 \\
                sample_blends/street.blend {"--debug-memory" * poisons_memory} --python-exit-code 1 \\
                --python-expr "import sys; sys.path.append('tests/window')" --python tests/window/{name}
        """)
        return json.loads((output / "seen.json").read_text())

    return run
