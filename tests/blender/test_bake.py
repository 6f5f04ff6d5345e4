import bpy
import numpy as np
import pytest
from skate import Footprints

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.blender import versions
from support import STREET
from support.blender import (
    STREET_BLEND,
    add_cube,
    all_data,
    append_human,
    assert_plays_the_same,
    clip_strips,
    evaluated,
    go_to,
    joints,
    places,
    rig_of,
    roles_of,
    what_plays,
    world_vertices,
)
from support.brains import brain_from
from support.shots import STEADY

FEET = ["foot.L", "foot.R", "toe.L", "toe.R"]
# Stands, speeds up to a run, slows down and stands again.
SURGE = '[state.s]\nperform = "seek(position + vector(9, 0, 0), 3.3 * sin((time - 1) / 3))"'


def curves_of(action):
    return [curve for _, curves in versions.curves_by_slot(action) for curve in curves]


def test_agents_follow_the_recording_on_every_frame_and_show_while_alive(emitter, scene):
    scene.frame_start, scene.frame_end = 11, 210
    recording = api.bake()
    agents = api.agents()
    assert not recording.alive.all()
    for row, frame in enumerate(range(11, 211)):
        go_to(frame)
        for agent, alive, position, heading in zip(
            agents, recording.alive[row], recording.position[row], recording.heading[row], strict=True
        ):
            for part in agent.children_recursive:
                assert agent.hide_render == part.hide_render == part.hide_viewport == (not alive)
            if alive:
                matrix = np.array(evaluated(agent).matrix_world)
                assert np.linalg.norm(matrix[:3, 3] - position) < 0.004
                assert np.linalg.norm(matrix[:2, 0] - [np.cos(heading), np.sin(heading)]) < 0.01


def test_a_bake_is_plain_light_data_in_a_collection_for_each_crowd(emitter, human):
    api.add_emitter([(0, 9)], brain="idle", name="Watcher")
    handlers = list(bpy.app.handlers.frame_change_pre), list(bpy.app.handlers.frame_change_post)
    api.bake()
    assert {crowd.name: len(crowd.objects) for crowd in bpy.data.collections["Hanibal Bake"].children} == {
        "West crowd": 18,
        "Watcher crowd": 2,
    }
    assert handlers == (list(bpy.app.handlers.frame_change_pre), list(bpy.app.handlers.frame_change_post))
    for agent in api.agents()[:6]:
        rig = rig_of(agent)
        assert (rig.data, rig.children[0].data) == (human.data, human.children[0].data)
        assert rig.hanibal.role == "NONE"
        assert rig.animation_data.nla_tracks.keys() == [
            "Clips A",
            "Clips B",
            "Short Steps",
            "Posture",
            "Foot Lock",
        ]
        assert max(len(curve.keyframe_points) for curve in curves_of(agent.animation_data.action)) < 30


def test_an_agent_with_no_character_is_a_person_sized_stand_in(scene):
    api.add_emitter([(2, 0)], brain="idle", heading=90)
    api.bake()
    go_to(1)
    vertices = world_vertices(api.agents()[0].children[0])
    np.testing.assert_allclose([vertices[:, 2].min(), vertices[:, 2].max()], [0, 1.75], atol=0.01)
    assert vertices[:, 1].max() > 0.19 > -vertices[:, 1].min(), "its nose points the way it faces"


@pytest.mark.parametrize(("speed", "clip_start"), [(0.8, 0), (1.34, 0), (3.0, 0), (1.34, 37)])
def test_steps_keep_pace_with_the_ground(human, scene, speed, clip_start):
    walk = bpy.data.actions["Walk"]
    for key in (key for curve in curves_of(walk) for key in curve.keyframe_points):
        key.co.x += clip_start
    walk.frame_range = (clip_start, clip_start + 26)
    scene.frame_end = 150
    api.add_emitter(
        [(0, 0), (0, 5)], character=human, goal=api.add_target((90, 30, 0)), properties={"speed": speed}
    )
    api.bake()
    frames = np.arange(60, 150, 0.5)
    feet = joints([rig_of(agent) for agent in api.agents()], frames, FEET)
    paths = places(api.agents(), frames)
    # In a run both feet are off the ground for part of the time.
    assert Footprints(feet, paths, paths).skate(in_contact=speed > 2).max() < 0.03


def test_idle_walk_and_run_follow_speed_and_blend_without_a_jump(human, scene):
    scene.frame_end = 320
    api.add_emitter([(0, 0)], brain=brain_from("Surge", SURGE), character=human, heading=0)
    api.bake()
    rig = rig_of(api.agents()[0])
    strips = clip_strips(rig)
    assert [strip.action.name for strip in strips] == [
        f"{name} (Man)" for name in ("Idle", "Walk", "Run", "Walk", "Idle")
    ]
    frames = np.arange(1, 320, 0.25)
    pose = joints([rig], frames)[:, 0] - places([rig], frames)
    jerks = np.linalg.norm(np.diff(pose, n=2, axis=0), axis=2).max(axis=1)
    for change in (strip.frame_start for strip in strips if strip.frame_start > 1):
        since = frames[1:-1] - change
        blending, around = (since > -1) & (since < 8), (since > -15) & (since < 22)
        assert jerks[blending].max() < 1.5 * jerks[around & ~blending].max() + 0.003
    feet = joints([rig], [*range(1, 20), *range(300, 320)], FEET)
    assert max(np.ptp(feet[:19], axis=0).max(), np.ptp(feet[19:], axis=0).max()) < 0.005


def test_one_brain_plays_each_character_s_own_clip_of_a_name(human):
    other = api.add_character(append_human("Woman"))
    assert roles_of(other)["RUN"] == "Run.001"
    brain = brain_from("On the spot", '[state.s]\nclip = "Run"')
    for x, character in enumerate((human, other)):
        api.add_emitter([(x, 0)], brain=brain, character=character)
    api.bake()
    playing = [rig_of(agent).animation_data.nla_tracks[0].strips[0].action.name for agent in api.agents()]
    assert playing == ["Run (Man)", "Run (Woman)"]


def test_agents_are_not_in_step(emitter):
    emitter.hanibal.emitter.goal.location.x = 50
    api.bake()
    rigs = [rig_of(agent) for agent in api.agents()]
    reach = (joints(rigs, [60], ["foot.L"])[0, :, 0] - places(rigs, [60])[0])[:, 0]
    assert np.ptp(reach) > 0.3


def test_the_character_and_the_artist_s_frame_are_left_as_they_were(emitter, human, scene):
    human.location, human.scale = (3, 4, 5), (2, 2, 2)
    versions.assign_action(human.animation_data_create(), bpy.data.actions["Run"])

    def state():
        keys = [
            key.co[:]
            for name in ("Idle", "Walk", "Run")
            for curve in curves_of(bpy.data.actions[name])
            for key in curve.keyframe_points
        ]
        return (
            scene.frame_current,
            human.animation_data.action,
            keys,
            world_vertices(human.children[0]).tolist(),
        )

    go_to(7)
    before = state()
    api.bake()
    assert state() == before


def test_a_hidden_character_makes_visible_agents(emitter, human):
    for part in (human, *human.children):
        part.hide_render = part.hide_viewport = True
    api.bake()
    go_to(1)
    body = rig_of(api.agents()[0]).children[0]
    assert not body.hide_render
    assert world_vertices(body)[:, 2].max() == pytest.approx(1.8, abs=0.03)


def test_constraints_and_drivers_follow_their_own_copy(scene):
    rig = append_human()
    balloon = add_cube((0, 0, 0), scale=(0.1, 0.1, 0.1))
    balloon.parent = rig
    follow = balloon.constraints.new("COPY_LOCATION")
    follow.target, follow.subtarget = rig, "hand.L"
    variable = balloon.driver_add("scale", 0).driver.variables.new()
    variable.type, variable.targets[0].id, variable.targets[0].transform_type = "TRANSFORMS", rig, "LOC_X"
    balloon.animation_data.drivers[0].driver.type = "AVERAGE"
    api.add_emitter([(5, 5)], brain="idle", character=api.add_character(rig))
    api.bake()
    copy = next(part for part in api.agents()[0].children_recursive if "Cube" in part.name)
    np.testing.assert_allclose(
        places([copy], [9])[0, 0], joints([copy.parent], [9], ["hand.L"])[0, 0, 0], atol=1e-5
    )
    assert evaluated(copy).scale.x == pytest.approx(5, abs=0.01)


def test_a_scene_in_centimetres_is_the_same_shot(scene):
    scene.unit_settings.scale_length = 0.01
    human = api.add_character(append_human(), height=1.8)
    goal = api.add_target((2000, 0, 0), radius=100)
    api.add_emitter([(0, 0)], character=human, goal=goal, properties={"speed": 1} | STEADY)
    recording = api.bake()
    assert recording.position[-1, 0, 0] == pytest.approx(3.7, abs=0.1)
    np.testing.assert_allclose(places(api.agents(), [100])[0], recording.position[-1] * 100, atol=0.5)
    assert world_vertices(rig_of(api.agents()[0]).children[0])[:, 2].max() == pytest.approx(180, abs=6)


def test_clear_removes_the_bake_and_nothing_of_the_artist_s(emitter, scene):
    api.add_emitter([(0, 9)], brain="idle")
    guest = add_cube((0, 0, 9))
    before = all_data()
    api.bake()
    scene.collection.objects.unlink(guest)
    bpy.data.collections["West crowd"].objects.link(guest)
    bpy.data.objects.remove(api.agents()[1])
    api.clear()
    assert all_data() == before
    assert guest.name in scene.objects
    assert api.agents() == []


def test_renaming_or_duplicating_an_emitter_changes_none_of_its_agents(emitter, scene):
    first = api.bake().position
    twin = emitter.copy()
    twin.name, twin.location.y = "A twin", 300
    scene.collection.objects.link(twin)
    api.bake()
    emitter.name = 'Zoë\'s "west" ' + "人" * 16
    both = api.bake().position
    np.testing.assert_array_equal(both[:, :6], first)
    assert not np.allclose(both[0, 6:, 0], first[0, :, 0]), "the twin draws its own numbers"
    assert len({agent.name[-4:] for agent in api.agents()[:6]}) == 6


@pytest.mark.long
def test_the_street_sample_bakes_its_scene_file(addon):
    bpy.ops.wm.open_mainfile(filepath=str(STREET_BLEND))
    assert api.agents() == []
    recording = api.bake()
    np.testing.assert_array_equal(recording.position, sim_core.simulate(sim_core.load_scene(STREET)).position)
    names = np.array(recording.clip_names)[recording.clip]
    assert {"Idle", "Walk"} <= set(names[0]) <= {"Idle", "Walk", "Run"}
    # In a crowd, every jogger may be held up at one moment.
    is_jogging = recording.alive & (recording.emitter == recording.emitter_names.index("Joggers"))
    assert (names[is_jogging] == "Run").mean() > 0.5
    first = what_plays()
    api.bake()
    assert_plays_the_same(what_plays(), first)
