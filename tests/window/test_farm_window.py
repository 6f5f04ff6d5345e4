"""`blender -c hanibal bake` in a real Blender, then the export buttons on what it has baked."""

import json
import subprocess

import pytest

from support import CHECKOUT
from support.extension import build_zip

SET_UP = """
import bpy
from bl_ext.user_default.hanibal.hanibal_addon import api
bpy.context.scene.frame_end = 5
api.add_emitter([(0, 0), (0, 1)], goal=api.add_target((5, 0, 0)))
bpy.ops.wm.save_as_mainfile(filepath='/checkout/build/window/farm.blend')
"""


@pytest.fixture(scope="module")
def printed(output):
    # Without numba, so that nothing is compiled.
    (output / "small").mkdir()
    archive = build_zip("any", output / "small")
    script = f"""
        cd /checkout/build/window
        export BLENDER_USER_RESOURCES=$(mktemp -d)
        trap 'rm -r "$BLENDER_USER_RESOURCES"' EXIT
        blender -c extension install-file -r user_default -e small/{archive.name}
        blender -b --python-expr "{SET_UP}"
        for options in "--csv farm.csv" "--usd farm.usd" "--fast"; do
            timeout 300 blender -c hanibal bake farm.blend $options
            echo "$options gave $?"
        done
        xvfb-run -a -s "-screen 0 1600x1000x24" timeout 300 blender --window-geometry 0 0 1600 1000 \\
            farm.blend --python-expr "import sys; sys.path.append('/checkout/tests/window')" \\
            --python /checkout/tests/window/export_artist.py
    """
    command = [CHECKOUT / "tools" / "window_blender.sh", "bash", "-c", script]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def test_the_command_bakes_and_gives_its_exit_codes(printed):
    for line in (
        "Baked 2 agents",
        "farm.csv gave 0",
        "built without USD",
        "farm.usd gave 1",
        "--fast gave 2",
    ):
        assert line in printed, printed


def test_the_file_browser_leads_to_an_export_or_to_its_remedy(printed, output):
    assert (output / "by hand.csv").read_text() == (output / "farm.csv").read_text()
    assert "built without USD" in json.loads((output / "seen.json").read_text())["problem"]
