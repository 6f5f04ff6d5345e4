import json
import shutil
import subprocess

import pytest

from support import CHECKOUT
from support.extension import build_zip

OUTPUT = CHECKOUT / "build" / "window"


@pytest.fixture(scope="session")
def output():
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    return OUTPUT


@pytest.fixture(scope="session")
def watch(output):
    """Runs a script in a window on the street sample, with a fresh install, and gives what it saw."""
    archive = build_zip("linux-x64", output)

    def run(name):
        script = f"""
            set -e
            cd /checkout
            export BLENDER_USER_RESOURCES=$(mktemp -d)
            trap 'rm -r "$BLENDER_USER_RESOURCES"' EXIT
            blender -c extension install-file -r user_default -e build/window/{archive.name}
            xvfb-run -a -s "-screen 0 1600x1000x24" timeout 900 blender --window-geometry 0 0 1600 1000 \\
                sample_blends/street.blend --python-exit-code 1 \\
                --python-expr "import sys; sys.path.append('tests/window')" --python tests/window/{name}
        """
        done = subprocess.run(
            [CHECKOUT / "tools" / "window_blender.sh", "bash", "-c", script], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return json.loads((output / "seen.json").read_text())

    yield run
    archive.unlink()
