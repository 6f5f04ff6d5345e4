"""Each control changes a bake as predicted, also when turned, stretched, parented and animated."""

import bpy
import numpy as np
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.ui.overlays.marks import shown, update_marks
from support.blender import add_cube, all_data, places, save_and_reopen
from support.directing import (
    add_curve,
    add_empty,
    baked_places,
    brain_of,
    handle_roughly,
    image_of,
    in_own_space,
    key,
    lattice,
    matrix_on,
    select,
    simulated,
)
from support.shots import STEADY, distance_to_wall

RAMP = [np.linspace(0, 1, 64)] * 32


def readers(scene, tmp_path, expression, default=0, points=None):
    """A frame shows what was read one frame before."""
    scene.hanibal.record = "value"
    brain = brain_of(tmp_path, f"value = {expression}", value=default)
    return api.add_emitter(points or lattice(4), brain, properties={"radius": 0.01})


def test_a_map_is_read_where_it_lies(scene, tmp_path):
    obj = handle_roughly(api.add_map(image_of(RAMP, float_buffer=True), size=(8, 6), low=10, high=20))
    readers(scene, tmp_path, 'red("Map")')
    recording = api.bake()
    for frame in (1, 30, 70):
        across = in_own_space(obj, frame, recording.position[0])[:, 0] + 0.5
        wanted = 10 + 10 * np.clip((across * 64 - 0.5) / 63, 0, 1)
        np.testing.assert_allclose(recording.properties["value"][frame], wanted, atol=2e-3)
    assert obj.hide_render and np.ptp(wanted) > 5


def test_a_sequence_plays_as_its_empty_shows_it(scene, tmp_path):
    for number in range(1, 6):
        image_of([[number * 40 / 255]]).save(filepath=str(tmp_path / f"heat{number:03}.png"))
    obj = api.add_map(tmp_path / "heat001.png", high=255 / 40)
    obj.data.source, user = "SEQUENCE", obj.image_user
    user.frame_start, user.frame_duration, user.frame_offset, scene.frame_end = 3, 3, 1, 9
    readers(scene, tmp_path, 'red("Map")', points=[(0, 0, 0)])
    np.testing.assert_allclose(simulated().properties["value"][1:, 0], [2, 2, 2, 3, 4, 4, 4, 4], atol=1e-5)
    user.use_cyclic = True
    np.testing.assert_allclose(simulated().properties["value"][1:, 0], [3, 4, 2, 3, 4, 2, 3, 4], atol=1e-5)
    (tmp_path / "heat003.png").unlink()
    with pytest.raises(api.HanibalError, match=r'Parameter map "Map": the image .*heat003.png is missing'):
        api.bake()


def test_painting_changes_the_next_bake_and_is_saved(scene, tmp_path):
    bpy.ops.hanibal.add_control(role="MAP")
    obj = bpy.context.object
    readers(scene, tmp_path, 'red("Map")')
    assert not api.bake().properties["value"].any()
    select(obj)
    before = all_data()
    bpy.ops.hanibal.paint_map()
    assert bpy.context.mode == "PAINT_TEXTURE" and scene.tool_settings.image_paint.canvas == obj.data
    bpy.context.view_layer.update()
    np.testing.assert_allclose(bpy.context.object.dimensions, [12, 12, 0], atol=1e-5)
    obj.data.pixels.foreach_set(np.ones(256 * 256 * 4, np.float32))
    bpy.ops.hanibal.finish_painting()
    assert bpy.context.object == obj and all_data() == before
    save_and_reopen(tmp_path / "painted.blend")
    assert (api.bake().properties["value"][1:] == 1).all()


def test_a_field_follows_its_strokes_and_turns_with_its_object(scene, tmp_path):
    field = api.add_field([[(0, -5), (0, 5)]], size=30)
    handle_roughly(field)
    readers(scene, tmp_path, 'flow("Field")', [0, 0, 0])
    flow = simulated().properties["value"]
    for frame in (1, 30, 70):
        way = matrix_on(field, frame)[:3, 1]
        np.testing.assert_allclose(flow[frame], np.tile(way / np.linalg.norm(way), (81, 1)), atol=1e-3)


@pytest.mark.parametrize("kind", ["curve", "bevelled", "pencil"])
def test_walkers_go_round_a_drawn_circle(scene, kind):
    if kind == "pencil":
        bpy.ops.object.grease_pencil_add(type="EMPTY")
        drawing = bpy.context.object.data.layers[0].frames[0].drawing
        drawing.add_strokes([40])
        for point, turn in zip(drawing.strokes[0].points, np.linspace(0, -2 * np.pi, 40), strict=True):
            point.position = (4 * np.cos(turn), 4 * np.sin(turn), 0)
    else:
        bpy.ops.curve.primitive_bezier_circle_add(radius=4)
        bpy.context.object.data.bevel_depth = 0.1 * (kind == "bevelled")
    api.add_field([bpy.context.object], size=14, resolution=28)
    api.add_emitter([(4, 0), (-4, 0)], goal=api.add_target((0, -90, 0)))
    scene.frame_end = 200
    found = baked_places(*range(1, 201, 10))
    np.testing.assert_allclose(np.linalg.norm(found, axis=2), 4, atol=0.5)
    assert (np.diff(np.unwrap(np.angle(found[2:] @ [1, 1j, 0]), axis=0), axis=0) < -0.1).all()


def test_a_crowd_starts_on_a_sample_map_or_forms_it(scene, tmp_path):
    logo = handle_roughly(
        api.add_sample_map(image_of([[1, 0], [0, 1]]), size=10, count=40), is_animated=False
    )

    def on_white(points, margin):
        x, y, _ = in_own_space(logo, 1, points).T
        is_within = np.maximum(np.abs(x), np.abs(y)) < 0.5 + margin
        return is_within & ((x * y < 0) | (np.minimum(np.abs(x), np.abs(y)) < margin))

    emitter = api.add_emitter(sample_map=logo, brain="idle")
    (first,) = baked_places(1)
    assert len(first) == 40 and on_white(first, 1e-3).all()
    bpy.data.objects.remove(emitter)
    scene.frame_end, brain = 450, brain_of(tmp_path, 'arrive(spot("Sample Map"), speed)')
    api.add_emitter(formation={"position": (14, 0)}, count=40, brain=brain)
    (last,) = baked_places(450)
    assert np.linalg.norm(last[:, None] - first, axis=2).min(axis=0).max() < 0.25


@pytest.mark.parametrize("shape", ["box", "sphere", "mesh"])
def test_a_zone_holds_what_its_object_does(scene, tmp_path, shape):
    if shape == "mesh":
        zone = add_cube((0, 0, 0), (2.5, 1.5, 2))
        zone.name, zone.hanibal.role = "Zone", "ZONE"
    else:
        zone = api.add_zone("trigger", size=(5, 3, 4), shape=shape)
    handle_roughly(zone)
    readers(scene, tmp_path, 'inside("Zone")', False, lattice(5, 0.5))
    recording = simulated()
    for frame in (1, 30, 70):
        own = in_own_space(zone, frame, recording.position[0]) * (1 if shape == "mesh" else 2)
        sizes = np.linalg.norm(own, 2 if shape == "sphere" else np.inf, axis=1)
        is_clear = np.abs(sizes - 1) > 1e-3
        assert (recording.properties["value"][frame] == (sizes < 1))[is_clear].all() and (
            sizes < 1
        ).sum() > 30


def test_zones_keep_out_remove_attract_and_repel_those_who_heed_them(scene):
    scene.frame_end, goal = 300, api.add_target((40, 0, 0))
    api.add_emitter([(-8, y) for y in (-1, 0, 1)], goal=goal, name="Guests", properties=STEADY)
    api.add_emitter([(-11, 0)], goal=goal, name="Staff")
    zone = handle_roughly(api.add_zone("keep_out", size=4, heeded_by=["Guests"]))
    frames = range(1, 301, 5)

    def depths():
        found = baked_places(*frames)
        own = np.array([in_own_space(zone, frame, each) for frame, each in zip(frames, found, strict=True)])
        return (2 * np.abs(own).max(axis=2)).min(axis=0), found[-1]

    nearest, ends = depths()
    assert nearest[:3].min() > 1 > nearest[3] and ends[:, 0].min() > 3
    zone.hanibal.control.effect = "REMOVE"
    assert api.bake().alive[-1].tolist()[2:] == [False, True]
    zone.hanibal.control.effect = "REPEL"
    assert depths()[0][:3].min() > 1
    zone.hanibal.control.effect = "ATTRACT"
    api.set_key(zone, "strength", 1, 4)
    assert (2 * np.abs(in_own_space(zone, 300, depths()[1])).max(axis=1) < 1).tolist() == [True] * 3 + [False]


def test_an_obstacle_stops_only_those_who_heed_it(scene):
    scene.frame_end, goal = 200, api.add_target((9, 0, 0))
    api.add_emitter([(-3, 0)], goal=goal, groups=["living"])
    api.add_emitter([(-6, 0)], goal=goal, name="Ghost")
    api.add_obstacle(add_cube((0, 0, 1)), heeded_by=["living"])
    assert (np.abs(baked_places(*range(1, 200, 4))).max(axis=2).min(axis=0) > 1).tolist() == [True, False]


def test_walkers_keep_within_a_guide(scene):
    corners = np.array([(-5, 0, 0), (0, 0, 0), (2, 4, 0), (9, 4, 0)])
    guide = handle_roughly(api.add_guide(add_curve(corners), width=1.5), is_animated=False)
    line = corners @ matrix_on(guide, 1)[:3, :3].T + matrix_on(guide, 1)[:3, 3]
    api.add_emitter([line[0] + (0.3, y, 0) for y in (-0.3, 0.3)], goal=api.add_target((60, -60, 0)))
    scene.frame_end = 230
    found = baked_places(*range(1, 231, 5))
    assert distance_to_wall(found, line[:, :2]).max() < 0.75
    assert distance_to_wall(found[-1], line[2:, :2]).max() < 0.75


@pytest.mark.parametrize("leader", ["object", "curve"])
def test_a_bound_agent_goes_where_its_steered_entity_does(scene, leader):
    frames = range(1, 101, 9)
    if leader == "object":
        followed = handle_roughly(add_empty(location=(2, 0, 0)))
        wanted = places([followed], frames)[:, 0]
    else:
        followed = handle_roughly(add_curve([(0, 0), (50, 0)]), is_animated=False)
        way, start = matrix_on(followed, 1)[:3, 0], matrix_on(followed, 1)[:3, 3]
        wanted = start + np.outer((np.array(frames) - 1) / 24 * 2, way / np.linalg.norm(way))
    api.add_emitter([(9, 9)], "idle", name="King")
    api.add_direction("direct", 1, bind=api.add_steered(followed, speed=2), group="King")
    np.testing.assert_allclose(baked_places(*frames)[:, 0], wanted, atol=0.005)


def test_centimetres_give_the_same_controls(scene):
    scenes = []
    for unit in (1, 0.01):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.unit_settings.scale_length = unit
        bpy.ops.hanibal.add_target()
        bpy.ops.hanibal.add_emitter(placement="FORMATION")
        for role in ("MAP", "FIELD", "SAMPLE_MAP", "STEERED", "ZONE", "GUIDE"):
            bpy.ops.hanibal.add_control(role=role)
        scenes.append(api.read_scene())
    assert scenes[0].emitters[0].shape == scenes[1].emitters[0].shape
    for first, second in zip(*(each.controls for each in scenes), strict=True):
        np.testing.assert_allclose(first.pose.scale, second.pose.scale, atol=1e-4, err_msg=first.name)
        for name in vars(first.form).keys() & {"curve", "spacing"} if first.name != "Steered" else ():
            np.testing.assert_allclose(getattr(first.form, name), getattr(second.form, name), atol=1e-3)


def test_the_viewport_s_arrows_are_the_field_s(scene):
    field = handle_roughly(api.add_field([[(0, -5), (0, 5)]], resolution=(3, 2)), is_animated=False)
    assert update_marks(bpy.context) and not update_marks(bpy.context)
    shafts = shown.marks[field.name].lines[:6]
    np.testing.assert_allclose(np.unique(shafts.mean(axis=1)[:, 0].round(3)), [-0.333, 0, 0.333], atol=1e-3)
    assert np.abs(np.diff(shafts, axis=1)[:, 0, 0]).max() < 1e-3 < np.diff(shafts, axis=1)[:, 0, 1].min()


def missing_image(tmp_path):
    image_of([[1]]).save(filepath=str(tmp_path / "gone.png"))
    obj = api.add_map(tmp_path / "gone.png")
    (tmp_path / "gone.png").unlink()
    obj.data.reload()


def flat_field(tmp_path):
    api.add_field().scale.x = 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (missing_image, r'Parameter map "Map": the image .*gone.png is missing. Open it again'),
        (lambda _: api.add_sample_map(image_of([[0]])), '"Sample Map": its image is all black.*Paint white'),
        (flat_field, 'Field "Field": its scale is 0'),
        (lambda _: api.add_sample_map(image_of([[1]]), size=2), '"Sample Map" has room for about'),
        (lambda _: api.add_zone(heeded_by=["Wset"]), 'Zone "Zone".*Did you mean "West"'),
        (lambda _: api.add_zone(enter="sped = 1"), 'Zone "Zone", enter.*"speed"'),
        (lambda _: api.add_guide(add_empty()), 'Guide "Empty" has no line'),
        (lambda _: setattr(add_cube((9, 9, 0)).hanibal, "role", "MAP"), '"Cube" must be an image empty'),
        (lambda _: key(api.add_zone(), "scale", (1, (0, 0, 0)), (9, (0, 1, 1))), '"Zone": its scale is 0'),
    ],
)
def test_a_fault_is_named_and_the_last_bake_stays(scene, tmp_path, spoil, message):
    api.add_emitter([(0, 0)], "idle", name="West")
    api.bake()
    agents = api.agents()
    spoil(tmp_path)
    with pytest.raises(api.HanibalError, match=message):
        api.bake()
    assert api.agents() == agents and len(bpy.data.scenes) == 1
