"""A re-bake updates the agents that exist. It gives what a first bake would, or else changes nothing."""

import itertools
import random
import warnings

import bpy
import pytest

from hanibal.hanibal_addon import api
from hanibal.hanibal_addon.bake import update
from hanibal.hanibal_addon.bake.job import find_edits_steps
from hanibal.hanibal_addon.blender import job_data
from hanibal.hanibal_addon.blender.bake_marks import part_id_of
from hanibal.hanibal_addon.outputs.rigs import nla_tracks
from hanibal.sim_core.base.stepwise import run_to_end
from support.bake_contents import contents, differences
from support.blender import add_cube, append_human, clip_strips, go_to, rig_of, save_and_reopen
from support.brains import brain_from
from support.digest import every_name
from support.rigs import keyed

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SEED, AT_ONCE = 5, 3  # for the order of the changes, and how many lie between two bakes
BRAIN = """
[properties]
air = 1.0

[state.go]
perform = '''
seek(vector(9, position.y, 0), 1.2)
air = max(air - dt * 3, 0)
if time > random(0.2, 4): remove()
'''
transition = [{ to = "down", when = "time > 0.25 and position.y > 2" }]

[state.down]
clip = "Idle"
"""


def named(name):
    return bpy.data.objects[name]


def edited():
    return run_to_end(find_edits_steps(bpy.context.scene)).roots


@pytest.fixture(scope="module")
def shot_file(addon, tmp_path_factory):
    """A bake of men with props, colours, a shape key and a double, and of stand-ins. Some leave early."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 12
    man, props = append_human(), {}
    for name, bone in (("Hat", "head"), ("Cap", "head"), ("Bag", "hand.L")):
        props[name] = prop = add_cube((0, 0, 0), scale=(0.05,) * 3)
        prop.name, prop.parent, prop.parent_type, prop.parent_bone = name, man, "BONE", bone
    props["Bag"].shape_key_add()
    props["Bag"].shape_key_add(name="Flat").data[0].co.z = 3
    props["Bag"].modifiers.new("Mirror", "MIRROR").mirror_object = props["Hat"]
    add_cube((9, 9, 0)).name = "Heap"
    api.add_character(
        man,
        parts={"head": [props["Hat"], props["Cap"], None], "luggage": [props["Bag"], None]},
        colours={"shirt": [(1, 0, 0), (0, 1, 0)]},
        size={"min": 0.9, "max": 1.1},
        state_clips={"down": named("Heap")},
    )
    api.add_look(man, "air", shape_key="Flat")
    api.add_character(add_cube((9, 0, 0.2), scale=(0.2,) * 3)).name = "Box"
    keyed("Swell", [0, 10], {('pose.bones["head"].scale', 0): [1, 2]}).use_fake_user = True
    square, brain = [(0, 0), (4, 0), (4, 4), (0, 4)], brain_from("Leaving", BRAIN)
    api.add_emitter(polygon=square, count=3, brain=brain, character={man: 3, named("Box"): 1}, name="West")
    api.add_emitter([(0, 30), (0, 32)], brain=brain, character=man, name="North")
    api.bake()
    path = str(tmp_path_factory.mktemp("retakes") / "shot.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    return path


def crowd():
    return next(obj for obj in bpy.data.objects if obj.hanibal.role == "EMITTER" and "West" in obj.name)


def add_to(owner, name, amount):
    setattr(owner, name, getattr(owner, name) + amount)


def fix(**changes):
    api.add_fix("North 0001", **changes)


def new_seed():
    add_to(bpy.context.scene.hanibal, "seed", 1)


def change_the_walk():
    curves = clip_curves(bpy.data.actions["Walk"])
    curves[len(curves) // 2].keyframe_points[1].co.y += 0.05


def clip_curves(action):
    return action.layers[0].strips[0].channelbags[0].fcurves


def swap_the_hat_s_mesh():
    hat = named("Hat")
    old, hat.data = hat.data, hat.data.copy()
    name, old.name, old.use_fake_user = old.name, "Old hat", True
    hat.data.name = name
    hat.data.vertices[0].co.z += 1


def make_some_instances():
    bpy.ops.object.camera_add(location=(0, 0, 9))
    bpy.context.scene.camera = bpy.context.object
    api.set_output("MIXED", most_rigs=3, pose_memory=2)


CHANGES = {
    "seed": [new_seed, new_seed],
    "count": [lambda count=count: setattr(crowd().hanibal.emitter, "count", count) for count in (5, 2)],
    "fix": [lambda: fix(delay=3), lambda: fix(hide=True), lambda: api.remove_fixes("North 0001")],
    "clip": [lambda: api.add_fix("West 0001", clip="Swell"), lambda: api.remove_fixes("West 0001")],
    "someone else": [lambda: api.add_fix("North 0002", character=named("Box"))],
    "frames": [lambda: add_to(bpy.context.scene, "frame_start", 1)],
    "name": [lambda: setattr(crowd(), "name", "Far West")],
    "height": [lambda: setattr(named("Man").hanibal.character, "height", 1.5)],
    "modifier": [lambda: named("Man body").modifiers.new("Push", "DISPLACE")],
    "mesh": [swap_the_hat_s_mesh],
    "walk": [change_the_walk],
    "palette": [lambda: setattr(named("Man").hanibal.character.palettes[0], "name", "coat")],
    "look": [lambda: api.add_look(named("Man"), "air", scale=(0.5, 1))],
    "ground": [lambda: api.add_ground(add_cube((0, 0, -0.9), scale=(50, 50, 1)))],
    "output": [make_some_instances],
    "debugger": [lambda: api.colour_agents("air"), lambda: api.graph(api.agents()[0], ["air"])],
}


def shuffled_changes(seed):
    """The changes of one kind stay in their order."""
    kinds = [kind for kind, changes in CHANGES.items() for _ in changes]
    random.Random(seed).shuffle(kinds)
    waiting = {kind: iter(changes) for kind, changes in CHANGES.items()}
    return [(kind, next(waiting[kind])) for kind in kinds]


def roots_by_identity():
    return {part_id_of(root): root for root in api.agents()}


def test_any_series_of_updates_gives_what_first_bakes_would(shot_file, monkeypatch):
    monkeypatch.setattr(job_data, "_MANY", 0)  # Data is removed as it is from a large file.
    bpy.ops.wm.open_mainfile(filepath=shot_file)
    changes = shuffled_changes(SEED)
    for first in range(0, len(changes), AT_ONCE):
        kinds, together = zip(*changes[first : first + AT_ONCE], strict=True)
        for change in together:
            change()
        go_to(11)
        roots = roots_by_identity()
        api.bake()
        assert all(roots.get(identity, root) == root for identity, root in roots_by_identity().items()), kinds
        assert not edited(), kinds
        updated = contents()
        api.clear()
        api.bake()
        assert differences(updated, contents()) == {}, kinds
        api.set_output("RIGS")


def identities():
    """For each agent: its objects, and the actions that they play."""
    return [
        {
            data.session_uid
            for obj in (root, *root.children_recursive)
            for data in (obj, obj.animation_data and obj.animation_data.action)
            if data
        }
        | {strip.as_pointer() for strip in clip_strips(rig_of(root))}
        for root in api.agents()
    ]


def test_only_the_agents_that_change_are_written_and_they_keep_their_objects(emitter, human, scene, tmp_path):
    scene.frame_end = 12
    keyed("Swell", [0, 10], {('pose.bones["head"].scale', 0): [1, 2]}).use_fake_user = True
    api.add_emitter([(0, 50)], brain="idle", character=human, name="Zoo")
    api.bake()
    save_and_reopen(tmp_path / "shot.blend")
    objects = set(bpy.data.objects)
    for change, expected in (
        (lambda: go_to(7), []),
        (lambda: setattr(named("Man body").data.materials[0], "name", "Renamed"), []),
        (lambda: api.add_fix(2, delay=3), [2]),
        (lambda: api.add_fix(4, clip="Swell"), [4]),
        (lambda: setattr(named("Zoo"), "location", (0, 51, 0)), [6]),
        (new_seed, [*range(7)]),
    ):
        before = identities()
        change()
        api.bake()
        assert [index for index, now in enumerate(identities()) if now != before[index]] == expected
        assert set(bpy.data.objects) == objects
        assert api.inspect(api.agents()[6]).name == "Zoo 0001"


def steps_from(label):
    """Returns a running bake, and whether it has yet to finish after each step from that stage on."""
    steps = api.bake_in_steps(is_interactive=False)
    return steps, itertools.dropwhile(lambda progress: progress.label != label, steps)


@pytest.fixture
def retake(shot_file):
    """A bake, and a new shot in which agents come, go, and change their names, characters and props."""
    bpy.ops.wm.open_mainfile(filepath=shot_file)
    api.colour_agents("state")
    add_cube((0, 0, 2)).parent = api.agents()[1]
    rig_of(api.agents()[-1]).select_set(True)
    new_seed()
    crowd().hanibal.emitter.count, crowd().name = 2, "Far West"
    named("North").name = "West"
    api.add_fix("West 0001", clip="Swell")
    api.add_emitter([(0, -30)], brain="idle", name="South")
    return contents(is_exact=True), set(bpy.data.objects), set(bpy.context.selected_objects)


def assert_is_whole(retake, when):
    before, objects, selected = retake
    assert differences(contents(is_exact=True), before) == {}, when
    assert (set(bpy.data.objects), set(bpy.context.selected_objects)) == (objects, selected), when


def test_a_cancel_or_an_error_at_any_step_leaves_the_last_bake(retake):
    for count in itertools.count():
        steps, later = steps_from("Writing keys")
        if next(itertools.islice(later, count, None), None) is None:
            break
        go_to(11)  # A window goes on evaluating the scene.
        if count % 2:
            steps.close()
        else:
            with pytest.raises(ZeroDivisionError):
                steps.throw(ZeroDivisionError())
        assert_is_whole(retake, count)
    assert count > 12
    assert not edited()


def test_an_error_inside_an_agent_leaves_the_last_bake(retake, monkeypatch):
    write_keys = nla_tracks.write_keys
    for failing in (0, 1, 9):
        calls = itertools.count()

        def write_or_fail(*arguments, calls=calls, failing=failing, **keywords):
            if next(calls) == failing:
                raise MemoryError
            write_keys(*arguments, **keywords)

        monkeypatch.setattr(nla_tracks, "write_keys", write_or_fail)
        with pytest.raises(api.HanibalError, match="memory"):
            api.bake()
        assert_is_whole(retake, failing)


def test_a_half_updated_crowd_is_neither_shown_nor_saved_nor_purged(retake, tmp_path):
    bpy.data.orphans_purge(do_recursive=True)
    retake = contents(is_exact=True), *retake[1:]
    steps, later = steps_from("Stamping agents")
    next(later)
    assert not any(obj.visible_get() for obj in bpy.context.scene.objects if obj.get("hanibal_baked"))
    bpy.data.orphans_purge(do_recursive=True)
    steps.close()
    assert_is_whole(retake, "a purge")

    steps, later = steps_from("Stamping agents")
    next(later)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    with pytest.raises(api.HanibalError, match="saved"):
        next(steps)
    assert_is_whole(retake, "a save")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert not edited()
    # The file also has data of the character's template, which nothing in it uses.
    assert differences(contents(is_exact=True), retake[0]).keys() & retake[0].keys() <= {"names"}


def test_one_fix_does_not_hide_the_crowd(emitter, scene, monkeypatch):
    monkeypatch.setattr(update, "_PATIENCE", 60)
    scene.frame_end = 12
    api.bake()
    api.add_fix(0, delay=3)
    assert all(api.agents()[1].visible_get() for _ in api.bake_in_steps(is_interactive=False))


def test_an_edited_agent_takes_its_clips_along_and_the_others_stay(emitter, scene):
    scene.frame_end = 12
    api.bake()
    names, (hero, *others) = every_name(), api.agents()
    hero.scale.z = 2
    api.bake(discard_edits=True)
    assert (every_name(), api.agents()[1:], api.agents()[0].scale.z) == (names, others, 1)
    hero = api.agents()[0]
    hero.scale.z = 2
    with warnings.catch_warnings(action="ignore"):
        api.bake()
    assert api.agents()[1:] == others
    assert hero not in api.agents()
    clip_curves(clip_strips(rig_of(hero))[0].action)[0].keyframe_points[0].co.y += 1
    assert not edited()
    assert not any("kept" in strip.action.name for root in others for strip in clip_strips(rig_of(root)))
