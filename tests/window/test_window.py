"""Drives a real Blender window with the mouse and keyboard. Screenshots go to build/window/."""

import json
import shutil
import subprocess

import pytest

from support import CHECKOUT
from support.extension import build_zip

OUTPUT = CHECKOUT / "build" / "window"


@pytest.fixture(scope="module")
def seen():
    """What artist.py saw at each step."""
    shutil.rmtree(OUTPUT, ignore_errors=True)
    archive = build_zip("linux-x64", OUTPUT)
    script = f"""
        set -e
        cd /checkout
        export BLENDER_USER_RESOURCES=$(mktemp -d)
        trap 'rm -r "$BLENDER_USER_RESOURCES"' EXIT
        blender -c extension install-file -r user_default -e build/window/{archive.name}
        xvfb-run -a -s "-screen 0 1600x1000x24" timeout 500 blender --window-geometry 0 0 1600 1000 \\
            sample_blends/street.blend --python-exit-code 1 --python tests/window/artist.py
    """
    done = subprocess.run(
        [CHECKOUT / "tools" / "window_blender.sh", "bash", "-c", script], capture_output=True, text=True
    )
    archive.unlink()
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return json.loads((OUTPUT / "seen.json").read_text())


def test_a_click_on_bake_shows_each_stage_and_makes_the_crowd(seen):
    assert seen["stages"][-3:] == ["Compiling (first bake only)", "Simulating", "Writing keys"]
    assert seen["baked"]["agents"] == 97
    assert seen["baked"]["error"] < 0.01
    assert seen["baked"]["walking"] > 40


def test_the_window_stays_alive_while_the_kernels_compile(seen):
    assert seen["redraws_while_compiling"] > 20


def test_escape_cancels_and_the_last_bake_stays(seen):
    assert seen["cancelled"] == seen["baked"]


def test_an_error_is_shown_and_the_last_bake_stays(seen):
    assert 'Emitter "Eastbound men" has no goal' in seen["problem"]
    assert seen["failed"] == seen["baked"]


def test_clear_and_bake_can_be_undone(seen):
    assert seen["cleared"]["agents"] == seen["bake_undone"]["agents"] == 0
    assert seen["clear_undone"] == seen["baked"]


def test_the_add_menu_adds_an_emitter(seen):
    assert seen["added"] == "EMITTER"


def test_opening_another_file_during_a_bake_abandons_it(seen):
    assert seen["after_opening"] == {"is_baking": False, "agents": 0}
