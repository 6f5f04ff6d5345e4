"""Outcomes, what may vary, the search and takes, in Blender."""

import math
import subprocess

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

import hanibal
from hanibal import sim_core
from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.exchange.read.director_parameters import add_varied, variables_in
from hanibal.hanibal_addon.tools.director import direct_steps, run_of
from hanibal.hanibal_addon.ui.common.jobs import status
from hanibal.hanibal_addon.ui.director.thumbnails import PIXELS, thumbnail, view_of_takes
from hanibal.sim_core.scene_file.write_scene import scene_document
from hanibal.sim_core.simulation.outcomes.camera import are_in_frame
from support import CHECKOUT
from support.blender import add_mesh, all_data, go_to, save_and_reopen
from support.directing import add_empty, brain_of, key, select
from support.shots import assert_same, box

ops = bpy.ops.hanibal


@pytest.fixture
def guests(scene):
    """Four who are too slow to be out in time."""
    scene.frame_end = 36
    scene.hanibal.director.use_workers, scene.hanibal.director.workers = True, 0
    door = api.add_target((4, 0, 0), remove=True, name="Door")
    guests = api.add_emitter([(0, 0), (0, 1), (1, 0), (1, 1)], goal=door, name="Guests")
    api.add_outcome("survivors", max=0, name="All out")
    api.vary(guests, "speed", (0.5, 5))
    api.vary(door, setting="x", range=(1.5, 5))
    return guests


def document():
    found = scene_document(api.read_scene())
    return found | {kind: sorted(found.get(kind, []), key=str) for kind in ("event", "direction")}


def assert_reads_as(wanted):
    stated = scene_document(wanted)
    assert document() == stated | {
        kind: sorted(stated.get(kind, []), key=str) for kind in ("event", "direction")
    }


def problems():
    return [str(each) for each in api.check_brains()]


@pytest.mark.filterwarnings("error")
def test_a_bake_gives_exactly_what_was_directed_and_undo_takes_it_back(guests, human):
    guests.hanibal.emitter.character = human
    api.bake()
    assert [(each.name, each.value, each.is_met) for each in api.outcomes()] == [("All out", 4, False)]
    bpy.ops.ed.undo_push()
    before, data = document(), all_data()
    directed = api.direct(simulations=25)
    assert directed.is_met
    assert (document(), all_data()) == (before, data)

    assert ops.apply() == {"FINISHED"} and "UNDO" in ops.apply.bl_options
    bpy.ops.ed.undo_push()
    bpy.context.scene.hanibal.director.simulations = 25
    assert_reads_as(directed.scene)
    assert_same(api.bake(), sim_core.simulate(directed.scene))
    assert api.outcomes() == list(directed.take.outcomes)

    bpy.ops.ed.undo_push()
    for _ in range(2):
        bpy.ops.ed.undo()
    assert document() == before
    api.apply(directed)
    assert document()["target"] == scene_document(directed.scene)["target"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1, 0.01])
def test_all_that_is_offered_is_written_exactly(scene, tmp_path, unit):
    scene.frame_end, scene.unit_settings.scale_length = 6, unit

    def units(*metres):
        return np.array(metres) / unit

    api.set_world({"score": 3, "wind": [1, 0, 0]})
    corners = [units(*each) for each in ((8, 0, 0), (9.1, 0, 0), (9, 1.3, 0))]
    wedge = add_mesh("Wedge", corners, [(0, 1, 2)])
    wedge.hanibal.role = "TARGET"
    door = api.add_target(units(4.123456, 0, 0), 1 / unit, name="Door")
    door.parent = add_empty(location=units(1, 2, 0), rotation_euler=(0, 0, 0.7), scale=(2, 2, 2))
    api.add_entity(units(1, 1, 0), {"charge": {"min": 1, "max": 2}})
    api.add_zone("repel", units(0, 5, 0), 2 / unit)
    api.add_field([[units(0, 0, 0), units(1.1, 1.3, 0)]], units(0.2, 0, 0), 4 / unit)
    api.add_guide([units(0, -3, 0), units(5, -3, 0)])
    api.add_steered(location=units(0, 7, 0))
    spread = {"speed": {"mean": 1.3, "deviation": 0.1}, "radius": {"min": 0.15, "max": 0.2}}
    square = [units(*each) for each in box(-3, -3, 3, 3)]
    west = api.add_emitter(polygon=square, count=4, goal=door, properties=spread, heading=20, rate=30)
    west.rotation_euler.z = 0.3
    api.add_emitter([units(9, 9)], brain_of(tmp_path, mood=0.3), name="Own")
    api.add_event(2, "score += 1")
    api.add_event(4, "score *= 2")
    api.add_direction("motivation", 2, 4, properties={"speed": 2})
    assert problems() == []
    bpy.context.view_layer.update()
    for variable in list(variables_in(scene)):
        add_varied(scene, variable)
    assert len(scene.hanibal.director.varied) > 50
    assert problems() == []

    searched = api.read_scene()
    takes = api.takes(4, settings=True, workers=0)
    for take in (*takes[1:], takes[0]):
        api.apply(take)
        assert_reads_as(take.applied_to(searched))


def test_what_blender_cannot_hold_is_said(guests):
    api.vary(bpy.data.objects["Door"], setting="x", range=(30000, 30000.005))
    with pytest.warns(UserWarning, match='cannot hold exactly.*"Door"'):
        for take in api.takes(4, settings=True)[1:]:
            api.apply(take)


def test_an_edit_makes_the_result_out_of_date(guests):
    takes = api.takes(2)
    guests.location.y += 1
    before = document()
    with pytest.raises(api.HanibalError, match="out of date"):
        api.apply(takes[1])
    assert document() == before
    guests.location.y -= 1
    ops.pick_take(number=2)
    assert bpy.context.scene.hanibal.seed == 2


def test_the_nearest_is_explained_and_can_be_applied(guests):
    api.vary(bpy.data.objects["Door"], setting="x", range=(20, 30))
    api.add_outcome(measure='mean("agents", other.speed)', min=2, frame=2, name="Brisk")
    api.vary(guests, "speed", (0.5, 1.6))
    directed = api.direct(simulations=8)
    assert not directed.is_met and '"Brisk" was never met' in directed.message
    api.apply(directed)
    api.preview()
    assert api.outcomes() == list(directed.take.outcomes)


def test_marks_survive_renaming_and_saving(scene, tmp_path):
    emitter = api.add_emitter([(0, 0)], brain_of(tmp_path, mood=0.3), name="Own")
    tree, marker = emitter.hanibal.emitter.brain, api.add_event(5, "pass")
    for owner in (emitter, tree):
        api.vary(owner, "mood")
    api.vary(marker, setting="frame")
    emitter.name, tree.name, marker.name, tree.properties["mood"].name = "Fans", "Fan", "Goal", "temper"
    save_and_reopen(tmp_path / "shot.blend")
    assert list(map(str, api.read_scene().varied)) == ["Fans: temper", "Fan: temper", "Goal: frame"]
    bpy.data.objects.remove(bpy.data.objects["Fans"])
    assert any('"Own" is gone' in each for each in problems())


def test_faults_show_beforehand_and_stop_the_director_but_no_bake(guests, scene):
    door = bpy.data.objects["Door"]
    api.add_outcome("survivors", min=3, name="Most stay")
    api.add_outcome("in_frame", name="Unseen")
    api.set_key(guests, "speed", 1, 1.0)
    api.add_entity(name="Sign").parent = door
    said = "\n".join(problems())
    for words in ("same measure", "has no camera", "it is keyed", '"Sign" would move with it'):
        assert words in said
    api.bake()
    assert len(api.outcomes()) == 2
    with pytest.raises(api.HanibalError, match='Outcome "Unseen": it has no camera'):
        api.direct()
    scene.hanibal.director.varied.clear()
    with pytest.raises(RuntimeError, match="Nothing may vary"):
        ops.direct()


@pytest.mark.parametrize(
    "call",
    [
        lambda guests: api.add_outcome("in_zone"),
        lambda guests: api.add_outcome("survivors", min=3, max=1),
        lambda guests: api.add_outcome("in_frame", camera=guests),
        lambda guests: api.vary(guests, "sped"),
        lambda guests: api.vary(guests, setting="count"),
        lambda guests: api.vary(guests, "speed", (2, 1)),
        lambda guests: api.vary("Guests", "speed"),
        lambda guests: api.direct(seeds=0),
        lambda guests: api.takes(0),
        lambda guests: api.apply(None),
    ],
)
def test_bad_input_changes_nothing(guests, call):
    before = document(), all_data()
    with pytest.raises(api.HanibalError):
        call(guests)
    assert (document(), all_data()) == before


@pytest.mark.parametrize(
    ("fit", "kind", "size"),
    [("AUTO", "PERSP", (1920, 1080)), ("AUTO", "PERSP", (600, 900)), ("VERTICAL", "ORTHO", (900, 600))],
)
def test_an_animated_camera_sees_what_blender_s_does(guests, scene, fit, kind, size):
    scene.camera = camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    data, camera.rotation_euler = camera.data, (1.1, 0.1, 0.3)
    data.sensor_fit, data.type, data.shift_x, data.shift_y = fit, kind, 0.1, -0.15
    scene.render.resolution_x, scene.render.resolution_y, scene.render.pixel_aspect_x = *size, 1.2
    key(camera, "location", (1, (0, -9, 5)), (36, (3, -8, 4)))
    key(data, "lens", (1, 25), (36, 60))
    api.add_outcome("in_frame", region=(0.1, 0.2, 0.6, 0.9), name="Unseen")
    outcome = api.read_scene().outcomes[1]
    points, nothing = np.random.default_rng(1).uniform(-4, 4, (400, 3)), np.zeros(400)
    go_to(20)
    x, y, _ = np.transpose([world_to_camera_view(scene, camera, Vector(each)) for each in points])
    expected = (x > 0.1) & (x < 0.6) & (y > 0.2) & (y < 0.9)
    assert 10 < expected.sum() < 390
    assert (are_in_frame(outcome.camera, outcome.region, 20, points, nothing, nothing) == expected).all()


def test_each_ready_made_outcome_takes_the_selection_and_all_go_through_a_scene_file(guests, scene, tmp_path):
    bpy.ops.object.camera_add(location=(0, -9, 5), rotation=(1, 0, 0))
    camera, zone = bpy.context.object, api.add_zone(location=(2, 0, 0))
    key(camera.data, "lens", (1, 25), (36, 60))
    scene.render.resolution_y, scene.hanibal.director.seeds = 1920, 3
    for kind in ("SURVIVORS", "IN_ZONE", "IN_STATE", "REACHES", "IN_FRAME", "MEASURE"):
        select(guests, zone, camera)
        assert ops.add_outcome(kind=kind) == {"FINISHED"}
    api.add_outcome("reaches", place=(1, 2, 0), frames=(3, 9), over="mean", value=2, tolerance=0.5, weight=2)
    api.vary(api.add_direction("motivation", 3, properties={"speed": 2}), setting="frame")
    api.vary(None, setting="seed")
    in_zone = bpy.data.objects["In Zone"]
    assert (in_zone.hanibal.outcome.zone, in_zone.hanibal.outcome.group) == (zone, "Guests")
    assert in_zone.show_name and math.dist(in_zone.location[:2], (2, 0)) < 1e-6
    api.preview()
    assert len(api.outcomes()) == 8

    before = document()
    api.export_scene(tmp_path / "shot.toml")
    bpy.ops.wm.read_homefile(use_empty=True)
    assert api.import_scene(tmp_path / "shot.toml") == []
    assert document() == before


def test_children_end_with_the_file_or_the_add_on_and_the_search_resumes(
    guests, scene, monkeypatch, tmp_path
):
    started, popen = [], subprocess.Popen

    def noted(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    def search_until(has_got_there):
        status.job = direct_steps(bpy.context.scene, 1, is_interactive=False)
        count = len(started)
        for _ in status.job:
            run = run_of(bpy.context.scene, "search")
            if run and has_got_there(run) and len(started) > count and started[-1].poll() is None:
                return run

    monkeypatch.setattr(subprocess, "Popen", noted)
    guests.location.y = 0.25  # a shot of its own in the store
    best = search_until(lambda run: run.best).best
    save_and_reopen(tmp_path / "shot.blend")
    assert all(each.poll() is not None for each in started)
    assert run_of(bpy.context.scene, "search") is None

    resumed = search_until(lambda run: "search.pools" in str(started[-1].args))
    assert best in resumed.progress.takes
    hanibal.unregister()
    hanibal.register()
    assert all(each.poll() is not None for each in started)


def test_a_thumbnail_shows_the_paths_and_the_set(guests):
    takes, shot = api.takes(1), api.read_scene()
    view = view_of_takes(takes)
    image = thumbnail(shot, takes[0], view)
    for place, is_drawn in ((takes[0].trails[0].points[5], True), ((3, 0), True), ((0, -0.8), False)):
        x, y = ((place - view.corner) * PIXELS / view.side).astype(int)
        assert (image[y, x, :3].max() > 0.2) == is_drawn


def test_the_skirmish_is_as_its_scene_file_says(addon):
    bpy.ops.wm.open_mainfile(filepath=str(CHECKOUT / "sample_blends" / "skirmish.blend"))
    stated = scene_document(sim_core.load_scene(CHECKOUT / "sample_blends" / "scenes" / "skirmish.toml"))
    found = document()
    for kind in ("outcome", "vary", "brain"):
        assert found[kind] == stated[kind]


def test_an_outcome_follows_camera_cuts_and_keyed_shift_also_through_a_scene_file(guests, scene, tmp_path):
    cameras = []
    for frame, kind, place in (
        (1, "PERSP", (0, -9, 5)),
        (12, "ORTHO", (2, -7, 4)),
        (24, "PERSP", (-3, -9, 6)),
    ):
        bpy.ops.object.camera_add(location=place, rotation=(1.1, 0, 0))
        cameras.append(camera := bpy.context.object)
        scene.timeline_markers.new("Cut", frame=frame).camera, camera.data.type = camera, kind
        key(camera.data, "shift_x", (1, -0.2), (36, 0.3))
    api.add_outcome("in_frame", frames=(2, 35), region=(0.1, 0.2, 0.6, 0.9), name="Unseen")
    points, nothing = np.random.default_rng(1).uniform(-4, 4, (400, 3)), np.zeros(400)
    expected = {}
    for frame in (2, 11, 12, 23, 24, 35):
        go_to(frame)
        x, y, _ = np.transpose([world_to_camera_view(scene, scene.camera, Vector(each)) for each in points])
        expected[frame] = (x > 0.1) & (x < 0.6) & (y > 0.2) & (y < 0.9)
    read = api.read_scene().outcomes[1]
    api.export_scene(tmp_path / "shot.toml")
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_scene(tmp_path / "shot.toml")
    for outcome in (read, api.read_scene().outcomes[1]):
        for frame, is_seen in expected.items():
            assert is_seen.any()
            assert (
                are_in_frame(outcome.camera, outcome.region, frame, points, nothing, nothing) == is_seen
            ).all()
