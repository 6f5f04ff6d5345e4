"""The tutorial, followed by its buttons and by its script, and the manual's other examples that need bpy."""

from math import radians

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api, command_line
from support.blender import append_human, foot_skate, joints, places, rig_of
from support.directing import select
from support.manual import commands, examples, undocumented
from support.rigs import new_rig_from, play, through_fbx, through_gltf

PILLAR = 0.6  # half its width


def run(example):
    """Here the add-on has the name that pip gives it."""
    code = example.text.replace("bl_ext.user_default.hanibal", "hanibal")
    exec(compile(code, str(example), "exec"), {"api": api, "bpy": bpy})  # noqa: S102


def start_general_file(folder):
    """With a short shot, and a quick render."""
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 64
    scene.render.engine, scene.render.resolution_percentage = "CYCLES", 5
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    scene.render.filepath = str(folder / "crowd.png")
    return scene


def picture():
    image = bpy.data.images.load(bpy.context.scene.render.filepath)
    return np.array(image.pixels[:]).reshape(-1, 4)


def assert_is_the_tutorial_s_shot():
    agents, frames = api.agents(), range(56, 64)
    paths = places(agents, frames)
    assert len(agents) == 30
    assert (paths[-1, :, 0] - paths[0, :, 0] > 0.05).all()
    assert (np.abs(paths[..., :2]).max(axis=2) > PILLAR).all()
    assert paths[..., 0].min() < -PILLAR < PILLAR < paths[..., 0].max()
    feet = [
        bone.name
        for bone in rig_of(agents[0]).pose.bones
        if "foot" in bone.name.lower() or "toe" in bone.name.lower()
    ]
    assert foot_skate(joints(list(map(rig_of, agents)), frames, feet), paths).max() < 0.03
    with_crowd = picture()
    api.clear()
    bpy.ops.render.render(write_still=True)
    assert (np.abs(picture() - with_crowd).max(axis=1) > 0.1).mean() > 0.05
    # Nothing is left of people, so the character itself was not in the picture.
    assert not [
        obj
        for obj in bpy.context.scene.objects
        if obj.type == "MESH" and obj.find_armature() and renders(obj)
    ]


def renders(obj):
    return not obj.hide_render and not all(each.hide_render for each in obj.users_collection)


def move_to_new_collection(objects):
    """What M does, whose operator differs between versions."""
    collection = bpy.data.collections.new("Character")
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def test_the_tutorial_s_buttons_lead_from_an_fbx_to_a_render(scene, tmp_path):
    rig = append_human()
    for clip in ("Walk", "Idle"):
        through_fbx(rig, bpy.data.actions[clip], tmp_path / f"{clip}.fbx")
    scene, ops = start_general_file(tmp_path), bpy.ops.hanibal
    before = set(scene.objects)
    rig, _ = (new_rig_from(bpy.ops.import_scene.fbx, tmp_path / f"{clip}.fbx") for clip in ("Walk", "Idle"))
    imported = set(scene.objects) - before
    select(rig.children[0])
    assert ops.add_character() == {"FINISHED"}
    character = bpy.context.object.hanibal.character
    character.height, character.size = 1.8, (0.9, 1.1)
    is_built_in = sorted((clip.role, bool(clip.library_clip)) for clip in character.clips)
    assert is_built_in == [("IDLE", False), ("RUN", True), ("WALK", False)]
    move_to_new_collection(imported).hide_render = True

    bpy.ops.mesh.primitive_plane_add(size=60)
    ops.add_ground()
    select(cube := scene.objects["Cube"])
    cube.location, cube.scale = (0, 0, 1.5), (PILLAR, PILLAR, 1.5)
    ops.add_obstacles()

    ops.add_emitter()
    bpy.context.object.location, bpy.context.object.hanibal.emitter.count = (-7, 0, 0), 30
    ops.add_target()
    bpy.context.object.location, bpy.context.object.hanibal.target.arrival = (14, 0, 0), "RESPAWN"

    scene.hanibal.preroll = 3
    assert ops.bake() == {"FINISHED"}

    scene.objects["Light"].data.type, scene.objects["Light"].data.energy = "SUN", 3
    scene.camera.location, scene.camera.rotation_euler = (10, -9, 3), (radians(82), 0, radians(48))
    scene.frame_set(60)
    bpy.ops.render.render(write_still=True)
    assert_is_the_tutorial_s_shot()


def run_the_tutorial(example, folder):
    play(append_human(), bpy.data.actions["Walk"])
    through_gltf(folder / "walker.glb")
    start_general_file(folder)
    run(example)
    assert_is_the_tutorial_s_shot()


def run_the_director(example, folder):
    """Ten who have the duellist's name and nothing to fight about, so the first take meets the outcome."""
    brain = folder / "duellist.toml"
    brain.write_text("properties = { fight_time = 2 }\n[state.stand]\n")
    api.add_emitter(points=[(place, 0, 0) for place in range(10)], brain=brain)
    settings = bpy.context.scene.hanibal.director
    settings.use_workers, settings.workers = True, 0
    run(example)
    assert len(api.agents()) == 10


@pytest.mark.parametrize("example", examples("blender script"), ids=str)
def test_a_script_runs(example, scene, tmp_path, monkeypatch):
    """In a scene that has the sample human, unless it needs more."""
    monkeypatch.chdir(tmp_path)
    scene.frame_end = 6
    if example.page == "tutorial.md":
        run_the_tutorial(example, tmp_path)
    elif "api.direct(" in example.text:
        run_the_director(example, tmp_path)
    else:
        append_human()
        run(example)


def test_every_command_to_bake_is_understood(addon, monkeypatch):
    understood = []
    monkeypatch.setattr(command_line, "_bake", understood.append)
    for program, *arguments in commands():
        if program == "hanibal-bake":
            assert command_line.script_command(arguments) == 0
        elif program == "blender" and command_line.COMMAND in arguments:
            assert command_line.blender_command(arguments[arguments.index(command_line.COMMAND) + 1 :]) == 0
    assert len(understood) >= 2


def test_every_public_name_is_described():
    assert undocumented(api.__all__) == []
