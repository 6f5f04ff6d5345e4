"""Ready set-ups, built-in characters, and swapping in one's own."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.characters.clips import clip_named, state_clip_weights
from hanibal.hanibal_addon.exchange.read.entities import EntityTables
from hanibal.hanibal_addon.exchange.read.required_clips import needs_of_brains
from hanibal.hanibal_addon.properties.access import characters_of, objects_with_role
from hanibal.hanibal_addon.tools.ready.catalogue import CHARACTERS, SETUPS
from hanibal.sim_core.animation.retargeting.library_motion import library_clip_named
from support import CHECKOUT
from support.blender import all_data, evaluated, foot_skate, go_to, joints, places, rig_of, world_vertices
from support.brains import brain_from
from support.cast import FEET, imported
from support.rigs import raw_human


def as_text(folder):
    sim_core.save_scene(api.read_scene(), folder / "shot.json")
    return (folder / "shot.json").read_text()


def shorten(scene, frames):
    scene.hanibal.preroll, scene.frame_end = 1, scene.frame_start + frames - 1


def cast_of(scene):
    return {
        each.name
        for obj in objects_with_role(scene, "EMITTER")
        for each in characters_of(obj.hanibal.emitter)
    }


@pytest.fixture
def empty(scene):
    scene.frame_end = 250
    return scene


@pytest.mark.many_cases
@pytest.mark.parametrize("name", SETUPS)
def test_a_set_up_is_its_sample_s_shot(empty, tmp_path, name):
    assert bpy.ops.hanibal.add_setup(name=name.upper()) == {"FINISHED"}
    assert (list(bpy.data.scenes), list(bpy.data.libraries)) == ([empty], [])
    added = as_text(tmp_path), empty.hanibal.output.kind, sorted(empty.objects.keys())
    look = empty.camera.name, empty.world.name, empty.render.engine, empty.cycles.samples
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / f"{name}.blend"))
    sample = bpy.context.scene
    assert added == (as_text(tmp_path), sample.hanibal.output.kind, sorted(sample.objects.keys()))
    assert look == (sample.camera.name, sample.world.name, "CYCLES", sample.cycles.samples)


def walk_of_the_street(feet):
    """How far each walker goes, how far its feet swing against that, and how they skate."""
    assert bpy.ops.hanibal.bake() == {"FINISHED"}
    walkers = [top for top in api.agents() if "bound" in top.name]
    body, steps = places(walkers, range(1, 17)), joints(list(map(rig_of, walkers)), range(1, 17), feet)
    assert len(walkers) == 12
    swing = np.ptp(steps - body[:, :, None], axis=0).max(axis=(1, 2))
    return np.linalg.norm(body[-1] - body[0], axis=1), swing, foot_skate(steps, body)


def test_the_street_walks_after_add_and_bake_and_again_as_an_imported_character(empty):
    bpy.ops.hanibal.add_setup(name="STREET")
    shorten(empty, 16)
    for obj in objects_with_role(empty, "EMITTER"):
        obj.hanibal.emitter.count = 3
    way, swing, skate = walk_of_the_street(FEET["human"])
    assert (way > 0.3).all() and (swing > 0.2).all() and (skate < 0.03).all()

    bpy.context.view_layer.objects.active = knight = imported("Knight.glb")
    assert bpy.ops.hanibal.swap_character() == {"FINISHED"}
    assert cast_of(empty) == {knight.name}
    assert all(each.hide_render for part in knight.children_recursive for each in part.users_collection)
    # On its short legs it runs, and skate is measured in a walk.
    way, swing, _ = walk_of_the_street(FEET["Knight.glb"])
    assert (way > 0.3).all() and (swing > 0.1).all()


def test_the_scene_keeps_its_timing_and_its_look_and_the_set_up_is_fitted_to_them(empty):
    empty.render.fps, empty.frame_start, empty.frame_end = 48, 1001, 1100
    empty.world = world = bpy.data.worlds.new("Mine")
    world.use_nodes = True
    world.node_tree.nodes["Background"].inputs["Color"].default_value = (1, 0, 0, 1)
    engine = empty.render.engine
    api.add_setup("herd")
    assert (empty.render.fps, empty.frame_start, empty.frame_end) == (48, 1001, 1100)
    assert (empty.world, empty.render.engine, list(bpy.data.worlds)) == (world, engine, [world])
    fitted = places([empty.camera], [1001, 1101, 1401])
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / "herd.blend"))
    np.testing.assert_allclose(fitted, places([bpy.context.scene.camera], [1, 51, 201]), atol=1e-3)


@pytest.mark.parametrize("is_reshaped", [False, True])
def test_a_new_file_s_cube_makes_way_unless_it_has_been_worked_on(addon, is_reshaped):
    bpy.ops.wm.read_homefile()
    cube, light = bpy.data.objects["Cube"], bpy.data.objects["Light"]
    cube.data.vertices[0].co.z += is_reshaped
    scene = api.add_setup("street")
    assert (cube.hide_render, light.hide_render) == (not is_reshaped, True)
    assert (scene.world.name, scene.camera.name) == ("Sky", "Camera.001")


def test_cues_come_as_many_seconds_in(empty):
    empty.render.fps = 30
    api.add_setup("stadium")
    assert (empty.timeline_markers["Boost"].frame, empty.frame_end) == (360, 600)


@pytest.mark.parametrize("why", ["it has a crowd", "it is in centimetres"])
def test_it_gets_a_scene_of_its_own_and_plays_the_same_whatever_names_are_taken(empty, why):
    def flight():
        shorten(bpy.context.scene, 3)
        return sim_core.simulate(api.read_scene()).position

    api.add_setup("flock")
    expected = flight()
    if why == "it is in centimetres":
        bpy.context.window.scene = empty = bpy.data.scenes.new("Small")
        empty.unit_settings.scale_length = 0.01
    before = empty.objects.keys()
    assert api.add_setup("Flock") == bpy.context.scene != empty
    assert empty.objects.keys() == before
    np.testing.assert_array_equal(flight(), expected)


def test_the_sample_that_is_open_can_be_added_from(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / "street.blend"))
    assert api.add_built_in("woman").name == "Woman.001"


def test_every_built_in_character_moves_in_a_scene_in_centimetres(empty):
    empty.unit_settings.scale_length, empty.frame_end = 0.01, 16
    goal = api.add_target((5000, 0, 0), radius=100)
    creatures = [name for name in CHARACTERS if name not in ("car", "bus", "bicycle")]
    for number, name in enumerate(creatures):
        brain = {"starling": "boid", "hawk": "boid", "carp": "fish"}.get(name, "pedestrian")
        api.add_emitter(
            [(0, 500 * number, 0 if brain == "pedestrian" else 300)], brain, api.add_built_in(name), goal
        )
    api.bake()
    assert [each.name for each in empty.collection.children if each.hide_render] == ["Characters"]
    rigs = list(map(rig_of, api.agents()))
    poses = []
    for frame in (12, 15):
        go_to(frame)
        poses.append([np.array([bone.tail for bone in evaluated(rig).pose.bones]) for rig in rigs])
    moving = {
        name for name, *pair in zip(creatures, *poses, strict=True) if np.ptp(pair, axis=0).max() > 1e-3
    }
    assert moving == set(creatures)
    heights = {
        name: np.ptp(world_vertices(rig.children[0])[:, 2]) for name, rig in zip(creatures, rigs, strict=True)
    }
    assert 160 < heights["man"] < 195 and 160 < heights["knight"] < 230 and 50 < heights["dog"] < 100


def test_a_swap_spares_the_ball_and_fills_in_the_clips_that_the_brains_name(empty):
    api.add_setup("stadium")
    notes = api.swap_character(api.add_built_in("dog"))
    assert cast_of(empty) == {"Dog", "Ball"}
    assert len(notes) == 1 and '"Leap", "Sit"' in notes[0] and "under Clips" in notes[0]
    assert [each for each in api.check_brains() if each.is_error] == []


def bare_human(name):
    rig = raw_human(clips=())
    rig.name = name
    rig.animation_data_clear()
    for bone in rig.data.bones:
        bone.name = f"{name} {bone.name}"  # No other character's action fits it now.
    return rig


def test_a_humanoid_with_no_clips_takes_the_fans_parts_and_claps_in_its_seat(empty):
    api.add_setup("stadium")
    fan = bpy.data.objects["Red Man"]
    notes = api.swap_character(new := bare_human("Mine"))
    assert cast_of(empty) == {"Mine", "Ball"} and not any("stands still" in note for note in notes)
    assert [(row.name, row.clip) for row in new.hanibal.character.state_clips] == [
        (row.name, row.clip) for row in fan.hanibal.character.state_clips
    ]
    for state, clips in state_clip_weights(new).items():
        assert all(clip_named(clip, new).library_clip == clip for clip in clips), state
    assert [each for each in api.check_brains() if each.is_error] == []


@pytest.mark.parametrize("name", ["street", "battle"])
def test_the_library_has_every_clip_that_a_set_up_s_people_play(empty, name):
    api.add_setup(name)
    tables = EntityTables(empty, with_unused_brains=False)
    clips = {
        clip for need in needs_of_brains(tables, tables.reader.brains())[0].values() for clip in need.clips
    }
    assert clips and all(map(library_clip_named, clips))


def test_the_selected_rigs_are_mixed_into_the_whole_cast_of_their_kind(empty):
    old, lone, dog = api.add_built_in("man"), api.add_character(bare_human("Lone")), api.add_built_in("dog")
    first = api.add_emitter([(0, 0), (0, 1), (0, 2)], "idle", {old: 1, dog: 3})
    second = api.add_emitter([(5, 0)], "idle", lone)
    api.add_look(old, "speed", scale=(1, 2))
    woman, knight = api.add_built_in("woman"), api.add_built_in("knight")
    for obj in empty.objects:
        obj.select_set(obj in (woman, knight.children[0], first))
    bpy.context.view_layer.objects.active = woman
    assert bpy.ops.hanibal.swap_character(whole_cast=True, share=0.5) == {"FINISHED"}
    assert characters_of(first.hanibal.emitter) == {old: 0.5, dog: 3, woman: 0.25, knight: 0.25}
    assert characters_of(second.hanibal.emitter) == {lone: 0.5, woman: 0.25, knight: 0.25}
    assert [(look.name, look.at_high) for look in knight.hanibal.character.looks] == [("speed", 2)]
    api.swap_character({woman: 3, knight: 1}, whole_cast=True)
    assert characters_of(first.hanibal.emitter) == {dog: 3, woman: 0.75, knight: 0.25}


def test_a_broad_character_is_fitted_to_a_seat_and_gives_up_a_clip_that_misses_it(empty):
    brain = brain_from("Sitter", 'state.sit.clip = "Sit"\nstate.clap.clip = "Seated Clap Loop"')
    api.add_emitter([(0, 0)], brain, old := api.add_character(bare_human("Old")), heading=0)
    broad = raw_human()
    broad.scale = (1.45,) * 3
    api.add_character(broad).hanibal.character.clips["Idle"].alias = "sit"
    notes = api.swap_character(broad)
    assert any('would miss its seat in "Idle"' in note for note in notes)
    assert broad.hanibal.character.body[1] == pytest.approx(1.25 * old.hanibal.character.body[1], rel=0.03)
    empty.frame_end = 2
    api.bake("RIGS")
    assert (np.abs(joints([rig_of(api.agents()[0])], [2], ["thigh.L"])[..., 2] - 0.55) < 0.1).all()


def test_a_fox_in_the_herd_borrows_the_horse_s_grazing(empty):
    api.add_setup("herd")
    notes = api.swap_character(fox := imported("Fox.glb"))
    assert f'"{fox.name}" has borrowed "Graze" from "Horse".' in notes
    assert fox.hanibal.character.clips["Graze"].borrowed_from == "Horse"


def test_one_character_of_a_mix_is_swapped_and_a_giant_is_brought_to_size(empty):
    api.add_setup("street")
    fox = imported("Fox.glb")
    notes = api.swap_character(fox, bpy.data.objects["Man"])
    shoppers = characters_of(bpy.data.objects["Window shoppers"].hanibal.emitter)
    assert shoppers == {bpy.data.objects["Woman"]: 1, fox: 2}
    # It is 79 m tall, and twice as long: at a man's height, it would be 3.5 m long.
    assert 0.8 < fox.hanibal.character.height < 1.3
    assert fox.hanibal.character.size[:] == pytest.approx((0.93, 1.06))
    assert any("its Height is now" in note for note in notes)
    assert api.read_scene()


@pytest.mark.parametrize(("scale", "height"), [(0.9, 0), (100, 1.8), (0.01, 1.8)])
def test_a_person_keeps_its_height_unless_it_was_modelled_in_another_unit(emitter, scale, height):
    woman = api.add_built_in("woman")
    woman.hanibal.character.height, woman.scale = 0, (scale,) * 3
    api.swap_character(woman)
    assert emitter.hanibal.emitter.character == woman
    assert woman.hanibal.character.height == pytest.approx(height)


def test_a_slip_is_named_and_changes_nothing(empty, human):
    goal = api.add_target((1, 0, 0))
    before = all_data()
    for call, message in (
        (lambda: api.add_setup("stret"), 'Did you mean "street"'),
        (lambda: api.add_built_in("hors"), 'Did you mean "horse"'),
        (lambda: api.swap_character(human), "no crowd in this scene"),
        (lambda: api.swap_character(human, goal), '"Target" is not a character'),
        (lambda: api.swap_character(human, share=2), '"share"'),
        (lambda: api.swap_character([]), "give a character"),
    ):
        with pytest.raises(api.HanibalError, match=message):
            call()
    assert all_data() == before
