import bpy
import pytest

import hanibal
from hanibal.hanibal_addon import api
from support.blender import append_human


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
