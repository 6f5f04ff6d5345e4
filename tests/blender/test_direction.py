"""Keyed and driven properties, events and directions as markers, and Live."""

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.exchange.read.brain_check import update_property_rows
from hanibal.hanibal_addon.tools.live import LiveControls, live_steps
from hanibal.sim_core.scene_file.common.text import write_document
from support.blender import all_data, go_to, save_and_reopen
from support.directing import add_empty, baked_places, brain_of, key, select, simulated
from support.shots import assert_same


def as_shown(row, frames):
    found = []
    for frame in frames:
        go_to(frame)
        found.append(row["value"])
    return found


def drive(row, source, path):
    driver = row.id_data.driver_add(row.path_from_id() + '["value"]').driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type = source.id_type
    target.id, target.data_path = source, path


@pytest.fixture
def shot(scene, tmp_path):
    """The owners of a number each, with its row and its recorded values."""
    scene.frame_end, scene.hanibal.record = 30, "mood, own, Lamp.glow, Zone.reach"
    api.set_world({"first": 0, "wind": 0})
    brain = brain_of(tmp_path, mood=0, own=0, rule=0)
    brain.properties["rule"].is_shared = True
    emitter, lamp = api.add_emitter([(0, 0)], brain), api.add_entity(properties={"glow": 0}, name="Lamp")
    return {"wind": None, "rule": brain, "mood": brain, "own": emitter, "glow": lamp, "reach": api.add_zone()}


def recorded():
    recording = simulated()
    found = {name: values[:, 0] for name, values in recording.properties.items()}
    return found | {name.rpartition(".")[2]: values for name, values in recording.shared.items()}


def test_every_kind_of_property_follows_its_keys_whatever_the_artist_s_frame(scene, shot):
    for name, owner in shot.items():
        api.set_key(owner, name, 5, 1)
        api.set_key(owner, name, 25, 3)
    curve = as_shown(scene.hanibal.world.properties["wind"], range(1, 31))
    assert curve[9] < 1.4, "Blender eases in"
    before, takes = all_data(), []
    for frame in (1, 17):
        go_to(frame)
        takes.append(sim_core.scene_file.write_scene.scene_document(api.read_scene()))
        for name, values in recorded().items():
            np.testing.assert_allclose(values, curve if name in shot else 0, atol=1e-5, err_msg=name)
    assert takes[0] == takes[1] and all_data() == before and scene.frame_current == 17


@pytest.mark.parametrize("source", ["object", "world"])
def test_every_kind_of_property_follows_its_driver(scene, shot, source):
    first, dial = scene.hanibal.world.properties["first"], add_empty()
    key(dial, "location", (1, (1, 0, 0)), (30, (4, 0, 0)))
    api.set_key(None, "first", 1, 2)
    api.set_key(None, "first", 30, 9)
    wanted = as_shown(first, range(1, 31)) if source == "world" else []
    for frame in range(1, 31) if source == "object" else ():
        go_to(frame)
        wanted.append(dial.location.x)
    rows = [
        scene.hanibal.world.properties["wind"],
        *(shot["mood"].properties[name] for name in ("mood", "rule")),
    ]
    rows += [shot["own"].hanibal.emitter.properties["own"], shot["glow"].hanibal.entity.properties["glow"]]
    for row in (*rows, shot["reach"].hanibal.entity.settings["reach"]):
        drive(
            row,
            *((dial, "location.x") if source == "object" else (scene, first.path_from_id() + '["value"]')),
        )
    before, found = all_data(), recorded()
    for name in shot:
        np.testing.assert_allclose(found[name], wanted, atol=1e-5, err_msg=name)
    assert all_data() == before


def remove_row(owner, index):
    with bpy.context.temp_override(hanibal_list_owner=owner):
        bpy.ops.hanibal.edit_list(items="properties", change="REMOVE", index=index)


def test_keys_stay_with_their_property_when_others_come_and_go(scene, shot):
    for name in ("wind", "own"):
        api.set_key(shot[name], name, 1, 4)
    api.set_key(None, "first", 1, 9)
    twin = shot["own"].copy()
    scene.collection.objects.link(twin)
    twin.location.x, scene.hanibal.record = 5, "own"
    remove_row(scene.hanibal.world, 0)
    remove_row(shot["mood"], 0)
    update_property_rows([shot["own"], twin])
    assert [(each.property, each.values[0]) for each in api.read_scene().keyed] == [
        ("wind", 4),
        ("own", 4),
        ("own", 4),
    ]


def test_vectors_switches_ranges_and_caps(scene, tmp_path):
    brain = brain_of(tmp_path, aim=[0, 0, 0], keen=False, mood={"default": 0, "cap": [0, 2.5]})
    emitter, scene.hanibal.record = api.add_emitter([(x, 0) for x in range(9)], brain), "aim, keen, mood"
    for frame, level in ((10, 0), (11, 2)):
        for name, value in (
            ("aim", (level, 1, 0)),
            ("keen", bool(level)),
            ("mood", {"min": level, "max": level + 1}),
        ):
            api.set_key(emitter, name, frame, value)
    found = simulated().properties
    assert found["aim"][[9, 10], 0].tolist() == [[0, 1, 0], [2, 1, 0]]
    assert found["keen"][[9, 10], 0].tolist() == [False, True]
    np.testing.assert_allclose(found["mood"][10], np.minimum(found["mood"][9] + 2, 2.5), atol=1e-6)
    assert found["mood"][10].min() < found["mood"][10].max() == 2.5


def test_an_event_is_a_marker_that_can_be_moved_muted_and_saved(scene, tmp_path):
    api.set_world({"score": 0})
    api.add_emitter([(0, 0), (5, 0)], brain_of(tmp_path, mood=0), name="Fans")
    scene.hanibal.record = "mood"
    scene.timeline_markers.new("A cut", frame=3)
    api.add_event(10, "score += 1", period=20, count=2, name="Goal")
    api.add_event(10, "mood = 1", zone=api.add_zone(), name="Goal").frame = 40
    save_and_reopen(tmp_path / "events.blend")
    recording = api.bake()
    assert (np.flatnonzero(np.diff(recording.shared["world.score"])) + 2).tolist() == [10, 30]
    assert recording.properties["mood"][[38, 39]].tolist() == [[0, 0], [1, 0]]
    last = bpy.context.scene.timeline_markers[-1].hanibal
    last.code.new_line = "mod = 2"
    assert 'Event "Goal at 40"' in str(api.check_brains()[0])
    last.is_muted = True
    assert not api.check_brains() and not api.bake().properties["mood"].any()


def test_the_three_levels_from_the_sidebar_on_selected_agents(scene):
    scene.frame_end = 150
    emitter = api.add_emitter([(0, 4 * y) for y in range(4)], goal=api.add_target((900, 6, 0)))
    plain = baked_places(50, 150)
    go_to(50)
    for agent, kind in enumerate(("MOTIVATION", "TASK", "DIRECT")):
        select(api.agents()[agent])
        bpy.ops.hanibal.add_cue(kind=kind)
        assert "asks for nothing" in str(api.check_brains()[0])
        cue = scene.timeline_markers[-1].hanibal
        if kind == "MOTIVATION":
            bpy.ops.hanibal.add_motivation(name="speed")
            cue.values["speed"]["value"] = 3.0
        elif kind == "TASK":
            cue.goal, cue.use_length, cue.length = api.add_target((0, 4, 0), 0.3), True, 200
        else:
            cue.code.new_line = "seek(position, 0)"
    emitter.name = "Renamed"
    found = baked_places(50, 150)
    np.testing.assert_allclose(found[0], plain[0], atol=0.005)
    assert (
        found[1, 0, 0] > plain[1, 0, 0] + 5
        and abs(found[1, 1, 0]) < 0.35
        and found[1, 2, 0] < found[0, 2, 0] + 1
    )
    np.testing.assert_allclose(found[1, 3], plain[1, 3], atol=0.005)


def test_a_task_s_brain_gets_its_clips(human, tmp_path):
    states = {
        "wave": {"clip": "Wave", "transition": [{"to": "done", "when": "clip_ends()"}]},
        "done": {"stop": True},
    }
    write_document({"state": states}, tmp_path / "greet.toml")
    api.add_emitter([(0, 0), (2, 0)], "idle", human, name="Folk")
    api.add_direction("task", 10, brain=tmp_path / "greet.toml", agents="Folk 0002")
    recording = api.bake()
    assert [recording.clip_names[clip] == "Wave" for clip in recording.clip[20]] == [False, True]


@pytest.fixture
def chase(scene, tmp_path):
    scene.frame_end = 60
    api.set_world({"haste": 1})
    brain = brain_of(tmp_path, 'seek(entity("Steered"), speed * world.haste)')
    return api.add_steered(location=(3, 0, 0)), api.add_emitter([(0, 1), (0, -1)], brain)


def play_live(scene, lead, on_frame):
    """Gives where the crowd was shown on each frame."""
    wheel, seen = LiveControls(), {}
    for progress in live_steps(scene, lead, wheel, is_interactive=False):
        if progress.label == "Live" and len(wheel.agents.position):
            seen[scene.frame_current] = wheel.agents.position
            on_frame(scene.frame_current, wheel)
    return seen


def test_what_is_done_live_is_keyed_and_bakes_the_same(scene, chase):
    lead, emitter = chase

    def first(frame, wheel):
        wheel.throttle, wheel.turn = 1, float(frame > 20)
        if frame in (10, 11, 30):
            emitter.hanibal.emitter.properties["speed"]["value"] = frame / 10

    def second(frame, wheel):
        wheel.throttle, wheel.turn, wheel.is_done = 2, -1, frame == 55
        if frame == 40:
            scene.hanibal.world.properties["haste"]["value"] = 0.25

    earlier = None
    for start, hands in ((1, first), (35, second)):
        scene.frame_set(start)
        seen, baked = play_live(scene, lead, hands), simulated().position
        assert min(seen) == max(start, 2) and len(seen) > 20
        for frame, position in seen.items():
            np.testing.assert_allclose(position, baked[frame - 1], atol=1e-3)
        if earlier is not None:
            np.testing.assert_allclose(baked[:35], earlier[:35], atol=1e-6)
            assert np.abs(baked[-1] - earlier[-1]).max() > 0.5
        earlier = baked
    assert np.linalg.norm(baked[38] - baked[37], axis=1).min() * 24 > 1.4, "faster than its own 1.34"


def test_cancelling_live_changes_nothing(scene, chase):
    (lead, emitter), plain = chase, api.bake()
    before, row, wheel = all_data(), emitter.hanibal.emitter.properties["speed"], LiveControls(throttle=1)
    steps = live_steps(scene, lead, wheel, is_interactive=False)
    while scene.frame_current < 20:
        next(steps)
        row["value"] += 0.01 * (scene.frame_current > 5)
    steps.close()
    assert all_data() == before and scene.frame_current == 1 and api.agents()[0].visible_get()
    assert_same(simulated(), plain)
