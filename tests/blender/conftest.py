import os
import zlib

import bpy
import pytest

import hanibal
from hanibal.hanibal_addon import api
from support.blender import append_human

# To keep CI under 30 minutes, it runs each test on one of the two Blenders. Those of these files are quick,
# or lean on what differs between the versions, and run on both.
ON_BOTH_BLENDERS = {
    *("exporters", "formats", "operators", "properties", "proxy", "public_surface"),
    *("replacing", "sample_files", "tooltips", "undo"),
}


def pytest_collection_modifyitems(config, items):
    def is_for_the_other_blender(item):
        is_shared = item.path.stem.removeprefix("test_") not in ON_BOTH_BLENDERS
        return is_shared and zlib.crc32(item.nodeid.encode()) % 2 != (bpy.app.version >= (5,))

    if os.environ.get("HANIBAL_SHARE_SLOW_TESTS"):
        config.hook.pytest_deselected(items=list(filter(is_for_the_other_blender, items)))
        items[:] = [item for item in items if not is_for_the_other_blender(item)]


@pytest.fixture(scope="session")
def addon():
    hanibal.register()
    yield
    hanibal.unregister()


@pytest.fixture
def scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 100
    return bpy.context.scene


@pytest.fixture
def human(scene):
    return api.add_character(append_human(), height=1.8)


@pytest.fixture
def emitter(human):
    """Six people who walk east and are fed back."""
    goal = api.add_target((4, 0, 0), respawn=True, name="East")
    square = [(-2, -2), (2, -2), (2, 2), (-2, 2)]
    return api.add_emitter(polygon=square, count=6, character=human, goal=goal, name="West")
